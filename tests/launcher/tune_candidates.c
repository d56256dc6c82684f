/* The layouts that tune lists, and the figure that it reads. */
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "launcher/tune/candidates.h"
#include "launcher/tune/figure.h"
#include "tests/planning.h"

static struct candidates candidates;
static int job_threads_per_core; /* as in a Slurm allocation */

/* "RANKSxTHREADS" for each candidate; or the error. */
static const char *list(const char *options)
{
    static char *listed;
    static struct error error;
    candidates_clear(&candidates);
    const struct plan *plan = try_plan("tune %s ./app", options);
    if (!plan)
        return last_messages();
    struct invocation invocation = *last_invocation();
    invocation.request.step.job_threads_per_core = job_threads_per_core;
    if (candidates_list(&candidates, &invocation, &(struct lsf_site){0}, plan_cluster(plan),
                        &error) < 0)
        return error.text;
    struct text text;
    FILE *out = text_open(&text);
    for (int i = 0; i < candidates.count; i++)
        fprintf(out, "%s%dx%d", i ? " " : "", candidates.list[i]->ranks,
                candidates.list[i]->threads);
    free(listed);
    return listed = text_close(&text);
}

static const struct candidate *find(int ranks, int threads)
{
    for (int i = 1; i < candidates.count; i++)
        if (candidates.list[i]->ranks == ranks && candidates.list[i]->threads == threads)
            return candidates.list[i];
    fail_msg("no candidate has %d ranks of %d threads", ranks, threads);
    return candidates.list[0];
}

static void assert_layout(const struct candidate *candidate, const char *expected)
{
    char *name = candidate_name(candidate);
    assert_string_equal(name, expected);
    free(name);
}

TEST(the_baseline_comes_first_and_its_equal_is_dropped)
{
    assert_string_equal(list(TWO_BY_FOUR), "8x1 1x8 2x4 4x2 2x2 4x1");
    assert_string_equal(list(TWO_BY_FOUR "-n 2"), "2x4 1x8 4x2 8x1 2x2 4x1");
    assert_string_equal(cpus_of(find(4, 2)->plan), "0-1 2-3 4-5 6-7");
    assert_string_equal(cpus_of(find(4, 1)->plan), "0 4 1 5");
}

TEST(smt_is_tried_on_and_off)
{
    assert_string_equal(list(TWO_BY_FOUR_SMT), "8x2 1x8 1x16 2x4 2x8 4x2 4x4 8x1 16x1 2x2 4x1");
    assert_string_equal(cpus_of(find(2, 4)->plan), "0,2,4,6 8,10,12,14");
    assert_layout(find(2, 8), "-n 2 -c 8 --omp");
}

TEST(an_allocation_of_one_thread_a_core_takes_no_more_ranks_than_cores)
{
    job_threads_per_core = 1;
    const char *listed = list(TWO_BY_FOUR_SMT);
    job_threads_per_core = 0;
    assert_non_null(strstr(listed, " 8x1"));
    assert_null(strstr(listed, "16x1"));
}

TEST(ranks_end_at_the_borders_of_caches_and_half_filled_nodes_use_every_cache)
{
    assert_string_equal(list("--topology 'pack:1 [numa] l3:4 core:3 pu:1'"),
                        "12x1 1x12 2x6 4x3 1x6 6x1");
    list("--topology 'pack:1 [numa] l3:2 core:4 pu:1'");
    assert_string_equal(cpus_of(find(4, 1)->plan), "0-1 2-3 4-5 6-7");
    assert_layout(find(4, 1), "-n 4 --omp -x OMP_NUM_THREADS=1");
}

TEST(uneven_and_prime_numa_nodes_are_divided_too)
{
    assert_string_equal(list("--topology 'pack:2 [numa] core:8 pu:1' -S 1"),
                        "15x1 1x15 2x7 4x3 6x2 2x3 6x1");
}

TEST(gpus_are_shared_by_one_rank_or_a_few_each)
{
    assert_string_equal(list(TOPOLOGY("gpus") "--gpus-per-task=1"), "4x2 8x1");
    assert_string_equal(gpus_of(find(8, 1)->plan), "0 0 1 1 2 2 3 3");
    list(TOPOLOGY("gpus"));
    assert_string_equal(gpus_of(candidates.list[candidates.count - 1]->plan), "0 0 1 1 2 2 3 3");
}

TEST(candidates_stay_on_as_many_hosts_as_the_baseline)
{
    assert_string_equal(list("--hosts n[1-3] --topology 'core:2 pu:1' -N 2 -n 4"), "4x1 2x2 2x1");
    assert_string_equal(hosts_of(find(2, 2)->plan), "n1 n2");
}

TEST(a_list_of_counts_or_a_rank_order_sets_the_ranks)
{
    assert_string_equal(list(TWO_BY_FOUR "--ranks 3,6"), "8x1 3x2 3x1 6x1");
    assert_string_equal(list(TWO_BY_FOUR "-n 4 --rank-order grid:2x2"), "4x2 4x1");
    assert_string_equal(list(TWO_BY_FOUR "-O --ranks 9"), "8x1 9x1");
    assert_non_null(strstr(list(TWO_BY_FOUR "--ranks 2,9"), "--ranks 9: "));
    assert_non_null(strstr(list(TWO_BY_FOUR "--ranks 2,x"), "such as 4,8,16"));
    assert_non_null(strstr(list(TWO_BY_FOUR "--ranks 1-9999999"), "past the limit"));
}

TEST(an_inherited_count_of_threads_is_the_baselines_and_is_overridden_for_the_rest)
{
    setenv("OMP_NUM_THREADS", "16", 1);
    const char *listed = list(TWO_BY_FOUR);
    unsetenv("OMP_NUM_THREADS");
    assert_string_equal(listed, "8x16 1x8 2x4 4x2 8x1 2x2 4x1");
    assert_layout(find(2, 4), "-n 2 -c 4 --omp -x OMP_NUM_THREADS=4");
}

TEST(other_options_are_kept_and_counts_are_filled_in)
{
    list(TWO_BY_FOUR "-n 1 --mem-bind=local -x 'TEAM={threads} of {ranks}' env N={ranks}");
    const struct candidate *candidate = find(2, 4);
    assert_string_equal(memory_of(candidate->plan), "bind:0 bind:1");
    assert_true(words_contain(&candidate->invocation.job.rank.variables, "TEAM=4 of 2"));
    assert_string_equal(plan_app(candidate->plan, 0)->list[1], "N=2");
    assert_string_equal(plan_app(candidates.list[0]->plan, 0)->list[1], "N=1");
    candidates_clear(&candidates);
}

/* The figure, or the error. */
static const char *read_figure(const char *expression, const char *output)
{
    static struct error error;
    regex_t compiled;
    double figure;
    if (figure_compile(&compiled, expression, &error) < 0)
        return error.text;
    FILE *in = fmemopen((char *)output, strlen(output), "r");
    if (figure_find(&compiled, in, &figure, &error) == 0)
        error_set(&error, "%g", figure);
    fclose(in);
    regfree(&compiled);
    return error.text;
}

TEST(the_figure_is_the_group_of_the_last_line_that_matches)
{
    assert_string_equal(read_figure("^t=(.*)$", "t=1\nt= 2.5e3 \r\nend"), "2500");
    assert_string_equal(read_figure("v=([0-9]+)", "v=1\rv=7\r"), "7");
    assert_string_equal(read_figure("([\\d.]+) ns/day", "Performance: 12.75 ns/day"), "12.75");
    assert_string_equal(read_figure("\\[(\\d+)]", "d [41]"), "41");
    assert_non_null(strstr(read_figure("t=(.*)", "none"), "matches nothing"));
    assert_non_null(strstr(read_figure("t=(.*)", "t=1,5"), "\"1,5\", which is not a number"));
    assert_non_null(strstr(read_figure("t=(.*)", "t=nan"), "not a number above 0"));
    assert_non_null(strstr(read_figure("t=(.*)", "t=0"), "not a number above 0"));
    assert_non_null(strstr(read_figure("t=.*", "t=1"), "has no group"));
    assert_non_null(strstr(read_figure("t=(", "t=1"), "is not an extended regular expression"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_baseline_comes_first_and_its_equal_is_dropped),
        cmocka_unit_test(smt_is_tried_on_and_off),
        cmocka_unit_test(an_allocation_of_one_thread_a_core_takes_no_more_ranks_than_cores),
        cmocka_unit_test(ranks_end_at_the_borders_of_caches_and_half_filled_nodes_use_every_cache),
        cmocka_unit_test(uneven_and_prime_numa_nodes_are_divided_too),
        cmocka_unit_test(gpus_are_shared_by_one_rank_or_a_few_each),
        cmocka_unit_test(candidates_stay_on_as_many_hosts_as_the_baseline),
        cmocka_unit_test(a_list_of_counts_or_a_rank_order_sets_the_ranks),
        cmocka_unit_test(
            an_inherited_count_of_threads_is_the_baselines_and_is_overridden_for_the_rest),
        cmocka_unit_test(other_options_are_kept_and_counts_are_filled_in),
        cmocka_unit_test(the_figure_is_the_group_of_the_last_line_that_matches),
    };
    return RUN_TESTS(tests);
}
