#include <stdlib.h>

#include "base/sets.h"
#include "placement/model/gpu_visibility.h"
#include "tests/planning.h"

static const char *usable_cpus(const char *site, const char *options)
{
    write_file("site.conf", site);
    const struct plan *plan = try_plan("run -n 1 %s", options);
    write_file("site.conf", "");
    return cpus_of(plan);
}

static const char *variable(const struct plan *plan, int rank, int index)
{
    static char text[128];
    struct gpu_variables variables = gpu_variables_of(plan, rank);
    assert_true(index < variables.count);
    snprintf(text, sizeof text, "%s=%s", variables.list[index].name, variables.list[index].value);
    gpu_variables_clear(&variables);
    return text;
}

TEST(no_index_is_assumed_dense)
{
    const struct plan *plan = try_plan("run --mem-bind=local" TOPOLOGY("uneven"));
    assert_string_equal(cpus_of(plan), "0,8 1 2,10 5,13");
    assert_string_equal(memory_of(plan), "bind:0 bind:0 bind:0 bind:8");
    assert_string_equal(cpus_of(try_plan("srun -n4 --cpu-bind=cores" TOPOLOGY("uneven"))),
                        "0,8 5,13 1 2,10");
    assert_string_equal(cpus_of(try_plan("srun --cpu-bind=map_ldom:8" TOPOLOGY("uneven"))), "5,13");
}

TEST(a_numa_node_without_cpus_seats_no_rank)
{
    assert_string_equal(cpus_of(try_plan("srun -n4 --cpu-bind=rank_ldom" TOPOLOGY("memory-kinds"))),
                        "0-1 2-3 4-5 0-1");
}

TEST(ranks_on_a_numa_node_without_memory_use_the_nearest)
{
    assert_string_equal(memory_of(try_plan("run -n 3 --mem-bind=local" TOPOLOGY("memory-kinds"))),
                        "bind:0 bind:1 bind:1");
    assert_string_equal(memory_of(try_plan("run -n 3 --mem-bind=hbm" TOPOLOGY("memory-kinds"))),
                        "bind:3 bind:4 bind:4");
}

TEST(gpu_memory_is_never_a_default_target)
{
    assert_string_equal(memory_of(try_plan("run -n 1" TOPOLOGY("memory-kinds"))),
                        "default:0-1,3-4,6");
    assert_string_equal(
        memory_of(try_plan("run -n 1 --mem-bind=interleave" TOPOLOGY("memory-kinds"))),
        "interleave:0-1");
    assert_string_equal(
        memory_of(try_plan("run -n 1 --mem-bind=map_mem:5" TOPOLOGY("memory-kinds"))), "bind:5");
}

TEST(performance_cores_are_shared_out_alone_until_more_are_needed)
{
    assert_string_equal(cpus_of(try_plan("run -n 1" TOPOLOGY("hybrid"))), "0-3");
    assert_string_equal(cpus_of(try_plan("run" TOPOLOGY("hybrid"))), "0-1 2-3");
    assert_string_equal(cpus_of(try_plan("run -n 3" TOPOLOGY("hybrid"))), "0-3 4-5 6-7");
}

TEST(a_node_may_have_more_than_1024_cpus)
{
    assert_string_equal(cpus_of(try_plan("run -n 2 --topology 'pack:2 core:600 pu:2'")),
                        "0-1199 1200-2399");
    assert_refused(try_plan("run --topology 'pack:1000 core:1000 pu:1000'"), "limit of 65536 CPUs");
}

TEST(a_short_host_name_is_the_same_node_as_its_full_one)
{
    write_file("job.erf", "1 : {host: 0; cpu: 0}\n1 : {host: 1; cpu: 1}");
    assert_string_equal(
        hosts_of(try_plan("run --erf job.erf --hosts n1 --launch-host n1.site.org" TWO_BY_FOUR)),
        "n1 n1");
    assert_string_equal(
        hosts_of(try_plan("srun --hosts a.x.org,a.y.org,A.x.org,10.0.0.1,10.0.0.2" TWO_BY_FOUR)),
        "a.x.org a.y.org 10.0.0.1 10.0.0.2");
}

TEST(host_lists_expand_their_ranges)
{
    assert_string_equal(hosts_of(try_plan("srun --hosts n[08-10,3],r[1-2]c[0-1]x" TWO_BY_FOUR)),
                        "n08 n09 n10 n3 r1c0x r1c1x r2c0x r2c1x");
    write_file("hosts", "\xEF\xBB\xBF# rack 1\r\n a\t\r\n\r\nb[1-2], c # last");
    assert_string_equal(hosts_of(try_plan("srun --hostfile hosts" TWO_BY_FOUR)), "a b1 b2 c");
    write_file("hosts", "a\nb slots=4\n");
    assert_refused(try_plan("srun --nodefile hosts"), "hosts:2:3: only host names");
    assert_refused(try_plan("srun --hosts n[3-1]"), "no host range");
    assert_refused(try_plan("srun --hosts n[1-9999][1-9999]"), "limit");
}

TEST(gpus_are_numbered_in_bus_order_without_the_display)
{
    const struct gpus *gpus = &plan_node(try_plan("run" TOPOLOGY("gpus")), 0)->machine->gpus;
    assert_int_equal(gpus->count, 4);
    assert_string_equal(gpus->list[0].bus_id, "0000:41:00.0");
    assert_string_equal(set_brief(gpus->list[0].reach[REACH_NEXT_TO]).text, "4-7");
    assert_string_equal(gpus->list[3].bus_id, "0000:82:00.0");
}

TEST(an_inherited_list_of_gpus_narrows_the_node)
{
    setenv("CUDA_VISIBLE_DEVICES", "3,GPU-1f2e,7,0", 1);
    const struct plan *plan = try_plan("jsrun -g 1" TOPOLOGY("gpus"));
    unsetenv("CUDA_VISIBLE_DEVICES");
    assert_string_equal(gpus_of(plan), "0 1");
    assert_string_equal(variable(plan, 0, 0), "CUDA_VISIBLE_DEVICES=3");
    assert_string_equal(variable(plan, 1, 0), "CUDA_VISIBLE_DEVICES=GPU-1f2e");
    assert_string_equal(variable(plan, 1, 1), "CUDA_DEVICE_ORDER=PCI_BUS_ID");
}

TEST(core_spec_takes_the_last_core_of_each_socket_in_turn)
{
    assert_string_equal(usable_cpus("", TWO_BY_FOUR "-S 1"), "0-6");
    assert_string_equal(usable_cpus("", TWO_BY_FOUR "-S 3"), "0-2,4-5");
    assert_string_equal(usable_cpus("SchedulerParameters=spec_cores_first", TWO_BY_FOUR "-S 3"),
                        "2-3,5-7");
    assert_string_equal(usable_cpus("", TOPOLOGY("uneven") "-S 3"), "0,8");
    assert_refused(try_plan("run -S 8" TWO_BY_FOUR), "at most 7");
}

TEST(thread_spec_takes_the_last_thread_of_those_cores)
{
    assert_string_equal(usable_cpus("", TWO_BY_FOUR_SMT "--thread-spec 3"), "0-6,8-12,14");
    assert_refused(try_plan("run -S 1 --thread-spec 1"), "exclude each other");
}

TEST(a_spec_list_counts_in_topology_order_and_reserves_whole_cores)
{
    assert_string_equal(usable_cpus("CpuSpecList=1,5", TOPOLOGY("uneven")), "1-2,10");
}

TEST(a_smaller_core_spec_frees_cores_that_are_not_charged)
{
    write_file("site.conf", "CpuSpecList=0-1");
    const struct plan *plan = try_plan("srun -S 1 --topology 'core:16 pu:1'");
    write_file("site.conf", "");
    assert_string_equal(cpus_of(plan), "1-15");
    assert_int_equal(plan_node(plan, 0)->cpu_count, 15);
    assert_int_equal(plan_node(plan, 0)->charged_cpus, 14);
}

TEST(a_site_may_forbid_jobs_their_own_core_spec)
{
    assert_string_equal(
        usable_cpus("AllowSpecResourcesUsage=no\nCoreSpecCount=1", TWO_BY_FOUR "-S 0"), "0-6");
    assert_mentions("AllowSpecResourcesUsage");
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
        cmocka_unit_test(a_short_host_name_is_the_same_node_as_its_full_one),
        cmocka_unit_test(host_lists_expand_their_ranges),
        cmocka_unit_test(gpus_are_numbered_in_bus_order_without_the_display),
        cmocka_unit_test(an_inherited_list_of_gpus_narrows_the_node),
        cmocka_unit_test(core_spec_takes_the_last_core_of_each_socket_in_turn),
        cmocka_unit_test(thread_spec_takes_the_last_thread_of_those_cores),
        cmocka_unit_test(a_spec_list_counts_in_topology_order_and_reserves_whole_cores),
        cmocka_unit_test(a_smaller_core_spec_frees_cores_that_are_not_charged),
        cmocka_unit_test(a_site_may_forbid_jobs_their_own_core_spec),
    };
    return RUN_TESTS(tests);
}
