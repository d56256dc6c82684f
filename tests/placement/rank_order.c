/* --rank-order. Shares of neighbours are counted here from the seats alone. */
#include <stdlib.h>

#include "tests/placement/fixture.h"

#define ONE_SOCKET .topology = "core:4 pu:1"
#define TWO_BY_64 .topology = "pack:2 [numa(memory=1GiB)] core:64 pu:1"

struct parted {
    int pairs, by_host, by_socket;
};

static int socket_of(const struct plan *plan, int rank)
{
    int cpu = hwloc_bitmap_first(plan_seat(plan, rank)->binding->cpus);
    return cpu / plan_node(plan, rank)->packages[0].core_count;
}

static struct parted count_parted(const struct plan *plan, int x, int y, int z)
{
    assert_non_null(plan);
    struct parted parted = {0};
    for (int rank = 0; y > 0 && z > 0 && rank < x * y * z; rank++) {
        int next[] = {rank % z + 1 < z ? rank + 1 : -1, rank / z % y + 1 < y ? rank + z : -1,
                      rank / z / y + 1 < x ? rank + y * z : -1};
        for (int i = 0; i < LENGTH(next); i++) {
            if (next[i] < 0)
                continue;
            parted.pairs++;
            if (plan_seat(plan, rank)->host != plan_seat(plan, next[i])->host)
                parted.by_host++;
            else
                parted.by_socket += socket_of(plan, rank) != socket_of(plan, next[i]);
        }
    }
    return parted;
}

TEST(a_cube_of_24_gets_cells_of_4x4x8_and_half_of_each_for_a_socket)
{
    const struct plan *plan =
        RUN(TWO_BY_64, .hosts = "n[1-108]", .step.ranks = 13824, .rank_order = "grid:24x24x24");
    struct parted parted = count_parted(plan, 24, 24, 24);
    assert_int_equal(parted.pairs, 3 * 23 * 24 * 24);
    assert_int_equal(parted.by_host, (5 + 5 + 2) * 24 * 24);
    assert_int_equal(parted.by_socket, 108 * 4 * 4);
    struct neighbours before = plan_order_effect(plan).before;
    assert_int_equal(before.across_hosts * 1000 / before.pairs, 393);
}

TEST(a_grid_that_no_cell_divides_still_gets_compact_tiles)
{
    /* Separate cubes of 128 points would part 1 / 5.04 of the pairs in an endless grid. */
    struct parted parted = count_parted(
        RUN(TWO_BY_64, .hosts = "n[1-96]", .step.ranks = 12167, .rank_order = "grid:23x23x23"), 23,
        23, 23);
    assert_in_range(parted.by_host * 100 / parted.pairs, 0, 19);
}

TEST(a_fortran_grid_has_its_first_dimension_fastest)
{
    assert_string_equal(
        hosts_of(RUN(TWO_BY_FOUR, .hosts = "n[1-2]", .step.ranks = 8, .rank_order = "grid:2x4")),
        "n1 n1 n2 n2 n1 n1 n2 n2");
    assert_string_equal(hosts_of(RUN(TWO_BY_FOUR, .hosts = "n[1-2]", .step.ranks = 8,
                                     .rank_order = "grid-fortran:4x2")),
                        "n1 n1 n2 n2 n1 n1 n2 n2");
    assert_string_equal(hosts_of(RUN(TWO_BY_FOUR, .hosts = "n[1-2]", .step.ranks = 8,
                                     .rank_order = "grid-fortran:2x4")),
                        "n1 n1 n1 n1 n2 n2 n2 n2");
}

TEST(sockets_get_tiles_on_one_host_whatever_the_order_of_the_seats)
{
    assert_string_equal(cpus_of(RUN(TWO_BY_FOUR, .rank_order = "grid:2x4")), "0 1 4 5 2 3 6 7");
    assert_string_equal(cpus_of(SRUN(TWO_BY_FOUR, .step.ranks = 8, .distribution = "block:cyclic",
                                     .rank_order = "grid:2x4")),
                        "0 1 4 5 2 3 6 7");
}

TEST(any_grid_fills_each_seat_once_and_parts_no_more_neighbours_than_before)
{
    unsigned seed = 1;
    for (int trial = 0; trial < 150; trial++) {
        int x = 1 + rand_r(&seed) % 7, y = 1 + rand_r(&seed) % 7, z = 1 + rand_r(&seed) % 7;
        char *grid = alloc_printf("grid:%dx%dx%d", x, y, z);
        struct fixture fixture = {TWO_BY_FOUR, .hosts = "a[1-9]:5,b[1-9]:7,c[1-40]:8",
                                  .mapper = &step_mapper,
                                  .step = {.ranks = x * y * z, .cpus_per_rank = 1},
                                  .distribution = trial % 3 ? "block,Pack" : "cyclic"};
        struct parted before = count_parted(plan_fixture(fixture), x, y, z);
        fixture.rank_order = grid;
        const struct plan *plan = plan_fixture(fixture);
        struct parted after = count_parted(plan, x, y, z);
        assert_in_range(after.by_host, 0, before.by_host);

        struct order_effect effect = plan_order_effect(plan);
        assert_int_equal(effect.before.pairs, before.pairs);
        assert_int_equal(effect.before.across_hosts, before.by_host);
        assert_int_equal(effect.after.across_hosts, after.by_host);
        assert_int_equal(effect.after.across_sockets, after.by_socket);

        bool taken[64][8] = {{false}};
        int local_ranks[64] = {0};
        for (int rank = 0; rank < plan_size(plan); rank++) {
            const struct seat *seat = plan_seat(plan, rank);
            assert_false(taken[seat->host][hwloc_bitmap_first(seat->binding->cpus)]);
            taken[seat->host][hwloc_bitmap_first(seat->binding->cpus)] = true;
            assert_int_equal(seat->local_rank, local_ranks[seat->host]++);
        }
        free(grid);
    }
}

TEST(a_file_lists_the_ranks_in_the_order_of_the_seats_host_after_host)
{
    write_file("order", "\xEF\xBB\xBF# grid_order\r\n4, 0\t# first\r\n\r\n1-3,\r\n5");
    const char *distributions[] = {"block", "cyclic"};
    for (int i = 0; i < LENGTH(distributions); i++) {
        const struct plan *plan =
            RUN(ONE_SOCKET, .hosts = "n[1-2]", .step = {.ranks = 6, .cpus_per_rank = 1},
                .distribution = distributions[i], .rank_order = "file:order");
        assert_string_equal(hosts_of(plan), "n1 n1 n2 n2 n1 n2");
        assert_string_equal(cpus_of(plan), "1 2 0 1 0 2");
    }
}

TEST(a_seat_keeps_its_memory_gpus_and_resource_set)
{
    write_file("order", "1,0");
    assert_string_equal(memory_of(RUN(TWO_BY_FOUR, .step.ranks = 2, .mem_bind = "rank",
                                      .rank_order = "file:order")),
                        "bind:1 bind:0");
    const struct plan *plan = ERF(
        TOPOLOGY("gpus"), .rank_order = "file:order",
        .erf = "rank: 0: {host: 1; cpu: {0}; gpu: {0}}\nrank: 1: {host: 1; cpu: {4}; gpu: {2}}");
    assert_string_equal(cpus_of(plan), "4 0");
    assert_string_equal(gpus_of(plan), "2 0");
    assert_string_equal(sets_of(plan), "1 0");
}

TEST(of_several_programs_the_one_with_as_many_ranks_is_ordered)
{
    write_file("apps", "0 io\n1-3 model\n");
    write_file("order", "2,0,1");
#define TWO_APPS ONE_SOCKET, .step = {.ranks = 4, .cpus_per_rank = 1}, .multi_prog = "apps"
    const struct plan *plan = RUN(TWO_APPS, .rank_order = "file:order");
    assert_string_equal(apps_of(plan), "0 1 1 1");
    assert_string_equal(cpus_of(plan), "0 2 3 1");
    assert_refused(RUN(TWO_APPS, .rank_order = "grid:2x2"), "but the first program has 1");
}

TEST(a_bad_grid_is_refused_with_its_cause)
{
    assert_refused(RUN(TWO_BY_FOUR, .rank_order = "grid:3x3"),
                   "the grid has 9 ranks, but the job has 8");
    assert_refused(RUN(TWO_BY_FOUR, .rank_order = "grid:2x0"), "with sizes from 1");
    assert_refused(RUN(TWO_BY_FOUR, .rank_order = "grid:2x4x"), "such as 8x8x4");
    assert_refused(RUN(TWO_BY_FOUR, .rank_order = "grid:99999999999x99999999999"),
                   "past the limit");
    assert_refused(RUN(TWO_BY_FOUR, .rank_order = "grid:1x1x1x1x1x1x2x2x2"), "8 dimensions");
    assert_refused(RUN(TWO_BY_FOUR, .rank_order = "2x4"), "expected grid:AxBxC");
}

TEST(a_file_that_is_no_permutation_is_refused_at_the_place)
{
    static const char *const cases[][2] = {
        {"0,1\n2,1", "order:2:3: rank 1 is listed twice"},
        {"0,1,3", "order:1:6: rank 2 is missing"},
        {"1,2,4,3", "order:1:5: there is no rank 4, for the job has 4 ranks"},
        {"0,1,two,3", "order:1:5: expected a rank"},
        {"3-0", "order:1:1: expected a rank, or a rising range"},
        {"0,1.5", "order:1:3: expected a rank"},
        {"0-99999999999", "order:1:1: 0-99999999999 is past the limit"},
        {"# nothing\n", "order:1:1: the file lists no rank"},
    };
    for (int i = 0; i < LENGTH(cases); i++) {
        write_file("order", cases[i][0]);
        assert_refused(RUN(TWO_BY_FOUR, .step.ranks = 4, .rank_order = "file:order"), cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cube_of_24_gets_cells_of_4x4x8_and_half_of_each_for_a_socket),
        cmocka_unit_test(a_grid_that_no_cell_divides_still_gets_compact_tiles),
        cmocka_unit_test(a_fortran_grid_has_its_first_dimension_fastest),
        cmocka_unit_test(sockets_get_tiles_on_one_host_whatever_the_order_of_the_seats),
        cmocka_unit_test(any_grid_fills_each_seat_once_and_parts_no_more_neighbours_than_before),
        cmocka_unit_test(a_file_lists_the_ranks_in_the_order_of_the_seats_host_after_host),
        cmocka_unit_test(a_seat_keeps_its_memory_gpus_and_resource_set),
        cmocka_unit_test(of_several_programs_the_one_with_as_many_ranks_is_ordered),
        cmocka_unit_test(a_bad_grid_is_refused_with_its_cause),
        cmocka_unit_test(a_file_that_is_no_permutation_is_refused_at_the_place),
    };
    return RUN_TESTS(tests);
}
