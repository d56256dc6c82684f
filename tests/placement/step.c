/* Expected layouts under srun are what Slurm 22.05.8 did, read from the kernel. */
#include "tests/placement/fixture.h"

TEST(run_shares_out_whole_cores_within_numa_borders)
{
    assert_string_equal(cpus_of(RUN(TWO_BY_FOUR_SMT, .step.ranks = 1)), "0-15");
    assert_string_equal(cpus_of(RUN(TWO_BY_FOUR_SMT, .step.ranks = 3)), "0-3 4-7 8-15");
    assert_string_equal(cpus_of(RUN(TWO_BY_FOUR_SMT, .step.ranks = 6)),
                        "0-3 4-5 6-7 8-11 12-13 14-15");
    assert_string_equal(cpus_of(RUN(TWO_BY_FOUR_SMT)), "0-1 2-3 4-5 6-7 8-9 10-11 12-13 14-15");
    assert_string_equal(cpus_of(RUN(.step.ranks = 2, .topology = "numa:4 core:2 pu:1")), "0-3 4-7");
}

TEST(run_splits_cores_into_threads_before_ranks_share_one)
{
    assert_string_equal(cpus_of(RUN(TWO_BY_FOUR_SMT, .step.ranks = 10)),
                        "0 1 2 3 4-5 6-7 8-9 10-11 12-13 14-15");
    assert_refused(RUN(TWO_BY_FOUR_SMT, .step.ranks = 17), "-n 16 would fit");
    assert_string_equal(
        cpus_of(RUN(.step.ranks = 5, .oversubscribe = true, .topology = "core:2 pu:1")),
        "0 1 0 1 0");
}

TEST(run_always_binds_under_c)
{
    assert_string_equal(cpus_of(RUN(TWO_BY_FOUR_SMT, .step.ranks = 1, .step.cpus_per_rank = 3)),
                        "0-2");
    assert_string_equal(cpus_of(RUN(TWO_BY_FOUR_SMT, .step.ranks = 2, .step.cpus_per_rank = 1)),
                        "0 8");
    assert_string_equal(cpus_of(RUN(TWO_BY_FOUR_SMT, .step.cpus_per_rank = 8)), "0-7 8-15");
}

TEST(run_carries_out_each_level_of_the_distribution)
{
    assert_string_equal(
        cpus_of(RUN(TWO_BY_FOUR_SMT, .step.ranks = 3, .distribution = "block:cyclic")),
        "0-1 8-9 2-3");
    assert_string_equal(
        cpus_of(RUN(TWO_BY_FOUR_SMT, .step.ranks = 3, .distribution = "block:block:block")),
        "0 1 2");
    assert_string_equal(cpus_of(RUN(TWO_BY_FOUR_SMT, .step.ranks = 3,
                                    .distribution = "block:block:cyclic", .cpu_bind = "threads")),
                        "0 2 4");
    assert_string_equal(cpus_of(RUN(TWO_BY_FOUR_SMT, .step.ranks = 2, .step.cpus_per_rank = 2,
                                    .distribution = "block:block:fcyclic")),
                        "0,2 4,6");
}

TEST(run_takes_ranks_per_host_as_a_cap)
{
    assert_string_equal(
        hosts_of(RUN(TWO_BY_FOUR, .step.ranks = 3, .step.ranks_per_host = 2, .hosts = "n[1-3]")),
        "n1 n1 n2");
    assert_refused(RUN(TWO_BY_FOUR, .step.ranks = 3, .step.ranks_per_host = 2), "-n 2 would fit");
}

TEST(hosts_get_even_counts_unless_packed)
{
    assert_string_equal(hosts_of(SRUN(TWO_BY_FOUR, .hosts = "n[1-3]")), "n1 n2 n3");
    assert_string_equal(hosts_of(SRUN(TWO_BY_FOUR, .hosts = "n[1-3]", .step.ranks = 5)),
                        "n1 n1 n2 n2 n3");
    assert_string_equal(
        hosts_of(SRUN(TWO_BY_FOUR, .hosts = "n[1-3]", .step.ranks = 5, .distribution = "cyclic")),
        "n1 n2 n3 n1 n2");
    assert_string_equal(hosts_of(SRUN(TWO_BY_FOUR, .hosts = "n[1-3]", .step.ranks = 5,
                                      .step.cpus_per_rank = 2, .distribution = "block,Pack")),
                        "n1 n1 n1 n1 n2");
    assert_string_equal(hosts_of(SRUN(TWO_BY_FOUR, .hosts = "n[1-3]", .choice.min = 1,
                                      .choice.max = 2, .step.ranks = 4)),
                        "n1 n1 n2 n2");
    assert_string_equal(hosts_of(SRUN(TWO_BY_FOUR, .hosts = "n[1-3]", .choice.min = 3,
                                      .choice.max = 3, .step.ranks = 2)),
                        "n1 n2");
    assert_mentions("cannot use 3 hosts");
}

TEST(a_plane_keeps_one_rank_back_for_each_host)
{
    assert_string_equal(
        hosts_of(SRUN(TWO_BY_FOUR, .hosts = "n[1-3]", .step.ranks = 4, .distribution = "plane=4")),
        "n1 n1 n2 n3");
    assert_string_equal(
        hosts_of(SRUN(TWO_BY_FOUR, .hosts = "n[1-3]", .step.ranks = 8, .distribution = "plane=2")),
        "n1 n1 n2 n2 n3 n3 n1 n1");
}

TEST(a_plane_that_overflows_wraps)
{
    assert_string_equal(
        cpus_of(SRUN(TWO_BY_FOUR, .step.ranks = 10, .distribution = "plane=4", .cpu_bind = "core")),
        "0 1 2 3 4 5 6 7 0 1");
}

TEST(host_lists_select_without_reordering)
{
    assert_string_equal(
        hosts_of(SRUN(TWO_BY_FOUR, .hosts = "n[1-3]", .wanted = "n3,n1", .step.ranks = 2)),
        "n1 n3");
    assert_string_equal(hosts_of(SRUN(TWO_BY_FOUR, .hosts = "n[1-3]", .wanted = "n3",
                                      .choice.min = 2, .choice.max = 2)),
                        "n1 n3");
    assert_string_equal(hosts_of(SRUN(TWO_BY_FOUR, .hosts = "n[1-3]", .excluded = "n1,n9",
                                      .choice.min = 2, .choice.max = 2)),
                        "n2 n3");
    assert_string_equal(hosts_of(SRUN(TWO_BY_FOUR, .hosts = "n[1-3]", .choice.first = 1,
                                      .choice.min = 2, .choice.max = 2)),
                        "n2 n3");
    assert_string_equal(hosts_of(SRUN(TWO_BY_FOUR, .hosts = "n[1-3]", .wanted = "n3,n1,n3",
                                      .distribution = "arbitrary")),
                        "n3 n1 n3");
    assert_refused(SRUN(TWO_BY_FOUR, .wanted = "n2"), "not among");
    assert_refused(SRUN(TWO_BY_FOUR, .wanted = "n1", .excluded = "n1", .hosts = "n1,n2"), "both");
    assert_refused(SRUN(TWO_BY_FOUR, .choice.min = 2, .choice.max = 2), "-N 1 would fit");
}

TEST(srun_binds_to_the_unit_whose_count_matches)
{
    assert_string_equal(cpus_of(SRUN(TWO_BY_FOUR_SMT, .step.ranks = 2)), "0-7 8-15");
    assert_string_equal(cpus_of(SRUN(TWO_BY_FOUR_SMT, .step.ranks = 3)), "0-15 0-15 0-15");
    assert_string_equal(cpus_of(SRUN(TWO_BY_FOUR_SMT, .step.ranks = 8, .distribution = "plane=2")),
                        "0-1 2-3 4-5 6-7 8-9 10-11 12-13 14-15");
}

TEST(srun_narrows_a_step_to_the_cores_that_c_needs)
{
    assert_string_equal(cpus_of(SRUN(TWO_BY_FOUR_SMT, .step.ranks = 1, .step.cpus_per_rank = 3)),
                        "0-3");
    assert_string_equal(cpus_of(SRUN(TWO_BY_FOUR_SMT, .step.ranks = 4, .step.cpus_per_rank = 1)),
                        "0 8 1 9");
    assert_string_equal(cpus_of(SRUN(TWO_BY_FOUR_SMT, .step.ranks = 4, .step.cpus_per_rank = 2,
                                     .distribution = "plane=3")),
                        "0-1 2-3 8-9 10-11");
    assert_string_equal(cpus_of(SRUN(TWO_BY_FOUR_SMT, .step.ranks = 3, .step.exact = true)),
                        "0-1,8-9 0-1,8-9 0-1,8-9");
    assert_string_equal(cpus_of(SRUN(TWO_BY_FOUR_SMT, .step.ranks = 2, .step.cpus_per_rank = 2,
                                     .cpu_bind = "none")),
                        "0-1,8-9 0-1,8-9");
}

TEST(unlike_slurm_c_never_makes_ranks_share)
{
    assert_string_equal(cpus_of(SRUN(TWO_BY_FOUR_SMT, .step.ranks = 3, .step.cpus_per_rank = 3)),
                        "0-2 8-10 3-5");
    assert_string_equal(cpus_of(SRUN(TWO_BY_FOUR_SMT, .step.ranks = 2, .step.cpus_per_rank = 1,
                                     .cpu_bind = "cores")),
                        "0-1 8-9");
}

TEST(a_layout_of_slurms_may_share_cpus)
{
    assert_string_equal(cpus_of(SRUN(TWO_BY_FOUR_SMT, .step.ranks = 2, .step.cpus_per_rank = 2,
                                     .distribution = "block:fcyclic", .cpu_bind = "cores")),
                        "0-1,8-9 0-1,8-9");
}

TEST(the_second_level_orders_the_sockets)
{
    assert_string_equal(cpus_of(SRUN(TWO_BY_FOUR_SMT, .step.ranks = 3, .step.cpus_per_rank = 3,
                                     .cpu_bind = "cores")),
                        "0-3 8-11 4-7");
    assert_string_equal(cpus_of(SRUN(TWO_BY_FOUR_SMT, .step.ranks = 2, .step.cpus_per_rank = 2,
                                     .distribution = "block:block:cyclic", .cpu_bind = "threads")),
                        "0-1 2-3");
    assert_mentions("third level");
    assert_string_equal(cpus_of(SRUN(TWO_BY_FOUR_SMT, .step.ranks = 4, .step.cpus_per_rank = 3,
                                     .distribution = "cyclic:fcyclic", .cpu_bind = "threads")),
                        "0-1,8 2,9-10 3-4,11 5,12-13");
}

TEST(options_about_cores_and_sockets_imply_a_binding)
{
    assert_string_equal(cpus_of(SRUN(TWO_BY_FOUR_SMT, .step.ranks = 3, .step.ranks_per_socket = 1)),
                        "0-7 8-15 0-7");
    assert_string_equal(cpus_of(SRUN(TWO_BY_FOUR_SMT, .step.ranks = 4, .step.ranks_per_socket = 2,
                                     .distribution = "plane=2", .cpu_bind = "threads")),
                        "0 1 8 9");
    assert_string_equal(cpus_of(SRUN(TWO_BY_FOUR_SMT, .step.ranks = 4, .step.ranks_per_core = 1,
                                     .cpu_bind = "threads")),
                        "0 8 2 10");
    assert_string_equal(cpus_of(SRUN(TWO_BY_FOUR_SMT, .step.ranks = 2, .step.cpus_per_rank = 2,
                                     .step.threads_per_core = 1)),
                        "0,2 8,10");
    assert_string_equal(cpus_of(SRUN(TWO_BY_FOUR_SMT, .step.ranks = 2, .step.cpus_per_rank = 2,
                                     .hint = "memory_bound")),
                        "0-3 8-11");
    assert_string_equal(cpus_of(SRUN(TWO_BY_FOUR_SMT, .shape = "2:2:1")), "0 8 2 10");
    assert_string_equal(cpus_of(SRUN(TWO_BY_FOUR_SMT, .step.ranks = 2, .hint = "nomultithread",
                                     .cpu_bind = "cores")),
                        "0-1 8-9");
    assert_mentions("--hint");
}

TEST(lists_repeat_as_needed)
{
    assert_string_equal(
        cpus_of(SRUN(TWO_BY_FOUR_SMT, .step.ranks = 4, .cpu_bind = "map_cpu:9*2,0xa")), "9 9 10 9");
    assert_string_equal(
        cpus_of(SRUN(TWO_BY_FOUR_SMT, .step.ranks = 3, .cpu_bind = "v,mask_cpu:0x300,F")),
        "8-9 0-3 8-9");
    assert_string_equal(
        cpus_of(SRUN(TWO_BY_FOUR_SMT, .step.ranks = 2, .cpu_bind = "mask_ldom:2,3")), "8-15 0-15");
    assert_string_equal(cpus_of(SRUN(TWO_BY_FOUR_SMT, .step.ranks = 3, .cpu_bind = "rank_ldom")),
                        "0-7 8-15 0-7");
    assert_refused(SRUN(TWO_BY_FOUR, .cpu_bind = "map_cpu:8"), "choose among 0-7");
    assert_refused(SRUN(TWO_BY_FOUR, .cpu_bind = "map_ldom:2"), "only 0-1");
}

TEST(a_refusal_names_the_nearest_request_that_fits)
{
    assert_refused(SRUN(TWO_BY_FOUR, .step.ranks = 3, .step.cpus_per_rank = 3),
                   "-n 2 would fit\n  -c 2 would fit");
    assert_refused(SRUN(TWO_BY_FOUR, .step.ranks = 3, .step.cpus_per_rank = 9), "-c 2 would fit");
    assert_refused(RUN(TWO_BY_FOUR_SMT, .step.ranks = 9, .step.ranks_per_core = 1),
                   "-n 8 would fit");
    assert_refused(SRUN(TWO_BY_FOUR, .step.cpus_per_rank = 9), "-c 8 would fit");
    assert_refused(SRUN(TWO_BY_FOUR, .step.ranks_per_host = 9), "--ntasks-per-node=8 would fit");
    assert_refused(SRUN(TWO_BY_FOUR, .step.threads_per_core = 2), "--threads-per-core=1 would fit");
    assert_refused(SRUN(TWO_BY_FOUR, .step.mib_per_host = 3072), "--mem=2048 would fit");
    assert_refused(SRUN(TWO_BY_FOUR, .step.ranks = 4, .step.mib_per_cpu = 1024),
                   "--mem-per-cpu=512 would fit");
}

TEST(memory_follows_the_binding_asked_for)
{
    static const char *const modes[][2] = {
        {"none", "default:0-1 default:0-1 default:0-1"},
        {"local", "bind:0 bind:0 bind:1"},
        {"prefer", "preferred:0 preferred:0 preferred:1"},
        {"rank", "bind:0 bind:1 bind:0"},
        {"map_mem:1*2,0", "bind:1 bind:1 bind:0"},
        {"prefer,mask_mem:3,2", "preferred:0 preferred:1 preferred:0"},
        {"interleave", "interleave:0-1 interleave:0-1 interleave:0-1"},
    };
    for (int i = 0; i < LENGTH(modes); i++)
        assert_string_equal(memory_of(RUN(TWO_BY_FOUR, .step.ranks = 3, .mem_bind = modes[i][0])),
                            modes[i][1]);
    assert_refused(RUN(TWO_BY_FOUR, .mem_bind = "hbm"), "no high-bandwidth memory");
    assert_refused(RUN(TWO_BY_FOUR, .mem_bind = "map_mem:2"), "choose among 0-1");
}

TEST(a_multi_prog_file_gives_each_rank_its_program)
{
    write_file("apps", "# note\r\n3,0  a %t\r\n\t*\tb\r\n");
    assert_string_equal(apps_of(SRUN(TWO_BY_FOUR, .step.ranks = 4, .multi_prog = "apps")),
                        "0 1 1 0");
    write_file("apps", "0 a\n1-2 b\n");
    assert_string_equal(apps_of(SRUN(TWO_BY_FOUR, .multi_prog = "apps")), "0 1 1");
    assert_refused(SRUN(TWO_BY_FOUR, .step.ranks = 4, .multi_prog = "apps"),
                   "no program is given for rank 3");
    assert_refused(SRUN(TWO_BY_FOUR, .step.ranks = 2, .multi_prog = "apps"), "the job has 2 ranks");
    write_file("apps", "0-1 a\n1 b\n");
    assert_refused(SRUN(TWO_BY_FOUR, .multi_prog = "apps"), "apps:2:1: rank 1 already");
}

TEST(a_host_with_too_few_gpus_for_one_rank_is_refused_without_a_count)
{
    assert_refused(RUN(TOPOLOGY("gpus"), .gpus.need.per_host = 1, .gpus.need.per_rank = 2),
                   "more GPUs than the 1");
}

TEST(a_refusal_names_the_count_that_is_in_the_way)
{
    assert_refused(RUN(TWO_BY_FOUR_SMT, .step.ranks = 3, .step.ranks_per_socket = 1),
                   "--ntasks-per-socket allows 2");
    assert_refused(RUN(TWO_BY_FOUR_SMT, .step.ranks = 9, .step.ranks_per_core = 1),
                   "--ntasks-per-core allows 8");
}

TEST(no_part_of_a_binding_is_dropped)
{
    assert_refused(RUN(TWO_BY_FOUR, .cpu_bind = "verbose:cores"), "not \"verbose:cores\"");
    assert_refused(RUN(TWO_BY_FOUR, .cpu_bind = "cores:2"), "not \"cores:2\"");
    assert_refused(RUN(TWO_BY_FOUR, .gpu_bind = "single:2*3"), "expected one count");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(run_shares_out_whole_cores_within_numa_borders),
        cmocka_unit_test(run_splits_cores_into_threads_before_ranks_share_one),
        cmocka_unit_test(run_always_binds_under_c),
        cmocka_unit_test(run_carries_out_each_level_of_the_distribution),
        cmocka_unit_test(run_takes_ranks_per_host_as_a_cap),
        cmocka_unit_test(hosts_get_even_counts_unless_packed),
        cmocka_unit_test(a_plane_keeps_one_rank_back_for_each_host),
        cmocka_unit_test(a_plane_that_overflows_wraps),
        cmocka_unit_test(host_lists_select_without_reordering),
        cmocka_unit_test(srun_binds_to_the_unit_whose_count_matches),
        cmocka_unit_test(srun_narrows_a_step_to_the_cores_that_c_needs),
        cmocka_unit_test(unlike_slurm_c_never_makes_ranks_share),
        cmocka_unit_test(a_layout_of_slurms_may_share_cpus),
        cmocka_unit_test(the_second_level_orders_the_sockets),
        cmocka_unit_test(options_about_cores_and_sockets_imply_a_binding),
        cmocka_unit_test(lists_repeat_as_needed),
        cmocka_unit_test(a_refusal_names_the_nearest_request_that_fits),
        cmocka_unit_test(memory_follows_the_binding_asked_for),
        cmocka_unit_test(a_multi_prog_file_gives_each_rank_its_program),
        cmocka_unit_test(a_host_with_too_few_gpus_for_one_rank_is_refused_without_a_count),
        cmocka_unit_test(a_refusal_names_the_count_that_is_in_the_way),
        cmocka_unit_test(no_part_of_a_binding_is_dropped),
    };
    return RUN_TESTS(tests);
}
