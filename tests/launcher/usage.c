/* The findings and the table, from invented usage. tests/launch/usage.bats samples real ranks. */
#include <stdlib.h>
#include <string.h>

#include "base/sets.h"
#include "base/text.h"
#include "launcher/usage/diagnosis.h"
#include "tests/results.h"

static struct rank_usage *ranks;
static int count;

/* A rank that ran for 100 s, with a core for each CPU. */
static struct usage *add(const char *host, const char *cpus, double cpu_seconds,
                         double wait_seconds)
{
    hwloc_cpuset_t set = set_new();
    hwloc_bitmap_list_sscanf(set, cpus);
    struct usage usage = {100, cpu_seconds, wait_seconds, 500, hwloc_bitmap_weight(set)};
    APPEND(ranks, count, (struct rank_usage){count, host, set, .usage = usage});
    return &ranks[count - 1].usage;
}

static void crowd(struct usage *usage, int threads, int cpus)
{
    usage->crowded_seconds = usage->wait_seconds;
    usage->busy_threads = threads;
    usage->busy_cpus = cpus;
}

/* Of the ranks that were added, which are then forgotten. */
static const char *written_by(void (*write)(const struct rank_usage *, int, FILE *))
{
    static char *written;
    struct text text;
    write(ranks, count, text_open(&text));
    while (count > 0)
        hwloc_bitmap_free((hwloc_cpuset_t)ranks[--count].cpus);
    free(ranks);
    ranks = NULL;
    free(written);
    return written = text_close(&text);
}

static void assert_has(const char *text, const char *part)
{
    if (!strstr(text, part))
        fail_msg("no \"%s\" in:\n%s", part, text);
}

static int count_lines(const char *text)
{
    int lines = 0;
    for (; *text; text++)
        lines += *text == '\n';
    return lines;
}

TEST(healthy_short_and_unmeasured_ranks_have_no_finding)
{
    add("n1", "0-3", 390, 4);
    add("n1", "4-5", 99, 0)->cores = 1; /* one thread on a core of two */
    add("n1", "8-15", 100, 0);
    ranks[count - 1].has_gpus = true;
    for (int i = 0; i < 4; i++)
        add("unbound", "0-3", 98, 1);
    add("short", "0", 1, 3)->seconds = 4;
    add("unknown", "0-7", 10, USAGE_UNKNOWN);
    *add("lost", "0", 0, 0) = (struct usage){0};
    assert_string_equal(written_by(diagnosis_write), "");
}

TEST(a_quota_is_blamed_only_for_a_wait_that_it_can_explain)
{
    struct usage *usage = add("n1", "0-3", 250, 150);
    usage->quota_cpus = 2.5;
    usage->throttled_share = 0.9;
    assert_string_equal(written_by(diagnosis_write),
                        "rankseat: rank 0 on n1 waited for a CPU for 37.5 of 100.0 s: its cgroup "
                        "has a quota of 2.5 CPUs\n"
                        "  try a larger quota, or at most 2 ranks on n1 with OMP_NUM_THREADS=1\n");
    usage = add("n1", "0-3", 250, 150);
    usage->quota_cpus = 8;
    usage->throttled_share = 0.01;
    assert_has(written_by(diagnosis_write), "other processes used CPUs 0-3");
}

TEST(too_many_threads_differ_from_threads_that_are_pinned_together)
{
    crowd(add("n1", "0-1", 200, 600), 8, 2);
    assert_has(written_by(diagnosis_write),
               "for 75.0 of 100.0 s: it ran 8 busy threads on 2 CPUs\n  try OMP_NUM_THREADS=2");
    crowd(add("n1", "0-3", 100, 300), 4, 1);
    assert_has(written_by(diagnosis_write), "its 4 busy threads were pinned to 1 of its 4 CPUs");
}

TEST(seats_are_shared_only_by_busy_ranks_of_one_host_that_outnumber_the_cpus)
{
    add("n1", "0", 55, 45);
    add("n2", "0", 100, 0);
    add("n1", "0", 45, 55);
    assert_has(written_by(diagnosis_write), "rank 2 on n1, the worst of 2, waited for a CPU for "
                                            "55.0 of 100.0 s: it shares CPU 0 with other ranks");
    add("n1", "0", 50, 50);
    add("n2", "0", 50, 50);
    add("n1", "0", 0.1, 0.1);
    add("unbound", "0-1", 50, 50);
    add("unbound", "0-1", 50, 50);
    const char *text = written_by(diagnosis_write);
    assert_has(text, "the worst of 4, waited for a CPU for 50.0 of 100.0 s: other processes");
    assert_int_equal(count_lines(text), 2);
}

TEST(one_busy_thread_leaves_the_rest_of_its_cores_idle)
{
    add("n1", "0-1", 100, 0);
    add("n1", "2-9", 100, 0);
    assert_has(written_by(diagnosis_write),
               "rank 1 on n1, the worst of 2, kept 1.0 of its 8 cores busy, and left 700.0 "
               "core-seconds idle\n  try OMP_NUM_THREADS=8");
}

TEST(only_the_three_longest_losses_are_named)
{
    add("idle", "0-63", 100, 0);
    add("others", "0", 70, 30);
    add("quota", "0", 80, 20)->throttled_share = 1;
    crowd(add("threads", "0", 100, 300), 4, 1);
    add("shared", "0", 50, 50);
    add("shared", "0", 50, 50);
    const char *text = written_by(diagnosis_write);
    assert_int_equal(count_lines(text), 6);
    assert_has(strstr(strstr(text, "on threads"), "on shared"), "on others");
}

TEST(a_small_job_has_a_row_for_each_rank)
{
    add("n1", "0", 98.5, 1);
    add("n1", "1", 98.5, 1);
    add("n2", "0", 7, USAGE_UNKNOWN)->peak_mib = USAGE_UNKNOWN;
    *add("n2", "1", 0, 0) = (struct usage){0};
    assert_string_equal(written_by(usage_write_table),
                        "RANKS  HOST  CORES  SECONDS  CPU SECONDS  WAIT SECONDS  PEAK MIB\n"
                        "0      n1    1      100      98.5         1.0           500\n"
                        "1      n1    1      100      98.5         1.0           500\n"
                        "2      n2    1      100      7.0          ?             ?\n"
                        "3      n2    ?      ?        ?            ?             ?\n");
}

TEST(a_large_job_folds_like_ranks_and_keeps_the_odd_ones_apart)
{
    for (int rank = 0; rank < 100000; rank++) {
        double wait = rank == 77 ? 50 : 1 + rank % 3;
        add(rank < 128 ? "n1" : "n2", "0", 100 - wait, wait)->peak_mib = rank ? 500 : 4000;
    }
    assert_string_equal(
        written_by(usage_write_table),
        "RANKS                  HOST     CORES  SECONDS  CPU SECONDS  WAIT SECONDS  PEAK MIB\n"
        "0                      n1       1      100      99.0         1.0           4000\n"
        "1-76,78-99999 (99998)  several  1      100      97.0-99.0    1.0-3.0       500\n"
        "77                     n1       1      100      50.0         50.0          500\n");
}

TEST(ranks_that_all_differ_still_fit_a_screen)
{
    for (int rank = 0; rank < 1000; rank++)
        add("n1", "0", rank % 97, rank % 89)->peak_mib = rank * rank;
    assert_in_range(count_lines(written_by(usage_write_table)), 2, 17);
}

TEST(usage_survives_its_way_to_the_launcher_and_other_text_is_unknown)
{
    struct usage sent = {100, 98.5, USAGE_UNKNOWN, 500, 4, 0.5, 8, 2, 1.5, 0.25};
    char *text = usage_format(&sent);
    struct usage got = usage_parse(text);
    char *again = usage_format(&got);
    assert_string_equal(again, text);
    assert_true(got.wait_seconds < 0 && got.busy_cpus == 2 && got.throttled_share == 0.25);
    free(text);
    free(again);
    got = usage_parse("[5.0, 1.0]");
    assert_false(usage_is_known(&got));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(healthy_short_and_unmeasured_ranks_have_no_finding),
        cmocka_unit_test(a_quota_is_blamed_only_for_a_wait_that_it_can_explain),
        cmocka_unit_test(too_many_threads_differ_from_threads_that_are_pinned_together),
        cmocka_unit_test(seats_are_shared_only_by_busy_ranks_of_one_host_that_outnumber_the_cpus),
        cmocka_unit_test(one_busy_thread_leaves_the_rest_of_its_cores_idle),
        cmocka_unit_test(only_the_three_longest_losses_are_named),
        cmocka_unit_test(a_small_job_has_a_row_for_each_rank),
        cmocka_unit_test(a_large_job_folds_like_ranks_and_keeps_the_odd_ones_apart),
        cmocka_unit_test(ranks_that_all_differ_still_fit_a_screen),
        cmocka_unit_test(usage_survives_its_way_to_the_launcher_and_other_text_is_unknown),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
