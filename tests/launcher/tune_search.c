/* tune's statistics, on invented runs: 3% noise, a drift of 3%, and one run in twenty that is 20 to
 * 100% slower. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "launcher/tune/search.h"
#include "tests/results.h"

enum { LAYOUTS = 12, SEARCHES = 2000, GOOD = 7 };

static unsigned seed;

static double uniform(void)
{
    return rand_r(&seed) / (RAND_MAX + 1.0);
}

static double normal(void)
{
    double sum = -6;
    for (int i = 0; i < 12; i++)
        sum += uniform();
    return sum;
}

/* The layout GOOD has the gain, and the others are equal. */
static struct conclusion simulate(double gain, int *runs)
{
    struct search *search = search_create(LAYOUTS, rand_r(&seed));
    double drift = 0.03 * normal();
    *runs = 0;
    for (int layout; (layout = search_next(search)) != SEARCH_OVER; ++*runs) {
        drift = 0.96 * drift + 0.28 * 0.03 * normal();
        double cost = (1 + drift) * (1 + 0.03 * normal()) / (layout == GOOD ? 1 + gain : 1);
        search_record(search, uniform() < 0.05 ? cost * (1.2 + 0.8 * uniform()) : cost);
    }
    struct conclusion found = search_conclude(search);
    search_destroy(search);
    return found;
}

TEST(twelve_equal_layouts_give_a_winner_in_under_5_percent_of_searches)
{
    int winners = 0, runs;
    seed = 1;
    for (int i = 0; i < SEARCHES; i++)
        winners += simulate(0, &runs).verdict == SEARCH_FASTER;
    print_message("%d of %d\n", winners, SEARCHES);
    assert_in_range(winners, 0, SEARCHES * 5 / 100 - 1);
}

TEST(a_gain_of_10_percent_is_found_in_85_percent_within_60_runs)
{
    int found = 0, covered = 0, runs;
    seed = 2;
    for (int i = 0; i < SEARCHES; i++) {
        struct conclusion conclusion = simulate(0.1, &runs);
        assert_in_range(runs, 1, search_most_runs(LAYOUTS));
        if (conclusion.verdict == SEARCH_FASTER && conclusion.leader == GOOD) {
            found++;
            covered += conclusion.low <= 0.1 && 0.1 <= conclusion.high;
        }
    }
    print_message("%d of %d in at most %d runs; %d intervals hold the gain\n", found, SEARCHES,
                  search_most_runs(LAYOUTS), covered);
    assert_in_range(search_most_runs(LAYOUTS), 1, 60);
    assert_in_range(found, SEARCHES * 85 / 100, SEARCHES);
    assert_in_range(covered, found * 95 / 100, found);
}

TEST(a_gain_as_large_as_the_one_that_could_have_been_missed_is_mostly_found)
{
    int found = 0, runs;
    seed = 3;
    for (int i = 0; i < SEARCHES; i++)
        found += simulate(simulate(0, &runs).missable, &runs).verdict == SEARCH_FASTER;
    print_message("%d of %d\n", found, SEARCHES);
    assert_in_range(found, SEARCHES * 70 / 100, SEARCHES);
}

/* Without noise. A layout fails on its `fails_at`-th run, if that is above 0. */
static struct conclusion search_exactly(const double *costs, int count, int failing, int fails_at)
{
    struct search *search = search_create(count, 1);
    for (int layout; (layout = search_next(search)) != SEARCH_OVER;) {
        assert_int_equal(search_conclude(search).verdict, SEARCH_INCONCLUSIVE);
        if (layout == failing && --fails_at == 0)
            search_disqualify(search);
        else
            search_record(search, costs[layout]);
    }
    struct conclusion found = search_conclude(search);
    search_destroy(search);
    return found;
}

TEST(a_leader_that_fails_gives_way_to_the_next_at_any_stage)
{
    for (int run = 1; run <= 11; run++) {
        struct conclusion found = search_exactly((double[]){10, 8, 1, 9, INFINITY}, 5, 2, run);
        assert_int_equal(found.verdict, SEARCH_FASTER);
        assert_int_equal(found.leader, 1);
        assert_float_equal(found.gain, 0.25, 1e-6);
    }
}

TEST(a_sure_gain_of_under_2_percent_is_none)
{
    assert_int_equal(search_exactly((double[]){100, 99}, 2, -1, 0).verdict, SEARCH_NO_GAIN);
    assert_int_equal(search_exactly((double[]){100, 97}, 2, -1, 0).verdict, SEARCH_FASTER);
}

TEST(without_another_layout_that_works_there_is_no_gain)
{
    assert_int_equal(search_exactly((double[]){1}, 1, -1, 0).verdict, SEARCH_NO_GAIN);
    assert_int_equal(search_exactly((double[]){2, 1}, 2, 1, 1).leader, BASELINE);
    assert_int_equal(search_exactly((double[]){2, INFINITY}, 2, -1, 0).verdict, SEARCH_NO_GAIN);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(twelve_equal_layouts_give_a_winner_in_under_5_percent_of_searches),
        cmocka_unit_test(a_gain_of_10_percent_is_found_in_85_percent_within_60_runs),
        cmocka_unit_test(a_gain_as_large_as_the_one_that_could_have_been_missed_is_mostly_found),
        cmocka_unit_test(a_leader_that_fails_gives_way_to_the_next_at_any_stage),
        cmocka_unit_test(a_sure_gain_of_under_2_percent_is_none),
        cmocka_unit_test(without_another_layout_that_works_there_is_no_gain),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
