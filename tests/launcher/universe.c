/* The seats of spawned ranks, on a machine with two sockets of four cores. */
#include <stdio.h>

#include "base/sets.h"
#include "placement/model/universe.h"
#include "tests/planning.h"

static char seats[256];

/* Sets `seats` to the CPUs of the launch's ranks, then of each vacant seat. Returns the size. */
static int take_all(const char *command, const char *busy_list)
{
    const struct plan *plan = try_plan("%s " TWO_BY_FOUR "true", command);
    assert_non_null(plan);
    hwloc_cpuset_t busy = set_new();
    hwloc_bitmap_list_sscanf(busy, busy_list);
    struct universe *universe = universe_create(plan, plan_node(plan, 0)->cpus);
    int size = universe_size(universe, busy), used = 0;
    for (int rank = 0; rank < plan_size(plan); rank++)
        used += sprintf(seats + used, "%s ", set_brief(plan_seat(plan, rank)->binding->cpus).text);
    used += sprintf(seats + used, "+");
    for (int seat; (seat = universe_take(universe, busy)) != NO_SEAT;)
        used += sprintf(
            seats + used, " %s",
            set_brief(universe_binding(universe, seat, plan_seat(plan, 0)->binding).cpus).text);
    universe_destroy(universe);
    hwloc_bitmap_free(busy);
    return size;
}

TEST(each_core_that_no_rank_needs_is_a_seat)
{
    assert_int_equal(take_all("run -n 2", ""), 8);
    assert_string_equal(seats, "0-3 4-7 + 1 2 3 5 6 7");
}

TEST(a_spare_seat_is_as_wide_as_a_ranks)
{
    assert_int_equal(take_all("run -n 1 -c 3", ""), 2);
    assert_string_equal(seats, "0-2 + 3-5");
}

TEST(the_cores_of_other_launches_are_no_seats)
{
    assert_int_equal(take_all("mpirun -n 1", "2-5"), 4);
    assert_string_equal(seats, "0 + 1 6 7");
}

TEST(stated_slots_are_the_universe_and_limit_the_seats)
{
    assert_int_equal(take_all("mpirun -n 1 --hosts n1:3", ""), 3);
    assert_string_equal(seats, "0 + 1 2");
    assert_int_equal(take_all("mpirun -n 1 --hosts n1:20", ""), 20);
}

TEST(a_universe_is_laid_out_as_that_many_ranks)
{
    assert_int_equal(take_all("run -n 1 --universe 4 -c 2", ""), 4);
    assert_string_equal(seats, "0-1 + 4-5 2-3 6-7");
    assert_int_equal(take_all("mpirun -n 1 --map-by core --universe 3 --hosts n1:3", ""), 3);
    assert_string_equal(seats, "0 + 1 2");
}

TEST(a_released_seat_is_taken_again)
{
    const struct plan *plan = try_plan("run -n 1 " TWO_BY_FOUR "true");
    struct universe *universe = universe_create(plan, plan_node(plan, 0)->cpus);
    hwloc_cpuset_t none = set_new(), used = set_new();
    int first = universe_take(universe, none);
    universe_take(universe, none);
    universe_release(universe, first);
    assert_int_equal(universe_spare_in_use(universe, used), 1);
    assert_string_equal(set_brief(used).text, "2");
    assert_int_equal(universe_take(universe, none), first);
    universe_destroy(universe);
    hwloc_bitmap_free(none);
    hwloc_bitmap_free(used);
}

TEST(a_universe_that_cannot_be_held_is_refused)
{
    assert_refused(try_plan("run -n 4 --universe 3" TWO_BY_FOUR "true"), "at least");
    assert_refused(try_plan("run -n 1 --universe 9" TWO_BY_FOUR "true"), "--universe 8 would fit");
    assert_refused(try_plan("run -n 1 --universe 9 --hosts n1,n2" TWO_BY_FOUR "true"),
                   "on one host");
    assert_refused(try_plan("jsrun -n 1 --universe 2" TWO_BY_FOUR "true"), "resource sets");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_core_that_no_rank_needs_is_a_seat),
        cmocka_unit_test(a_spare_seat_is_as_wide_as_a_ranks),
        cmocka_unit_test(the_cores_of_other_launches_are_no_seats),
        cmocka_unit_test(stated_slots_are_the_universe_and_limit_the_seats),
        cmocka_unit_test(a_universe_is_laid_out_as_that_many_ranks),
        cmocka_unit_test(a_released_seat_is_taken_again),
        cmocka_unit_test(a_universe_that_cannot_be_held_is_refused),
    };
    return RUN_TESTS(tests);
}
