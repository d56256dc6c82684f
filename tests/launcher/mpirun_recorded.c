/* Holds the mapper to what the real launchers did: see tests/recorded/README.md. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/sets.h"
#include "base/text.h"
#include "tests/planning.h"

static char *layout_of(const struct plan *plan)
{
    struct text layout;
    FILE *out = text_open(&layout);
    for (int rank = 0; plan && rank < plan_size(plan); rank++)
        fprintf(out, "%s%s:%s", rank ? " " : "", plan_host_name(plan, rank),
                set_brief(plan_seat(plan, rank)->binding->cpus).text);
    fputs(plan ? "" : last_messages(), out);
    return text_close(&layout);
}

static bool agrees(const char *topology, const char *options, const char *recorded,
                   const char *departure)
{
    /* try_plan adds a host unless the line has "--host", if only as the program's argument. */
    bool names_hosts =
        strstr(options, "-hosts ") || strstr(options, "-f ") || strstr(options, "hosts.ranks");
    char *layout = layout_of(
        try_plan("mpirun --topology '%s' %s %s", topology, options, names_hosts ? "--host" : ""));
    bool as_expected = (strcmp(layout, recorded) == 0) == !departure;
    if (!as_expected)
        print_error("%s: %s\n  recorded: %s\n  planned:  %s\n  departure: %s\n", topology, options,
                    recorded, layout, departure ? departure : "none");
    free(layout);
    return as_expected;
}

/* Returns how many of the file's layouts are reproduced. */
static int check_recording(const char *path)
{
    struct source source;
    struct error error;
    assert_int_equal(source_read(&source, path, &error), 0);
    struct words lines = {0};
    words_split(&lines, source.text, '\n');
    int layouts = 0, departures = 0, wrong = 0;
    for (int i = 0; i < lines.count; i++) {
        struct words fields = {0};
        words_split(&fields, lines.list[i], '\t');
        if (fields.count >= 3 && strcmp(fields.list[2], "refused") != 0) {
            layouts++;
            departures += fields.count > 3;
            wrong += !agrees(fields.list[0], fields.list[1], fields.list[2], fields.list[3]);
        }
        words_clear(&fields);
    }
    words_clear(&lines);
    source_clear(&source);
    assert_int_equal(wrong, 0);
    print_message("%s: %d of %d layouts\n", path, layouts - departures, layouts);
    return layouts - departures;
}

TEST(ranks_sit_where_the_kernel_saw_those_of_prterun)
{
    assert_true(check_recording("recorded/launched.tsv") >= 100);
}

TEST(ranks_sit_where_prterun_maps_them_on_other_machines_and_many_hosts)
{
    assert_true(check_recording("recorded/mapped.tsv") >= 500);
}

TEST(random_commands_differ_from_prterun_only_where_that_is_marked)
{
    assert_true(check_recording("recorded/drawn.tsv") >= 300);
}

TEST(hydras_options_deal_ranks_as_hydra_does)
{
    assert_true(check_recording("recorded/hydra.tsv") >= 15);
}

TEST(random_bindings_are_those_of_hydra)
{
    setenv("RANKSEAT_MPIRUN_PERSONALITY", "hydra", 1);
    assert_true(check_recording("recorded/bound.tsv") >= 150);
    assert_true(check_recording("recorded/hydra.tsv") >= 15);
    unsetenv("RANKSEAT_MPIRUN_PERSONALITY");
}

TEST(random_domains_differ_from_intel_mpis_only_where_that_is_marked)
{
    setenv("RANKSEAT_MPIRUN_PERSONALITY", "intel", 1);
    assert_true(check_recording("recorded/intel.tsv") >= 150);
    unsetenv("RANKSEAT_MPIRUN_PERSONALITY");
}

TEST(forms_that_open_mpi_5_refuses_mean_what_they_do_in_4)
{
    assert_true(check_recording("recorded/older.tsv") >= 15);
}

static int link_recordings(void **state)
{
    return planning_start(state) || symlink(TEST_TOPOLOGIES, "topologies") ||
           symlink(TEST_TOPOLOGIES "/../recorded", "recorded");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ranks_sit_where_the_kernel_saw_those_of_prterun),
        cmocka_unit_test(ranks_sit_where_prterun_maps_them_on_other_machines_and_many_hosts),
        cmocka_unit_test(random_commands_differ_from_prterun_only_where_that_is_marked),
        cmocka_unit_test(hydras_options_deal_ranks_as_hydra_does),
        cmocka_unit_test(random_bindings_are_those_of_hydra),
        cmocka_unit_test(random_domains_differ_from_intel_mpis_only_where_that_is_marked),
        cmocka_unit_test(forms_that_open_mpi_5_refuses_mean_what_they_do_in_4),
    };
    return cmocka_run_group_tests(tests, link_recordings, planning_stop);
}
