/* rankseat tune: run's options, sorted into those that it varies and those that it keeps. */
#include <stdlib.h>
#include <string.h>

#include "base/bounds.h"
#include "base/numbers.h"
#include "launcher/options/shared.h"

enum { MOST_RANK_COUNTS = 64 };

static int take_rank_counts(const struct use *use)
{
    struct tune_options *tune = &use->invocation->tune;
    for (const char *at = use->value;; at++) {
        long long first, last;
        if (!number_scan_range(&at, &first, &last) || first < 1 || (*at && *at != ','))
            return error_set(use->error,
                             "expected counts from 1, such as 4,8,16 or 2-4, not \"%s\"",
                             use->value);
        if (last > MAX_RANKS || tune->rank_count + last - first >= MOST_RANK_COUNTS)
            return error_set(use->error, "%s is past the limit of %d counts, each up to %d",
                             use->value, MOST_RANK_COUNTS, MAX_RANKS);
        for (int ranks = (int)first; ranks <= last; ranks++)
            APPEND(tune->ranks, tune->rank_count, ranks);
        if (!*at)
            return 0;
    }
}

/* clang-format off */
static const struct option_row own_options[] = {
    {0, "ranks", "LIST", "the counts of ranks to try, such as 4,8,16; by default those that suit the machine",
     take_rank_counts},
    {0, "figure", "REGEX", "judge runs by a number in their output, not by their time: the number is what the group of REGEX matches, in the last matching line", take_text, FIELD(tune.figure)},
    {0, "higher-is-better", NULL, "the figure is a rate, such as ns/day", take_flag, FIELD(tune.higher_is_better)},
    {0, "check", "COMMAND", "a shell command that reads each run's output; a layout is out if it fails",
     take_text, FIELD(tune.check)},
    {0, "prepare", "COMMAND", "a shell command to run before each run, such as one that removes checkpoints",
     take_text, FIELD(tune.prepare)},
    {0, "budget", "SECONDS", "end the search after this time", take_seconds, FIELD(tune.budget_ms)},
    {0},
};
/* clang-format on */

static bool is_among(const char *name, const char *const *names)
{
    while (*names && strcmp(*names, name) != 0)
        names++;
    return *names != NULL;
}

static bool is_for_tune(const struct option_row *row)
{
    static const char *const outputs[] = {"dry-run", "format", "erf_output", NULL};
    for (const struct option_row *own = own_options; own->name; own++)
        if (row == own)
            return true;
    return is_among(row->name, outputs);
}

/* Each candidate says these in its own way. */
static bool is_varied(const struct option_row *row, const char *value)
{
    /* clang-format off */
    static const char *const varied[] = {
        "ntasks", "nodes", "cpus-per-task", "ntasks-per-node", "ntasks-per-socket", "ntasks-per-core",
        "distribution", "overcommit", "exact", "threads-per-core", "hint", "extra-node-info", "cpu-bind",
        "gpus-per-task", "gpus-per-node", "gpus", "gres", "ntasks-per-gpu", "gpu-bind", "erf", "omp", NULL};
    /* clang-format on */
    static const char threads[] = "OMP_NUM_THREADS";
    if (strcmp(row->name, "env") == 0)
        return strcspn(value, "=") == strlen(threads) &&
               strncmp(value, threads, strlen(threads)) == 0;
    return is_among(row->name, varied);
}

static void sort_option(struct invocation *invocation, const struct option_row *row,
                        const char *value)
{
    if (is_for_tune(row))
        return;
    struct words *words =
        is_varied(row, value) ? &invocation->tune.layout : &invocation->tune.common;
    if (row->letter)
        words_add(words, alloc_printf("-%c", row->letter));
    else
        words_add(words, alloc_printf(value ? "--%s=%s" : "--%s", row->name, value));
    if (row->letter && value)
        words_add(words, alloc_string(value));
}

static int finish(struct parse *parse, char **words)
{
    const struct invocation *invocation = parse->invocation;
    for (char **word = words; *word; word++)
        if (strcmp(*word, ":") == 0)
            return error_set(parse->error,
                             "tune varies the ranks of one program; leave out the \":\"");
    if (!*words && !invocation->dry_run)
        return error_set(parse->error,
                         "expected a program to time; --dry-run lists the layouts without one");
    if (invocation->tune.higher_is_better && !invocation->tune.figure)
        return error_set(
            parse->error,
            "--higher-is-better needs --figure, since the wall time is better when lower");
    if (parse_given(parse, "budget") && invocation->tune.budget_ms == 0)
        return error_set(parse->error,
                         "--budget: 0 seconds leave time for no run; leave it out for no limit");
    if (invocation->dry_run && (invocation->erf_output || invocation->format == FORMAT_ERF ||
                                invocation->format == FORMAT_SVG))
        return error_set(parse->error, "a dry run has no runs to plot and no winner to write as an "
                                       "ERF; it prints a table or json");
    if (report_is_wanted(&invocation->job.report))
        error_set(warnings_add(parse->warnings), "tune checks each run's report itself, and shows "
                                                 "none; the line to paste keeps the option");
    return parse_finish_one_app(parse, words, invocation->request.step.ranks);
}

const struct dialect tune_dialect = {
    .name = "tune",
    .usage = "[OPTIONS] PROGRAM [ARGS]",
    .tables = {own_options, RUN_TABLES},
    .note_option = sort_option,
    .finish = finish,
};
