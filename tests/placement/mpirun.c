/* Where mpirun is more lenient than Open MPI 5, where it departs from it, and what it refuses. */
#include <stdlib.h>

#include "tests/planning.h"

#define MPIRUN "mpirun" TWO_BY_FOUR
#define MPIRUN_SMT "mpirun" TWO_BY_FOUR_SMT

static void assert_silent(void)
{
    assert_string_equal(last_messages(), "");
}

TEST(more_ranks_than_cores_is_a_warning_and_leaves_them_unbound)
{
    assert_string_equal(cpus_of(try_plan("mpirun --topology 'core:2 pu:1' -n 3")), "0-1 0-1 0-1");
    assert_mentions("n1 gets 3 ranks, but has 2 cores");
    assert_string_equal(cpus_of(try_plan("mpirun --topology 'core:2 pu:1' -n 3 --bind-to core")),
                        "0 0 1");
    assert_mentions("--oversubscribe");
    assert_non_null(try_plan(MPIRUN "-n 9 --oversubscribe"));
    assert_silent();
    assert_refused(try_plan(MPIRUN "-n 9 --nooversubscribe"), "n1 gets 9 ranks");
    assert_refused(try_plan(MPIRUN "--host n1:9 --bind-to core:no-overload"), "room for 8 of 9");
}

TEST(more_ranks_than_slots_fill_the_slots_and_then_spread_evenly)
{
    const struct plan *plan = try_plan(MPIRUN "--host a:3,b -n 7");
    assert_string_equal(hosts_of(plan), "a a a a a b b");
    assert_string_equal(cpus_of(plan), "0 1 2 3 4 0 1");
    assert_mentions("a gets 5 ranks, which is more than its slots");
    assert_string_equal(hosts_of(try_plan(MPIRUN "--host a:2,b:2 -n 4 --oversubscribe")),
                        "a a b b");
    assert_string_equal(hosts_of(try_plan(MPIRUN "--host a,b -N 2")), "a a b b");
    assert_string_equal(hosts_of(try_plan(MPIRUN "--host 'n[1,3]:2,b'")), "n1 n1 n3 n3 b");
}

TEST(max_slots_are_never_passed)
{
    write_file("hosts", "a slots=1 max_slots=2\nb slots=1 max_slots=3\n");
    assert_string_equal(hosts_of(try_plan(MPIRUN "--hostfile hosts -n 5")), "a a b b b");
    assert_refused(try_plan(MPIRUN "--hostfile hosts -n 6"), "max_slots leave room for 5 of 6");
    write_file("ranks", "rank 0=a slot=0\nrank 1=a slot=1\nrank 2=a slot=2\n");
    assert_refused(try_plan(MPIRUN "--hostfile hosts -rf ranks"), "max_slots is 2");
    assert_non_null(try_plan(MPIRUN "--hostfile hosts -rf ranks -n 2"));
    assert_mentions("more than its slots");
    assert_refused(try_plan(MPIRUN "--hostfile hosts -rf ranks -n 2 --nooversubscribe"), "1 slot");
}

TEST(an_allocation_gives_the_hosts_and_host_chooses_among_them)
{
    setenv("SLURM_JOB_NODELIST", "a,b", 1);
    setenv("SLURM_TASKS_PER_NODE", "2(x2)", 1);
    setenv("SLURM_JOB_CPUS_PER_NODE", "4(x2)", 1);
    assert_string_equal(hosts_of(try_plan(MPIRUN)), "a a b b");
    assert_string_equal(hosts_of(try_plan(MPIRUN "-n 1 -H b x : -n 3 y")), "b b a a");
    assert_string_equal(hosts_of(try_plan(MPIRUN "-n 6")), "a a a b b b");
    assert_silent();
    assert_refused(try_plan(MPIRUN "-H c"), "--host names c");
    assert_refused(try_plan(MPIRUN "--hosts a:8"), "this job's allocation has 4");
    assert_string_equal(hosts_of(try_plan(MPIRUN "--oversubscribe --hosts a:6")), "a a a a a a");
    clearenv();
}

TEST(forms_of_older_scripts_are_accepted)
{
    assert_string_equal(cpus_of(try_plan(MPIRUN "-n 2 --map-by core:PE=2")), "0-1 2-3");
    assert_string_equal(cpus_of(try_plan(MPIRUN "-n 2 --map-by socket:PE=2,span")), "0-1 4-5");
    assert_string_equal(cpus_of(try_plan(MPIRUN "-n 2 --map-by core --bind-to socket")), "0-3 0-3");
    assert_string_equal(cpus_of(try_plan(MPIRUN "-N 1 --map-by :PE=8")), "0-7");
    assert_string_equal(cpus_of(try_plan(MPIRUN_SMT "-n 3 --bind-to hwthread")), "0 1 2");
    assert_string_equal(
        cpus_of(try_plan(MPIRUN "-n 4 --map-by socket --bind-to core --rank-by socket")),
        "0 4 1 5");
    assert_string_equal(
        cpus_of(try_plan(MPIRUN "-n 4 --map-by socket --bind-to core --rank-by core")), "0 1 4 5");
    assert_string_equal(cpus_of(try_plan(MPIRUN "--cpu-list 5,2 --bind-to cpu-list:ordered")),
                        "5 2");
    assert_string_equal(cpus_of(try_plan(MPIRUN "--cpu-set 2-5 --map-by socket -n 2")), "2-3 4-5");
    assert_silent();
}

TEST(counts_are_exact_where_prterun_miscounts)
{
    assert_string_equal(cpus_of(try_plan(MPIRUN "-n 3 --map-by ppr:2:package")), "0-3 0-3 4-7");
    assert_string_equal(cpus_of(try_plan(MPIRUN "--cpu-set 1-2")), "1-2 1-2");
    assert_string_equal(hosts_of(try_plan(MPIRUN "-n 2 --host a,b x : -n 2 --host a,b y")),
                        "a b a b");
}

TEST(a_layout_that_cannot_be_is_refused_with_its_cause)
{
    assert_refused(try_plan(MPIRUN "-n 3 --map-by slot:PE=4"), "room for 2 of 3 ranks");
    assert_string_equal(cpus_of(try_plan(MPIRUN "-n 3 --map-by slot:PE=4:oversubscribe")),
                        "0-3 4-7 0-3");
    assert_refused(try_plan(MPIRUN "--map-by numa:PE=5"), "5 cores of one numa");
    assert_refused(try_plan(MPIRUN "-n 5 --map-by ppr:2:package"), "make 4 on these hosts, not 5");
    assert_refused(try_plan(MPIRUN "--map-by l3cache"), "has no l3cache");
    assert_refused(try_plan(MPIRUN "--cpu-set 8"), "cores are 0-7");
    assert_refused(try_plan(MPIRUN "--map-by slot:PE=2 --bind-to none"), "would undo");
    assert_refused(try_plan(MPIRUN "--host n0 --nolocal"), "every host is excluded");
    assert_refused(try_plan(MPIRUN "--map-by ppr:16777216:core"), "past the limit");
}

TEST(a_bad_value_is_named)
{
    static const char *const cases[][2] = {
        {"--map-by sockt", "not \"sockt\""},
        {"--map-by ppr:2", "ppr:N:OBJECT"},
        {"--map-by ppr:0:node", "from 1 up"},
        {"--map-by core:PE=x", "CPUs for each rank"},
        {"--map-by core:wide", "not \"wide\""},
        {"--map-by seq", "not supported"},
        {"--map-by rankfile", "needs a file"},
        {"--map-by core:ordered", "needs a list"},
        {"--map-by socket -N 2", "another mapping"},
        {"--map-by node -ppn 2", "keep one"},
        {"--oversubscribe --nooversubscribe", "both allowed"},
        {"--bind-to core --bind-to none", "another binding"},
        {"--bind-to user:0,1", "Hydra's user"},
        {"--bind-to numa:2", "Hydra's :2"},
        {"--map-by core:2", "Hydra's :2"},
        {"--mca rmaps_base_mapping_policy x", "the parameter for --map-by"},
        {"--rank-by board", "not \"board\""},
        {"--cpu-set 0-3,2", "twice"},
        {"--cpu-set 1,", "expected a list"}};
    for (int i = 0; i < LENGTH(cases); i++)
        assert_refused(try_plan(MPIRUN "%s", cases[i][0]), cases[i][1]);
}

TEST(logical_numbers_pass_over_reserved_cores)
{
    write_file("site.conf", "CpuSpecList=0");
    write_file("ranks", "rank 0=n1 slot=0\nrank 1=n1 slot=1:0\n");
    assert_string_equal(cpus_of(try_plan(MPIRUN "-n 2")), "1 2");
    assert_string_equal(cpus_of(try_plan(MPIRUN "-n 2 --map-by package")), "1-3 4-7");
    assert_string_equal(cpus_of(try_plan(MPIRUN "--rankfile ranks")), "1 4");
    write_file("site.conf", "");
}

TEST(a_rank_file_is_read_as_people_type_it)
{
    write_file("ranks", "\xEF\xBB\xBF# two\r\n\r\n  RANK\t1 = N1  Slot = 1 : 0 - 1 # last\r\n"
                        "rank 0=n1 slot=0:1, 1:3\r\nrank 2=n1");
    assert_string_equal(cpus_of(try_plan(MPIRUN "--rankfile ranks")), "1,7 4-5 0-7");
    assert_silent();
    assert_string_equal(cpus_of(try_plan(MPIRUN "-rf ranks -n 1 --oversubscribe")), "1,7");
    assert_true(request_is_explicit(&last_invocation()->request));
    assert_string_equal(cpus_of(try_plan(MPIRUN "-rf ranks -n 1 --bind-to none")), "0-7");
    assert_refused(try_plan(MPIRUN "-rf ranks -n 4"), "ranks seats 3");
}

TEST(a_fault_in_a_rank_file_is_located)
{
    static const char *const cases[][2] = {
        {"", "ranks:1:1: expected a line for each rank"},
        {"n1 slots=4", "ranks:1:1: expected \"rank\""},
        {"rank 0=slot=1", "ranks:1:8: expected the name of a host"},
        {"rank 0=n1 core=1", "ranks:1:11: expected \"slot=\""},
        {"rank 0=n1 slot=", "ranks:1:16: expected cores"},
        {"rank 0=n1 slot=3-1", "ranks:1:16: expected cores"},
        {"rank 0=n1 slot=0 1", "ranks:1:18: expected cores"},
        {"rank 0=n1 slot=0:1:0", "ranks:1:19: expected cores"},
        {"rank 0=n1 slot=1,8", "ranks:1:18: there is no core 8"},
        {"rank 0=n1 slot=1:4", "that package's are 0-3"},
        {"rank 0=n1 slot=2:0", "there is no package 2"},
        {"rank 0=n2 slot=0", "ranks:1:8: n2 is not among"},
        {"rank 0=+n1 slot=0", "+n1 is not among"},
        {"rank 99999999999=n1", "at most 16777216 ranks"},
        {"rank 1=n1 slot=0", "no rank 0"},
        {"rank 0=n1\nrank 0=n1", "ranks:2:1: rank 0 is on line 1 already"}};
    for (int i = 0; i < LENGTH(cases); i++) {
        write_file("ranks", cases[i][0]);
        assert_refused(try_plan(MPIRUN "--rankfile ranks"), cases[i][1]);
    }
    write_file("ranks", "rank 0=n1 slot=0-1\nrank 1=n1 slot=1\n");
    assert_string_equal(cpus_of(try_plan(MPIRUN "--rankfile ranks")), "0-1 1");
    assert_mentions("ranks:2:16: rank 1 shares CPUs");
    assert_refused(try_plan(MPIRUN "--rankfile ranks --bind-to :no-overload"), "shares CPUs");
    assert_refused(try_plan(MPIRUN "--rankfile ranks --rank-by node"), "leave out the other");
}

static const char *joined(const struct words *words)
{
    static char text[256];
    char *line = words_join(words);
    snprintf(text, sizeof text, "%s", line);
    free(line);
    return text;
}

TEST(each_app_has_its_own_count_folder_and_variables)
{
    const struct plan *plan = try_plan(MPIRUN "-np 1 -x A=1 -env B 2 -wdir d one -n 9 : "
                                              "-c 2 -x C=3 -genv D=4 --bind-to none two");
    assert_string_equal(apps_of(plan), "0 1 1");
    assert_string_equal(joined(plan_app(plan, 0)), "one -n 9");
    assert_string_equal(joined(&last_invocation()->job.variables), "A=1 D=4");
    assert_string_equal(joined(&plan_app_setting(plan, 0)->variables), "B=2");
    assert_string_equal(joined(&plan_app_setting(plan, 1)->variables), "C=3");
    assert_string_equal(plan_app_setting(plan, 0)->folder, "d");
    assert_null(plan_app_setting(plan, 1)->folder);
    assert_refused(try_plan(MPIRUN "-n 1 one :"), "expected a program after \":\"");
    assert_refused(try_plan(MPIRUN "-n 1 : -n 1 two"), "expected a program before \":\"");
}

TEST(of_several_apps_one_without_a_count_has_one_rank_or_the_slots_of_its_hosts)
{
    assert_string_equal(apps_of(try_plan(MPIRUN "one : -n 2 two : three")), "0 1 1 2");
    assert_string_equal(hosts_of(try_plan(MPIRUN "--host a:2 one : --host b,c:0 two")), "a a b");
}

TEST(the_hosts_may_be_repeated_before_each_app_but_not_changed)
{
    write_file("hosts", "a slots=1\nb slots=1\n");
    write_file("others", "c slots=1\n");
    assert_string_equal(hosts_of(try_plan(MPIRUN "--hostfile hosts one : --hostfile hosts two")),
                        "a b");
    assert_refused(try_plan(MPIRUN "--hostfile hosts one : --hostfile others two"),
                   "other hosts were given already");
}

TEST(a_variable_names_the_host_file_where_the_line_is_silent)
{
    write_file("hosts", "a slots=2\nb slots=1\n");
    setenv("OMPI_MCA_orte_default_hostfile", "hosts", 1);
    assert_string_equal(hosts_of(try_plan(MPIRUN "app --host")), "a a b");
    assert_string_equal(hosts_of(try_plan(MPIRUN "--hosts c:1")), "c");
    clearenv();
    setenv("HYDRA_HOST_FILE", "hosts", 1);
    assert_string_equal(hosts_of(try_plan(MPIRUN "-n 4 app --host")), "a a b a");
    clearenv();
}

TEST(the_default_host_file_is_the_last_resort)
{
    write_file("hosts", "a slots=1\nb slots=1\n");
    write_file("others", "c slots=1\n");
    write_file("empty", "# no hosts\n\n");
    assert_string_equal(hosts_of(try_plan(MPIRUN "--default-hostfile hosts --hostfile others")),
                        "c");
    setenv("OMPI_MCA_orte_default_hostfile", "hosts", 1);
    assert_string_equal(hosts_of(try_plan(MPIRUN "--host c")), "c");
    assert_non_null(try_plan(MPIRUN "--mca orte_default_hostfile none app --host"));
    assert_non_null(try_plan(MPIRUN "--default-hostfile empty app --host"));
    assert_refused(try_plan(MPIRUN "--default-hostfile absent app --host"), "cannot read absent");
    setenv("SLURM_JOB_NODELIST", "b,c", 1);
    setenv("SLURM_TASKS_PER_NODE", "1(x2)", 1);
    assert_string_equal(hosts_of(try_plan(MPIRUN "app --host")), "b c");
    clearenv();
}

TEST(a_file_of_apps_reads_as_colons_do)
{
    write_file("apps", "# job\r\n-n 1 -wdir 'a b' one x\r\n\r\n-n 2 \\\r\n  two : -n 1 three");
    const struct plan *plan = try_plan(MPIRUN "-configfile apps");
    assert_string_equal(apps_of(plan), "0 1 1 2");
    assert_string_equal(plan_app_setting(plan, 0)->folder, "a b");
    assert_string_equal(joined(plan_app(plan, 1)), "two");
    assert_refused(try_plan(MPIRUN "--app apps four"), "leave out \"four\"");
    write_file("apps", "-n 1 one\n -n x two\n");
    assert_refused(try_plan(MPIRUN "--app apps"), "apps:2:2: -n, --np: expected a whole number");
    write_file("apps", "--app apps\n");
    assert_refused(try_plan(MPIRUN "--app apps"), "one file names all the programs");
}

TEST(a_parameter_goes_to_the_library_or_stands_for_an_option)
{
    const struct plan *plan = try_plan(MPIRUN "-n 2 -mca btl ^tcp --pmixmca gds hash "
                                              "--mca hwloc_base_binding_policy none --mca plm rsh");
    assert_string_equal(cpus_of(plan), "0-7 0-7");
    assert_string_equal(joined(&last_invocation()->job.variables),
                        "'OMPI_MCA_btl=^tcp' PMIX_MCA_gds=hash");
    assert_mentions("the parameter plm has no effect");
    assert_refused(try_plan(MPIRUN "--mca btl"), "--mca needs a value: --mca NAME VALUE");

    setenv("PRTE_MCA_rmaps_default_mapping_policy", "package", 1);
    setenv("OMPI_MCA_rmaps_base_oversubscribe", "false", 1);
    assert_string_equal(cpus_of(try_plan(MPIRUN "-n 2")), "0-3 4-7");
    assert_string_equal(cpus_of(try_plan(MPIRUN "-N 2")), "0 1");
    clearenv();
}

TEST(an_option_outranks_a_parameter_and_that_a_variable)
{
    write_file("ranks", "rank 0=n1 slot=3\n");
    setenv("OMPI_MCA_hwloc_base_binding_policy", "none", 1);
    assert_string_equal(cpus_of(try_plan(MPIRUN "-n 1")), "0-7");
    assert_string_equal(cpus_of(try_plan(MPIRUN "-n 1 --mca hwloc_base_binding_policy numa")),
                        "0-3");
    assert_string_equal(
        cpus_of(try_plan(MPIRUN "-n 1 --mca hwloc_base_binding_policy numa --bind-to core")), "0");
    assert_string_equal(cpus_of(try_plan(MPIRUN "-n 2 --map-by slot:PE=2")), "0-1 2-3");
    assert_string_equal(cpus_of(try_plan(MPIRUN "--rankfile ranks")), "3");
    clearenv();
}

TEST(the_parameter_that_lists_variables_passes_them)
{
    setenv("B", "2", 1);
    assert_non_null(try_plan(MPIRUN "--mca mca_base_env_list 'A=1;B;UNSET;'"));
    assert_string_equal(joined(&last_invocation()->job.variables),
                        "A=1 B=2 'OMPI_MCA_mca_base_env_list=A=1;B;UNSET;'");

    setenv("OMPI_MCA_mca_base_env_list", "A=1;2,C=3", 1);
    setenv("OMPI_MCA_mca_base_env_list_delimiter", ",", 1);
    assert_non_null(try_plan(MPIRUN "-x C=4"));
    assert_string_equal(joined(&last_invocation()->job.variables), "'A=1;2' C=3 C=4");
    assert_null(try_plan(MPIRUN "--mca mca_base_env_list_delimiter ab"));
    clearenv();
}

TEST(the_last_stdin_replaces_those_before_it)
{
    assert_non_null(try_plan(MPIRUN "--stdin all --stdin none"));
    assert_int_equal(last_invocation()->job.streams.input_rank, 0);
    assert_non_null(try_plan(MPIRUN "--stdin none --stdin all"));
    assert_null(last_invocation()->job.streams.input);
}

TEST(loose_spellings_mean_what_they_do_to_open_mpi_and_hydra)
{
    assert_string_equal(cpus_of(try_plan(MPIRUN "-n 2 --map-by sockets: --bind-to cores")), "0 4");
    assert_string_equal(cpus_of(try_plan(MPIRUN "-n 2 -map-by socket:1 -binding numa:1")),
                        "0-3 4-7");
    assert_int_equal(plan_size(try_plan(MPIRUN "-np 0")), 8);
}

TEST(a_binding_that_a_list_of_cpus_overrides_is_named)
{
    assert_string_equal(cpus_of(try_plan(MPIRUN "--cpu-set 1,2 --bind-to core")), "1-2 1-2");
    assert_mentions("--bind-to core has no effect");
    assert_string_equal(cpus_of(try_plan(MPIRUN "--cpu-set 1,2 --bind-to core --map-by core")),
                        "1 2");
    assert_silent();
}

TEST(the_dashes_of_hosts_choose_between_filling_and_taking_turns)
{
    assert_string_equal(hosts_of(try_plan(MPIRUN "--hosts a,b -n 3")), "a a a");
    assert_string_equal(hosts_of(try_plan(MPIRUN "-hosts a,b -n 3 app --host")), "a b a");
    assert_silent();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(more_ranks_than_cores_is_a_warning_and_leaves_them_unbound),
        cmocka_unit_test(more_ranks_than_slots_fill_the_slots_and_then_spread_evenly),
        cmocka_unit_test(max_slots_are_never_passed),
        cmocka_unit_test(an_allocation_gives_the_hosts_and_host_chooses_among_them),
        cmocka_unit_test(forms_of_older_scripts_are_accepted),
        cmocka_unit_test(counts_are_exact_where_prterun_miscounts),
        cmocka_unit_test(a_layout_that_cannot_be_is_refused_with_its_cause),
        cmocka_unit_test(a_bad_value_is_named),
        cmocka_unit_test(logical_numbers_pass_over_reserved_cores),
        cmocka_unit_test(a_rank_file_is_read_as_people_type_it),
        cmocka_unit_test(a_fault_in_a_rank_file_is_located),
        cmocka_unit_test(each_app_has_its_own_count_folder_and_variables),
        cmocka_unit_test(
            of_several_apps_one_without_a_count_has_one_rank_or_the_slots_of_its_hosts),
        cmocka_unit_test(the_hosts_may_be_repeated_before_each_app_but_not_changed),
        cmocka_unit_test(a_variable_names_the_host_file_where_the_line_is_silent),
        cmocka_unit_test(the_default_host_file_is_the_last_resort),
        cmocka_unit_test(a_file_of_apps_reads_as_colons_do),
        cmocka_unit_test(a_parameter_goes_to_the_library_or_stands_for_an_option),
        cmocka_unit_test(an_option_outranks_a_parameter_and_that_a_variable),
        cmocka_unit_test(the_parameter_that_lists_variables_passes_them),
        cmocka_unit_test(the_last_stdin_replaces_those_before_it),
        cmocka_unit_test(loose_spellings_mean_what_they_do_to_open_mpi_and_hydra),
        cmocka_unit_test(a_binding_that_a_list_of_cpus_overrides_is_named),
        cmocka_unit_test(the_dashes_of_hosts_choose_between_filling_and_taking_turns),
    };
    return RUN_TESTS(tests);
}
