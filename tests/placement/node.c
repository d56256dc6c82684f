#include "base/sets.h"
#include "tests/placement/fixture.h"

TEST(no_index_is_assumed_dense)
{
    const struct plan *plan = RUN(TOPOLOGY("uneven"), .mem_bind = "local");
    assert_string_equal(cpus_of(plan), "0,8 1 2,10 5,13");
    assert_string_equal(memory_of(plan), "bind:0 bind:0 bind:0 bind:8");
    assert_string_equal(cpus_of(SRUN(TOPOLOGY("uneven"), .step.ranks = 4, .cpu_bind = "cores")),
                        "0,8 5,13 1 2,10");
    assert_string_equal(cpus_of(SRUN(TOPOLOGY("uneven"), .cpu_bind = "map_ldom:8")), "5,13");
}

TEST(a_numa_node_without_cpus_seats_no_rank)
{
    assert_string_equal(
        cpus_of(SRUN(TOPOLOGY("memory-kinds"), .step.ranks = 4, .cpu_bind = "rank_ldom")),
        "0-1 2-3 4-5 0-1");
}

TEST(ranks_on_a_numa_node_without_memory_use_the_nearest)
{
    assert_string_equal(
        memory_of(RUN(TOPOLOGY("memory-kinds"), .step.ranks = 3, .mem_bind = "local")),
        "bind:0 bind:1 bind:1");
    assert_string_equal(
        memory_of(RUN(TOPOLOGY("memory-kinds"), .step.ranks = 3, .mem_bind = "hbm")),
        "bind:3 bind:4 bind:4");
}

TEST(gpu_memory_is_never_a_default_target)
{
    assert_string_equal(memory_of(RUN(TOPOLOGY("memory-kinds"), .step.ranks = 1)),
                        "default:0-1,3-4,6");
    assert_string_equal(
        memory_of(RUN(TOPOLOGY("memory-kinds"), .step.ranks = 1, .mem_bind = "interleave")),
        "interleave:0-1");
    assert_string_equal(
        memory_of(RUN(TOPOLOGY("memory-kinds"), .step.ranks = 1, .mem_bind = "map_mem:5")),
        "bind:5");
}

TEST(performance_cores_are_shared_out_alone_until_more_are_needed)
{
    assert_string_equal(cpus_of(RUN(TOPOLOGY("hybrid"), .step.ranks = 1)), "0-3");
    assert_string_equal(cpus_of(RUN(TOPOLOGY("hybrid"))), "0-1 2-3");
    assert_string_equal(cpus_of(RUN(TOPOLOGY("hybrid"), .step.ranks = 3)), "0-3 4-5 6-7");
}

TEST(a_node_may_have_more_than_1024_cpus)
{
    assert_string_equal(cpus_of(RUN(.step.ranks = 2, .topology = "pack:2 core:600 pu:2")),
                        "0-1199 1200-2399");
    assert_refused(RUN(.topology = "pack:1000 core:1000 pu:1000"), "limit of 8192 CPUs");
}

TEST(gpus_are_numbered_in_bus_order_without_the_display)
{
    const struct gpus *gpus = &plan_node(RUN(TOPOLOGY("gpus")), 0)->machine->gpus;
    assert_int_equal(gpus->count, 4);
    assert_string_equal(gpus->list[0].bus_id, "0000:41:00.0");
    assert_string_equal(set_brief(gpus->list[0].reach[REACH_NEXT_TO]).text, "4-7");
    assert_string_equal(gpus->list[3].bus_id, "0000:82:00.0");
}

TEST(a_gpu_has_a_nearest_numa_node_unless_it_is_next_to_several)
{
    const struct plan *plan =
        RUN(TOPOLOGY("network"), .described_gpus = {{"3", "vendor=amd cpus=0-5"}});
    const struct gpu *gpus = plan_node(plan, 0)->machine->gpus.list;
    assert_int_equal(gpus[1].numa_node, 0);
    assert_int_equal(gpus[2].numa_node, 1);
    assert_int_equal(gpus[3].numa_node, -1);
}

TEST(l3_caches_are_counted_among_the_usable_cores)
{
    const struct node *node = plan_node(RUN(.topology = "l3:3 core:2 pu:1", .spec_list = "0-2"), 0);
    assert_int_equal(node->l3_count, 2);
    assert_string_equal(set_brief(node->l3s[0].cpus).text, "3");
    assert_int_equal(node->cores[2].l3, 1);
    assert_int_equal(plan_node(RUN(TWO_BY_FOUR), 0)->cores[0].l3, -1);
}

TEST(core_spec_takes_the_last_core_of_each_socket_in_turn)
{
    assert_string_equal(cpus_of(RUN(TWO_BY_FOUR, .step.ranks = 1, .spec.job_unit = CORE_SPEC_CORES,
                                    .spec.job_count = 1)),
                        "0-6");
    assert_string_equal(cpus_of(RUN(TWO_BY_FOUR, .step.ranks = 1, .spec.job_unit = CORE_SPEC_CORES,
                                    .spec.job_count = 3)),
                        "0-2,4-5");
    assert_string_equal(cpus_of(RUN(TWO_BY_FOUR, .step.ranks = 1, .spec.job_unit = CORE_SPEC_CORES,
                                    .spec.job_count = 3, .spec.first_cores = true)),
                        "2-3,5-7");
    assert_string_equal(cpus_of(RUN(TOPOLOGY("uneven"), .step.ranks = 1,
                                    .spec.job_unit = CORE_SPEC_CORES, .spec.job_count = 3)),
                        "0,8");
    assert_refused(RUN(TWO_BY_FOUR, .spec.job_unit = CORE_SPEC_CORES, .spec.job_count = 8),
                   "at most 7");
}

TEST(thread_spec_takes_the_last_thread_of_those_cores)
{
    assert_string_equal(cpus_of(RUN(TWO_BY_FOUR_SMT, .step.ranks = 1,
                                    .spec.job_unit = CORE_SPEC_THREADS, .spec.job_count = 3)),
                        "0-6,8-12,14");
}

TEST(a_spec_list_counts_in_topology_order_and_reserves_whole_cores)
{
    assert_string_equal(cpus_of(RUN(TOPOLOGY("uneven"), .step.ranks = 1, .spec_list = "1,5")),
                        "1-2,10");
}

TEST(a_smaller_core_spec_frees_cores_that_are_not_charged)
{
    const struct plan *plan = SRUN(.spec.job_unit = CORE_SPEC_CORES, .spec.job_count = 1,
                                   .topology = "core:16 pu:1", .spec_list = "0-1");
    assert_string_equal(cpus_of(plan), "1-15");
    assert_int_equal(plan_node(plan, 0)->cpu_count, 15);
    assert_int_equal(plan_node(plan, 0)->charged_cpus, 14);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_index_is_assumed_dense),
        cmocka_unit_test(a_numa_node_without_cpus_seats_no_rank),
        cmocka_unit_test(ranks_on_a_numa_node_without_memory_use_the_nearest),
        cmocka_unit_test(gpu_memory_is_never_a_default_target),
        cmocka_unit_test(performance_cores_are_shared_out_alone_until_more_are_needed),
        cmocka_unit_test(a_node_may_have_more_than_1024_cpus),
        cmocka_unit_test(gpus_are_numbered_in_bus_order_without_the_display),
        cmocka_unit_test(a_gpu_has_a_nearest_numa_node_unless_it_is_next_to_several),
        cmocka_unit_test(l3_caches_are_counted_among_the_usable_cores),
        cmocka_unit_test(core_spec_takes_the_last_core_of_each_socket_in_turn),
        cmocka_unit_test(thread_spec_takes_the_last_thread_of_those_cores),
        cmocka_unit_test(a_spec_list_counts_in_topology_order_and_reserves_whole_cores),
        cmocka_unit_test(a_smaller_core_spec_frees_cores_that_are_not_charged),
    };
    return RUN_TESTS(tests);
}
