/* Expected layouts under srun are what Slurm 22.05.8 did, read from the kernel. */

#include "tests/planning.h"

static const char *smt(const char *command, const char *options)
{
    return cpus_of(try_plan("%s" TWO_BY_FOUR_SMT "%s", command, options));
}

static const char *srun_hosts(const char *options)
{
    return hosts_of(try_plan("srun" TWO_BY_FOUR "--hosts n[1-3] %s", options));
}

TEST(run_shares_out_whole_cores_within_numa_borders)
{
    assert_string_equal(smt("run", "-n 1"), "0-15");
    assert_string_equal(smt("run", "-n 3"), "0-3 4-7 8-15");
    assert_string_equal(smt("run", "-n 6"), "0-3 4-5 6-7 8-11 12-13 14-15");
    assert_string_equal(smt("run", ""), "0-1 2-3 4-5 6-7 8-9 10-11 12-13 14-15");
    assert_string_equal(cpus_of(try_plan("run -n 2 --topology 'numa:4 core:2 pu:1'")), "0-3 4-7");
}

TEST(run_splits_cores_into_threads_before_ranks_share_one)
{
    assert_string_equal(smt("run", "-n 10"), "0 1 2 3 4-5 6-7 8-9 10-11 12-13 14-15");
    assert_refused(try_plan("run -n 17" TWO_BY_FOUR_SMT), "-n 16 would fit");
    assert_string_equal(cpus_of(try_plan("run -n 5 -O --topology 'core:2 pu:1'")), "0 1 0 1 0");
}

TEST(run_always_binds_under_c)
{
    assert_string_equal(smt("run", "-n 1 -c 3"), "0-2");
    assert_string_equal(smt("run", "-n 2 -c 1"), "0 8");
    assert_string_equal(smt("run", "-c 8"), "0-7 8-15");
}

TEST(run_carries_out_each_level_of_the_distribution)
{
    assert_string_equal(smt("run", "-n 3 -m block:cyclic"), "0-1 8-9 2-3");
    assert_string_equal(smt("run", "-n 3 -m block:block:block"), "0 1 2");
    assert_string_equal(smt("run", "-n 3 -m block:block:cyclic --cpu-bind=threads"), "0 2 4");
    assert_string_equal(smt("run", "-n 2 -c 2 -m block:block:fcyclic"), "0,2 4,6");
}

TEST(run_takes_ranks_per_host_as_a_cap)
{
    assert_string_equal(
        hosts_of(try_plan("run -n 3 --ntasks-per-node 2 --hosts n[1-3]" TWO_BY_FOUR)), "n1 n1 n2");
    assert_refused(try_plan("run -n 3 --ntasks-per-node 2" TWO_BY_FOUR), "-n 2 would fit");
}

TEST(hosts_get_even_counts_unless_packed)
{
    assert_string_equal(srun_hosts(""), "n1 n2 n3");
    assert_string_equal(srun_hosts("-n5"), "n1 n1 n2 n2 n3");
    assert_string_equal(srun_hosts("-n5 -m cyclic"), "n1 n2 n3 n1 n2");
    assert_string_equal(srun_hosts("-n5 -c2 -m block,Pack"), "n1 n1 n1 n1 n2");
    assert_string_equal(srun_hosts("-N1-2 -n4"), "n1 n1 n2 n2");
    assert_string_equal(srun_hosts("-N3 -n2"), "n1 n2");
    assert_mentions("cannot use 3 hosts");
}

TEST(a_plane_keeps_one_rank_back_for_each_host)
{
    assert_string_equal(srun_hosts("-n4 -m plane=4"), "n1 n1 n2 n3");
    assert_string_equal(srun_hosts("-n8 -m plane=2"), "n1 n1 n2 n2 n3 n3 n1 n1");
}

TEST(a_plane_that_overflows_wraps_with_a_warning)
{
    assert_string_equal(cpus_of(try_plan("srun -n10 -m plane=4 --cpu-bind=core" TWO_BY_FOUR)),
                        "0 1 2 3 4 5 6 7 0 1");
    assert_mentions("-O");
    assert_non_null(try_plan("srun -n10 -m plane=4 --cpu-bind=core -O" TWO_BY_FOUR));
    assert_string_equal(last_messages(), "");
}

TEST(host_lists_select_without_reordering)
{
    assert_string_equal(srun_hosts("-w n3,n1 -n2"), "n1 n3");
    assert_string_equal(srun_hosts("-w n3 -N2"), "n1 n3");
    assert_string_equal(srun_hosts("-x n1,n9 -N2"), "n2 n3");
    assert_string_equal(srun_hosts("-r1 -N2"), "n2 n3");
    assert_string_equal(srun_hosts("-w n3,n1,n3 -m arbitrary"), "n3 n1 n3");
    assert_refused(try_plan("srun -w n2" TWO_BY_FOUR), "not among");
    assert_refused(try_plan("srun -w n1 -x n1 --hosts n1,n2" TWO_BY_FOUR), "both");
    assert_refused(try_plan("srun -N2" TWO_BY_FOUR), "-N 1 would fit");
}

TEST(srun_binds_to_the_unit_whose_count_matches)
{
    assert_string_equal(smt("srun", "-n2"), "0-7 8-15");
    assert_string_equal(smt("srun", "-n3"), "0-15 0-15 0-15");
    assert_string_equal(smt("srun", "-n8 -m plane=2"), "0-1 2-3 4-5 6-7 8-9 10-11 12-13 14-15");
}

TEST(srun_narrows_a_step_to_the_cores_that_c_needs)
{
    assert_string_equal(smt("srun", "-n1 -c3"), "0-3");
    assert_string_equal(smt("srun", "-n4 -c1"), "0 1 2 3");
    assert_string_equal(smt("srun", "-n4 -c2 -m plane=3"), "0-1 2-3 8-9 10-11");
    assert_string_equal(smt("srun", "-n3 --exact"), "0-3 0-3 0-3");
    assert_string_equal(smt("srun", "-n2 -c2 --cpu-bind=none"), "0-1,8-9 0-1,8-9");
}

TEST(unlike_slurm_c_never_makes_ranks_share)
{
    assert_string_equal(smt("srun", "-n3 -c3"), "0-2 8-10 3-5");
    assert_string_equal(smt("srun", "-n2 -c1 --cpu-bind=cores"), "0-1 8-9");
}

TEST(a_layout_of_slurms_that_shares_cpus_comes_with_a_warning)
{
    assert_string_equal(smt("srun", "-n2 -c2 -m block:fcyclic --cpu-bind=cores"),
                        "0-1,8-9 0-1,8-9");
    assert_mentions("share CPUs");
}

TEST(the_second_level_orders_the_sockets)
{
    assert_string_equal(smt("srun", "-n3 -c3 --cpu-bind=cores"), "0-3 8-11 4-7");
    assert_string_equal(smt("srun", "-n2 -c2 -m block:block:cyclic --cpu-bind=threads"), "0-1 2-3");
    assert_mentions("third level");
    assert_string_equal(smt("srun", "-n4 -c3 -m cyclic:fcyclic --cpu-bind=threads"),
                        "0-1,8 2,9-10 3-4,11 5,12-13");
}

TEST(options_about_cores_and_sockets_imply_a_binding)
{
    assert_string_equal(smt("srun", "-n3 --ntasks-per-socket=1"), "0-7 8-15 0-7");
    assert_string_equal(smt("srun", "-n4 --ntasks-per-socket=2 -m plane=2 --cpu-bind=threads"),
                        "0 1 8 9");
    assert_string_equal(smt("srun", "-n4 --ntasks-per-core=1 --cpu-bind=threads"), "0 8 2 10");
    assert_string_equal(smt("srun", "-n2 -c2 --threads-per-core=1"), "0,2 8,10");
    assert_string_equal(smt("srun", "-n2 -c2 --hint=memory_bound"), "0-3 8-11");
    assert_string_equal(smt("srun", "-B 2:2:1"), "0 8 2 10");
    assert_string_equal(smt("srun", "-n2 --hint=nomultithread --cpu-bind=cores"), "0-1 8-9");
    assert_mentions("--hint");
}

TEST(lists_repeat_as_needed)
{
    assert_string_equal(smt("srun", "-n4 --cpu-bind=map_cpu:9*2,0xa"), "9 9 10 9");
    assert_string_equal(smt("srun", "-n3 --cpu-bind=v,mask_cpu:0x300,F"), "8-9 0-3 8-9");
    assert_string_equal(smt("srun", "-n2 --cpu-bind=mask_ldom:2,3"), "8-15 0-15");
    assert_string_equal(smt("srun", "-n3 --cpu-bind=rank_ldom"), "0-7 8-15 0-7");
    assert_refused(try_plan("srun --cpu-bind=map_cpu:8" TWO_BY_FOUR), "choose among 0-7");
    assert_refused(try_plan("srun --cpu-bind=map_ldom:2" TWO_BY_FOUR), "only 0-1");
}

TEST(a_refusal_names_the_nearest_request_that_fits)
{
    assert_refused(try_plan("srun -n3 -c3" TWO_BY_FOUR), "-n 2 would fit\n  -c 2 would fit");
    assert_refused(try_plan("srun -n3 -c9" TWO_BY_FOUR), "-c 2 would fit");
    assert_refused(try_plan("run -n9 --ntasks-per-core=1" TWO_BY_FOUR_SMT), "-n 8 would fit");
    assert_refused(try_plan("srun -c9" TWO_BY_FOUR), "-c 8 would fit");
    assert_refused(try_plan("srun --ntasks-per-node=9" TWO_BY_FOUR),
                   "--ntasks-per-node=8 would fit");
    assert_refused(try_plan("srun --threads-per-core=2" TWO_BY_FOUR),
                   "--threads-per-core=1 would fit");
    assert_refused(try_plan("srun --mem=3G" TWO_BY_FOUR), "--mem=2048 would fit");
    assert_refused(try_plan("srun -n4 --mem-per-cpu=1G" TWO_BY_FOUR),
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
        assert_string_equal(memory_of(try_plan("run -n 3 --mem-bind=%s" TWO_BY_FOUR, modes[i][0])),
                            modes[i][1]);
    assert_refused(try_plan("run --mem-bind=hbm" TWO_BY_FOUR), "no high-bandwidth memory");
    assert_refused(try_plan("run --mem-bind=map_mem:2" TWO_BY_FOUR), "choose among 0-1");
}

TEST(a_multi_prog_file_gives_each_rank_its_program)
{
    write_file("apps", "# note\r\n3,0  a %t\r\n\t*\tb\r\n");
    assert_string_equal(apps_of(try_plan("srun -n4" TWO_BY_FOUR "--multi-prog apps")), "0 1 1 0");
    write_file("apps", "0 a\n1-2 b\n");
    assert_string_equal(apps_of(try_plan("srun" TWO_BY_FOUR "--multi-prog apps")), "0 1 1");
    assert_refused(try_plan("srun -n4" TWO_BY_FOUR "--multi-prog apps"),
                   "no program is given for rank 3");
    assert_refused(try_plan("srun -n2" TWO_BY_FOUR "--multi-prog apps"), "the job has 2 ranks");
    write_file("apps", "0-1 a\n1 b\n");
    assert_refused(try_plan("srun" TWO_BY_FOUR "--multi-prog apps"), "apps:2:1: rank 1 already");
}

TEST(a_host_with_too_few_gpus_for_one_rank_is_refused_without_a_count)
{
    assert_refused(try_plan("run --gpus-per-node=1 --gpus-per-task=2" TOPOLOGY("gpus")),
                   "more GPUs than the 1");
}

TEST(a_refusal_names_the_count_that_is_in_the_way)
{
    assert_refused(try_plan("run" TWO_BY_FOUR_SMT "-n 3 --ntasks-per-socket=1"),
                   "--ntasks-per-socket allows 2");
    assert_refused(try_plan("run" TWO_BY_FOUR_SMT "-n 9 --ntasks-per-core=1"),
                   "--ntasks-per-core allows 8");
}

TEST(no_part_of_a_binding_is_dropped)
{
    assert_refused(try_plan("run" TWO_BY_FOUR "--cpu-bind=verbose:cores"), "not \"verbose:cores\"");
    assert_refused(try_plan("run" TWO_BY_FOUR "--cpu-bind=cores:2"), "not \"cores:2\"");
    assert_refused(try_plan("run" TWO_BY_FOUR "--gpu-bind='single:2*3'"), "expected one count");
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
        cmocka_unit_test(a_plane_that_overflows_wraps_with_a_warning),
        cmocka_unit_test(host_lists_select_without_reordering),
        cmocka_unit_test(srun_binds_to_the_unit_whose_count_matches),
        cmocka_unit_test(srun_narrows_a_step_to_the_cores_that_c_needs),
        cmocka_unit_test(unlike_slurm_c_never_makes_ranks_share),
        cmocka_unit_test(a_layout_of_slurms_that_shares_cpus_comes_with_a_warning),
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
