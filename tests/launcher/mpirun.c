/* mpirun's command line: its hosts, apps, parameters and variables. */
#include <stdlib.h>

#include "tests/planning.h"

#define MPIRUN "mpirun" TWO_BY_FOUR

static void assert_silent(void)
{
    assert_string_equal(last_messages(), "");
}

static const char *joined(const struct words *words)
{
    static char text[256];
    char *line = words_join(words);
    snprintf(text, sizeof text, "%s", line);
    free(line);
    return text;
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

TEST(a_bare_modifier_adds_to_another_options_mapping)
{
    assert_string_equal(cpus_of(try_plan(MPIRUN "-N 1 --map-by :PE=8")), "0-7");
}

TEST(each_app_counts_the_slots_of_its_own_hosts)
{
    assert_string_equal(hosts_of(try_plan(MPIRUN "-n 2 --host a,b x : -n 2 --host a,b y")),
                        "a b a b");
}

TEST(a_bad_value_is_named)
{
    static const char *const cases[][2] = {
        {"--map-by sockt", "not \"sockt\""},
        {"--map-by ppr:2", "ppr:N:OBJECT"},
        {"--map-by ppr:0:node", "from 1 up"},
        {"--map-by core:PE=x", "CPUs for each rank"},
        {"--map-by core:wide", "not \"wide\""},
        {"--map-by rankfile", "needs a file"},
        {"--map-by core:ordered", "needs a list"},
        {"--map-by socket -N 2", "another mapping"},
        {"--map-by node -ppn 2", "keep one"},
        {"--oversubscribe --nooversubscribe", "both allowed"},
        {"--bind-to core --bind-to none", "another binding"},
        {"--bind-to user:0,1 -N 2", "Hydra's form"},
        {"--bind-to numa:2 --rank-by slot", "Hydra's form"},
        {"--map-by core:2 --bind-to core:report", "Hydra's form"},
        {"--bind-to user:0,x", "as in user:0+2,4-7"},
        {"--bind-to user:99", "CPU 99"},
        {"--bind-to core -map-by socket:3", "ask for fewer"},
        {"--cpu-bind lst:1", "not \"lst:1\""},
        {"--depth 2 --bind-to core", "cannot be combined with"},
        {"--output xml", "not \"xml\""},
        {"-outfile-pattern out.%t", "after %"},
        {"--map-by seq -n 2", "a line of the host list for each rank"},
        {"--mca rmaps_base_mapping_policy x", "the parameter for --map-by"},
        {"--rank-by board", "not \"board\""},
        {"--cpu-set 0-3,2", "twice"},
        {"--cpu-set 1,", "expected a list"}};
    for (int i = 0; i < LENGTH(cases); i++)
        assert_refused(try_plan(MPIRUN "%s", cases[i][0]), cases[i][1]);
}

TEST(each_app_has_its_own_count_folder_and_variables)
{
    const struct plan *plan = try_plan(MPIRUN "-np 1 -x A=1 -env B 2 -wdir d one -n 9 : "
                                              "-c 2 -x C=3 -genv D=4 --bind-to none two");
    assert_string_equal(apps_of(plan), "0 1 1");
    assert_string_equal(joined(plan_app(plan, 0)), "one -n 9");
    assert_string_equal(joined(&last_invocation()->job.rank.variables), "A=1 D=4");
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
                   "two lists of hosts were given");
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
    assert_refused(try_plan(MPIRUN "--app apps"), "must name all of the programs");
}

TEST(a_parameter_goes_to_the_library_or_stands_for_an_option)
{
    const struct plan *plan = try_plan(MPIRUN "-n 2 -mca btl ^tcp --pmixmca gds hash "
                                              "--mca hwloc_base_binding_policy none --mca plm rsh");
    assert_string_equal(cpus_of(plan), "0-7 0-7");
    assert_string_equal(joined(&last_invocation()->job.rank.variables),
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
    assert_string_equal(joined(&last_invocation()->job.rank.variables),
                        "A=1 B=2 'OMPI_MCA_mca_base_env_list=A=1;B;UNSET;'");

    setenv("OMPI_MCA_mca_base_env_list", "A=1;2,C=3", 1);
    setenv("OMPI_MCA_mca_base_env_list_delimiter", ",", 1);
    assert_non_null(try_plan(MPIRUN "-x C=4"));
    assert_string_equal(joined(&last_invocation()->job.rank.variables), "'A=1;2' C=3 C=4");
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

TEST(the_dashes_of_hosts_choose_between_filling_and_taking_turns)
{
    assert_string_equal(hosts_of(try_plan(MPIRUN "--hosts a,b -n 3")), "a a a");
    assert_string_equal(hosts_of(try_plan(MPIRUN "-hosts a,b -n 3 app --host")), "a b a");
    assert_silent();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(max_slots_are_never_passed),
        cmocka_unit_test(an_allocation_gives_the_hosts_and_host_chooses_among_them),
        cmocka_unit_test(a_bare_modifier_adds_to_another_options_mapping),
        cmocka_unit_test(each_app_counts_the_slots_of_its_own_hosts),
        cmocka_unit_test(a_bad_value_is_named),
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
        cmocka_unit_test(the_dashes_of_hosts_choose_between_filling_and_taking_turns),
    };
    return RUN_TESTS(tests);
}
