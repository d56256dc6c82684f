/* Where mpirun is more lenient than Open MPI 5, where it departs from it, and what it refuses. */
#include "tests/placement/fixture.h"

static void assert_silent(void)
{
    assert_string_equal(last_messages(), "");
}

TEST(more_ranks_than_cores_is_a_warning_and_leaves_them_unbound)
{
    assert_string_equal(cpus_of(MPIRUN(.topology = "core:2 pu:1", .ranks = 3)), "0-1 0-1 0-1");
    assert_mentions("n1 gets 3 ranks, but has 2 cores");
    assert_string_equal(cpus_of(MPIRUN(.topology = "core:2 pu:1", .ranks = 3, .bind_to = "core")),
                        "0 0 1");
    assert_mentions("--oversubscribe");
    assert_non_null(MPIRUN(TWO_BY_FOUR, .ranks = 9, .mapping.oversubscribe = PERMISSION_GIVEN));
    assert_silent();
    assert_refused(MPIRUN(TWO_BY_FOUR, .ranks = 9, .mapping.oversubscribe = PERMISSION_DENIED),
                   "n1 gets 9 ranks");
    assert_refused(MPIRUN(TWO_BY_FOUR, .hosts = "n1:9", .bind_to = "core:no-overload"),
                   "room for 8 of 9");
}

TEST(more_ranks_than_slots_fill_the_slots_and_then_spread_evenly)
{
    const struct plan *plan = MPIRUN(TWO_BY_FOUR, .hosts = "a:3,b:1", .ranks = 7);
    assert_string_equal(hosts_of(plan), "a a a a a b b");
    assert_string_equal(cpus_of(plan), "0 1 2 3 4 0 1");
    assert_mentions("a gets 5 ranks, which is more than its slots");
    assert_string_equal(hosts_of(MPIRUN(TWO_BY_FOUR, .hosts = "a:2,b:2", .ranks = 4,
                                        .mapping.oversubscribe = PERMISSION_GIVEN)),
                        "a a b b");
    assert_string_equal(hosts_of(MPIRUN(TWO_BY_FOUR, .hosts = "a:1,b:1", .map_by = "ppr:2:node")),
                        "a a b b");
    assert_string_equal(hosts_of(MPIRUN(TWO_BY_FOUR, .hosts = "n[1,3]:2,b:1")), "n1 n1 n3 n3 b");
}

TEST(forms_of_older_scripts_are_accepted)
{
    assert_string_equal(cpus_of(MPIRUN(TWO_BY_FOUR, .ranks = 2, .map_by = "core:PE=2")), "0-1 2-3");
    assert_string_equal(cpus_of(MPIRUN(TWO_BY_FOUR, .ranks = 2, .map_by = "socket:PE=2,span")),
                        "0-1 4-5");
    assert_string_equal(
        cpus_of(MPIRUN(TWO_BY_FOUR, .ranks = 2, .map_by = "core", .bind_to = "socket")), "0-3 0-3");
    assert_string_equal(cpus_of(MPIRUN(TWO_BY_FOUR_SMT, .ranks = 3, .bind_to = "hwthread")),
                        "0 1 2");
    assert_string_equal(cpus_of(MPIRUN(TWO_BY_FOUR, .ranks = 4, .map_by = "socket",
                                       .bind_to = "core", .rank_by = "socket")),
                        "0 4 1 5");
    assert_string_equal(cpus_of(MPIRUN(TWO_BY_FOUR, .ranks = 4, .map_by = "socket",
                                       .bind_to = "core", .rank_by = "core")),
                        "0 1 4 5");
    assert_string_equal(
        cpus_of(MPIRUN(TWO_BY_FOUR, .cpu_set = "5,2", .bind_to = "cpu-list:ordered")), "5 2");
    assert_string_equal(
        cpus_of(MPIRUN(TWO_BY_FOUR, .cpu_set = "2-5", .map_by = "socket", .ranks = 2)), "2-3 4-5");
    assert_silent();
}

TEST(counts_are_exact_where_prterun_miscounts)
{
    assert_string_equal(cpus_of(MPIRUN(TWO_BY_FOUR, .ranks = 3, .map_by = "ppr:2:package")),
                        "0-3 0-3 4-7");
    assert_string_equal(cpus_of(MPIRUN(TWO_BY_FOUR, .cpu_set = "1-2")), "1-2 1-2");
}

TEST(a_layout_that_cannot_be_is_refused_with_its_cause)
{
    assert_refused(MPIRUN(TWO_BY_FOUR, .ranks = 3, .map_by = "slot:PE=4"), "room for 2 of 3 ranks");
    assert_string_equal(
        cpus_of(MPIRUN(TWO_BY_FOUR, .ranks = 3, .map_by = "slot:PE=4:oversubscribe")),
        "0-3 4-7 0-3");
    assert_refused(MPIRUN(TWO_BY_FOUR, .map_by = "numa:PE=5"), "5 cores of one numa");
    assert_refused(MPIRUN(TWO_BY_FOUR, .ranks = 5, .map_by = "ppr:2:package"),
                   "make 4 on these hosts, not 5");
    assert_refused(MPIRUN(TWO_BY_FOUR, .map_by = "l3cache"), "has no l3cache");
    assert_refused(MPIRUN(TWO_BY_FOUR, .cpu_set = "8"), "cores are 0-7");
    assert_refused(MPIRUN(TWO_BY_FOUR, .map_by = "slot:PE=2", .bind_to = "none"), "would undo");
    assert_refused(MPIRUN(TWO_BY_FOUR, .hosts = "n0:1", .mapping.avoids_launch_host = true),
                   "every host is excluded");
    assert_refused(MPIRUN(TWO_BY_FOUR, .map_by = "ppr:16777216:core"), "past the limit");
}

TEST(logical_numbers_pass_over_reserved_cores)
{
    write_file("ranks", "rank 0=n1 slot=0\nrank 1=n1 slot=1:0\n");
    assert_string_equal(cpus_of(MPIRUN(TWO_BY_FOUR, .ranks = 2, .spec_list = "0")), "1 2");
    assert_string_equal(
        cpus_of(MPIRUN(TWO_BY_FOUR, .ranks = 2, .map_by = "package", .spec_list = "0")), "1-3 4-7");
    assert_string_equal(cpus_of(MPIRUN(TWO_BY_FOUR, .rank_file = "ranks", .spec_list = "0")),
                        "1 4");
}

TEST(a_rank_file_is_read_as_people_type_it)
{
    write_file("ranks", "\xEF\xBB\xBF# two\r\n\r\n  RANK\t1 = N1  Slot = 1 : 0 - 1 # last\r\n"
                        "rank 0=n1 slot=0:1, 1:3\r\nrank 2=n1");
    assert_string_equal(cpus_of(MPIRUN(TWO_BY_FOUR, .rank_file = "ranks")), "1,7 4-5 0-7");
    assert_silent();
    assert_string_equal(cpus_of(MPIRUN(TWO_BY_FOUR, .rank_file = "ranks", .ranks = 1,
                                       .mapping.oversubscribe = PERMISSION_GIVEN)),
                        "1,7");
    assert_true(request_is_explicit(last_request()));
    assert_string_equal(
        cpus_of(MPIRUN(TWO_BY_FOUR, .rank_file = "ranks", .ranks = 1, .bind_to = "none")), "0-7");
    assert_refused(MPIRUN(TWO_BY_FOUR, .rank_file = "ranks", .ranks = 4), "ranks seats 3");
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
        assert_refused(MPIRUN(TWO_BY_FOUR, .rank_file = "ranks"), cases[i][1]);
    }
    write_file("ranks", "rank 0=n1 slot=0-1\nrank 1=n1 slot=1\n");
    assert_string_equal(cpus_of(MPIRUN(TWO_BY_FOUR, .rank_file = "ranks")), "0-1 1");
    assert_mentions("ranks:2:16: rank 1 shares CPUs");
    assert_refused(MPIRUN(TWO_BY_FOUR, .rank_file = "ranks", .bind_to = ":no-overload"),
                   "shares CPUs");
    assert_refused(MPIRUN(TWO_BY_FOUR, .rank_file = "ranks", .rank_by = "node"),
                   "leave out the other");
}

TEST(a_binding_that_a_list_of_cpus_overrides_is_named)
{
    assert_string_equal(cpus_of(MPIRUN(TWO_BY_FOUR, .cpu_set = "1,2", .bind_to = "core")),
                        "1-2 1-2");
    assert_mentions("--bind-to core has no effect");
    assert_string_equal(
        cpus_of(MPIRUN(TWO_BY_FOUR, .cpu_set = "1,2", .bind_to = "core", .map_by = "core")), "1 2");
    assert_silent();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(more_ranks_than_cores_is_a_warning_and_leaves_them_unbound),
        cmocka_unit_test(more_ranks_than_slots_fill_the_slots_and_then_spread_evenly),
        cmocka_unit_test(forms_of_older_scripts_are_accepted),
        cmocka_unit_test(counts_are_exact_where_prterun_miscounts),
        cmocka_unit_test(a_layout_that_cannot_be_is_refused_with_its_cause),
        cmocka_unit_test(logical_numbers_pass_over_reserved_cores),
        cmocka_unit_test(a_rank_file_is_read_as_people_type_it),
        cmocka_unit_test(a_fault_in_a_rank_file_is_located),
        cmocka_unit_test(a_binding_that_a_list_of_cpus_overrides_is_named),
    };
    return RUN_TESTS(tests);
}
