/* The doctor's judges, on answers that no working kernel or library would give. */
#include <stdlib.h>
#include <string.h>

#include "launcher/doctor/judges.h"
#include "tests/planning.h"

/* The ranks are JSON with single quotes. */
static void assert_judged(judge *judge_rank, const char *text, const char *expected)
{
    char *json = alloc_string(text);
    for (char *quote = json; (quote = strchr(quote, '\''));)
        *quote = '"';
    json_t *ranks = json_loads(json, 0, NULL);
    assert_non_null(ranks);
    char *fault = judge_ranks(ranks, judge_rank);
    assert_string_equal(fault ? fault : "", expected);
    free(fault);
    json_decref(ranks);
    free(json);
}

TEST(a_mask_must_be_the_planned_one_and_no_part_of_it)
{
    assert_judged(judge_cpus, "[{'host': 'a', 'cpus': '0-1', 'probe': {'cpus': '0,1'}}]", "");
    assert_judged(judge_cpus, "[{'host': 'a', 'cpus': '0-1', 'probe': {'cpus': '1'}}]",
                  "rank 0 on a: the plan has CPUs 0-1, but the kernel says 1");
    assert_judged(judge_cpus, "[{'host': 'a', 'cpus': '0-1'}]",
                  "rank 0 on a: the plan has CPUs 0-1, but the kernel says nothing");
}

TEST(pages_must_lie_on_the_nodes_of_the_policy)
{
    assert_judged(judge_memory,
                  "[{'host': 'a', 'memory': {'nodes': '0-1'},"
                  "  'probe': {'bound_nodes': '0-1', 'page_nodes': '1'}},"
                  " {'host': 'a', 'memory': {'nodes': '2'},"
                  "  'probe': {'bound_nodes': '2', 'page_nodes': '0,2'}}]",
                  "rank 1 on a: its memory is bound to NUMA nodes 2, but its pages are on 0,2");
}

TEST(a_host_may_have_another_name_but_not_two)
{
    assert_judged(judge_host,
                  "[{'host': 'a', 'probe': {'host': 'x'}}, {'host': 'b', 'probe': {'host': 'y'}},"
                  " {'host': 'b', 'probe': {'host': 'z'}}]",
                  "rank 2 on b: it ran on z, apart from rank 1");
}

TEST(a_reduction_must_count_every_rank)
{
    assert_judged(judge_mpi, "[{'host': 'a', 'probe': {'rank': '0', 'size': '1', 'counted': '0'}}]",
                  "rank 0 on a: MPI_Allreduce counts 0 ranks of 1");
}

TEST(a_rank_that_is_silent_has_proved_nothing)
{
    assert_judged(judge_gpu, "[{'host': 'a'}]", "rank 0 on a: its output did not arrive");
    assert_judged(judge_shim, "[{'host': 'a', 'verdict': 'unchecked'}]",
                  "rank 0 on a: the shim did not report its MPI_Init");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_mask_must_be_the_planned_one_and_no_part_of_it),
        cmocka_unit_test(pages_must_lie_on_the_nodes_of_the_policy),
        cmocka_unit_test(a_host_may_have_another_name_but_not_two),
        cmocka_unit_test(a_reduction_must_count_every_rank),
        cmocka_unit_test(a_rank_that_is_silent_has_proved_nothing),
    };
    return RUN_TESTS(tests);
}
