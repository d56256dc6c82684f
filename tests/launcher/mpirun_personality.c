/* Whose launcher mpirun follows, and what that launcher's options, variables and files say. */
#include <stdlib.h>
#include <sys/stat.h>

#include "tests/planning.h"

#define MPIRUN "mpirun" TWO_BY_FOUR

static void follow(const char *launcher)
{
    clearenv();
    setenv("RANKSEAT_MPIRUN_PERSONALITY", launcher, 1);
}

static enum mpirun_kind kind_of(const char *options)
{
    assert_non_null(try_plan(MPIRUN "%s", options));
    return last_invocation()->mpirun.kind;
}

TEST(an_option_that_one_launcher_alone_has_implies_it)
{
    clearenv();
    assert_int_equal(kind_of("-n 2"), MPIRUN_OPEN_MPI);
    assert_int_equal(kind_of("-n 2 -ppn 2 -genv A 1 -l"), MPIRUN_OPEN_MPI);
    assert_int_equal(kind_of("-n 2 -bind-to core:2"), MPIRUN_HYDRA);
    assert_int_equal(kind_of("-n 2 -bind-to core:2 -x A=1"), MPIRUN_OPEN_MPI);
    assert_int_equal(kind_of("-n 2 -bind-to user:1,2"), MPIRUN_HYDRA);
    assert_int_equal(kind_of("-n 2 -binding domain=socket"), MPIRUN_INTEL);
    assert_int_equal(kind_of("-n 2 --depth 2"), MPIRUN_PALS);
    follow("intel");
    assert_int_equal(kind_of("-n 2 -bind-to user:1,2"), MPIRUN_INTEL);
    follow("lam");
    assert_refused(try_plan(MPIRUN), "RANKSEAT_MPIRUN_PERSONALITY");
}

TEST(hydra_takes_hosts_in_the_order_of_the_lines)
{
    follow("hydra");
    write_file("hosts", "a:1\r\nb:2 # large\r\n\r\na");
    assert_string_equal(hosts_of(try_plan(MPIRUN "-f hosts -n 6 x --host")), "a b b a a b");
    assert_string_equal(hosts_of(try_plan(MPIRUN "--hostfile hosts")), "a b b a");
    assert_string_equal(cpus_of(try_plan(MPIRUN "-f hosts -bind-to core x --host")), "0 0 1 1");
}

TEST(hydras_file_gives_way_to_the_line_and_its_variables_to_the_file)
{
    follow("hydra");
    write_file("defaults", "# two\r\n-n 2 -bind-to socket\r\n");
    setenv("HYDRA_CONFIG_FILE", "defaults", 1);
    setenv("HYDRA_BINDING", "core", 1);
    assert_string_equal(cpus_of(try_plan(MPIRUN "app")), "0-3 4-7");
    assert_string_equal(cpus_of(try_plan(MPIRUN "-bind-to user:5,2 app")), "5 2");
    write_file("defaults", "-n 2 ./other\n");
    assert_refused(try_plan(MPIRUN "app"), "defaults:1:1");
}

TEST(intels_list_of_all_cores_takes_threads_where_cores_are_too_few)
{
    follow("intel");
    setenv("I_MPI_PIN_PROCESSOR_LIST", "allcores", 1);
    assert_string_equal(cpus_of(try_plan("mpirun" TWO_BY_FOUR_SMT "-n 3")), "0 2 4");
    assert_string_equal(cpus_of(try_plan("mpirun" TWO_BY_FOUR_SMT "-n 10")), "0 1 2 3 4 5 6 7 8 9");
    setenv("I_MPI_PIN_DOMAIN", "sockets!", 1);
    assert_refused(try_plan(MPIRUN), "I_MPI_PIN_DOMAIN");
}

TEST(pals_lists_start_anew_on_each_host)
{
    clearenv();
    const struct plan *plan = try_plan(MPIRUN "--hosts a,b -n 4 --ppn 2 --cpu-bind list:1,2:5-6");
    assert_string_equal(hosts_of(plan), "a a b b");
    assert_string_equal(cpus_of(plan), "1-2 5-6 1-2 5-6");
    assert_string_equal(cpus_of(try_plan(MPIRUN "-n 2 -d 3 --cpu-bind depth")), "0-2 3-5");
    assert_string_equal(cpus_of(try_plan("mpirun" TWO_BY_FOUR_SMT "-n 2 -d 2 --cpu-bind core")),
                        "0-3 4-7");
}

TEST(seq_takes_a_line_of_the_host_file_for_each_rank)
{
    clearenv();
    write_file("hosts", "b\na\nb\nc\n");
    assert_string_equal(hosts_of(try_plan(MPIRUN "--hostfile hosts --map-by seq")), "b a b c");
    assert_string_equal(hosts_of(try_plan(MPIRUN "--map-by seq:file=hosts -n 3 x --host")),
                        "b a b");
}

TEST(each_program_may_have_its_own_mapping)
{
    clearenv();
    assert_string_equal(
        cpus_of(try_plan(MPIRUN "-n 1 --map-by slot:PE=3 x : -n 2 --map-by core y")), "0-2 3 4");
    assert_string_equal(cpus_of(try_plan(MPIRUN "-n 1 --map-by core x : -n 2 --map-by package y")),
                        "0 0-3 4-7");
}

TEST(open_mpis_files_count_below_its_variables)
{
    clearenv();
    setenv("HOME", ".", 1);
    mkdir(".openmpi", 0700);
    write_file(".openmpi/mca-params.conf",
               "# mine\r\nbtl = self\r\nhwloc_base_binding_policy = none\r\nplm_rsh_agent=rsh");
    assert_string_equal(cpus_of(try_plan(MPIRUN "-n 2")), "0-7 0-7");
    assert_mentions("plm_rsh_agent (./.openmpi/mca-params.conf:4)");
    setenv("OMPI_MCA_hwloc_base_binding_policy", "socket", 1);
    assert_string_equal(cpus_of(try_plan(MPIRUN "-n 2")), "0-3 4-7");
    assert_string_equal(cpus_of(try_plan(MPIRUN "-n 2 --bind-to core")), "0 1");
    write_file(".openmpi/mca-params.conf", "\nrmaps_base_mapping_policy = nowhere\n");
    assert_refused(try_plan(MPIRUN), "mca-params.conf:2");
}

TEST(a_variable_of_the_chosen_launcher_is_obeyed_or_named)
{
    follow("hydra");
    setenv("HYDRA_DEMUX", "select", 1);
    setenv("OMPI_MCA_hwloc_base_binding_policy", "core", 1);
    assert_string_equal(cpus_of(try_plan(MPIRUN "-n 2")), "0-7 0-7");
    assert_mentions("HYDRA_DEMUX");
}

TEST(gpus_go_to_the_ranks_beside_them)
{
    clearenv();
    assert_string_equal(gpus_of(try_plan("mpirun" TOPOLOGY(
                            "gpus") "-n 4 --map-by package --rank-by span --gpus-per-task 1")),
                        "2 0 3 1");
    assert_string_equal(gpus_of(try_plan("mpirun" TOPOLOGY("gpus") "-n 2 -gpus-per-proc 2")),
                        "0-1 2-3");
    assert_refused(try_plan("mpirun" TOPOLOGY("gpus") "-n 5 --gpus-per-task 1"), "GPUs");
}

TEST(an_error_after_a_lone_colon_points_to_it)
{
    clearenv();
    assert_refused(try_plan(MPIRUN "-n 1 cut -d : --fields 1"), "follows the lone \":\" after -d");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_option_that_one_launcher_alone_has_implies_it),
        cmocka_unit_test(hydra_takes_hosts_in_the_order_of_the_lines),
        cmocka_unit_test(hydras_file_gives_way_to_the_line_and_its_variables_to_the_file),
        cmocka_unit_test(intels_list_of_all_cores_takes_threads_where_cores_are_too_few),
        cmocka_unit_test(pals_lists_start_anew_on_each_host),
        cmocka_unit_test(seq_takes_a_line_of_the_host_file_for_each_rank),
        cmocka_unit_test(each_program_may_have_its_own_mapping),
        cmocka_unit_test(open_mpis_files_count_below_its_variables),
        cmocka_unit_test(a_variable_of_the_chosen_launcher_is_obeyed_or_named),
        cmocka_unit_test(gpus_go_to_the_ranks_beside_them),
        cmocka_unit_test(an_error_after_a_lone_colon_points_to_it),
    };
    return RUN_TESTS(tests);
}
