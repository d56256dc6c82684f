#include "launcher/tune/trial.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/bounds.h"
#include "base/text.h"
#include "launcher/tune/deadline.h"

enum { GRACE_AFTER_BUDGET_MS = 1000, QUOTED_LINES = 8 };

int trials_open(struct trials *trials, struct warnings *warnings, struct error *error)
{
    if (scratch_create(&trials->scratch, error) < 0)
        return -1;
    trials->output = alloc_printf("%s/output", trials->scratch.path);
    trials->report = alloc_printf("%s/report.json", trials->scratch.path);

    struct stat input = {0};
    fstat(STDIN_FILENO, &input);
    trials->input_start = S_ISREG(input.st_mode) ? lseek(STDIN_FILENO, 0, SEEK_CUR) : -1;
    if (S_ISFIFO(input.st_mode))
        error_set(warnings_add(warnings), "the runs get no input, since a pipe can be read only "
                                          "once; to give each the same, use <FILE");
    return 0;
}

void trials_close(struct trials *trials)
{
    scratch_remove(&trials->scratch);
    free(trials->output);
    free(trials->report);
}

static double monotonic_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* As a pattern without fields, for the caller to free. */
static char *escape_fields(const char *path)
{
    struct text pattern;
    FILE *out = text_open(&pattern);
    for (; *path; path++)
        fprintf(out, *path == '%' ? "%%%c" : "%c", *path);
    return text_close(&pattern);
}

static int time_job(struct trials *trials, const struct candidate *candidate, long long limit_ms,
                    struct job_cutoff *cutoff, struct trial *trial)
{
    char *output = escape_fields(trials->output);
    struct job_options options = candidate->invocation.job;
    options.strict = true;
    options.report = (struct report_options){.path = trials->report, .usage = true};
    options.streams.output = options.streams.error = output;
    if (trials->input_start < 0 || lseek(STDIN_FILENO, trials->input_start, SEEK_SET) < 0)
        options.streams.input = "/dev/null";

    if (limit_ms && (!options.time_limit_ms || limit_ms < options.time_limit_ms))
        options.time_limit_ms = limit_ms;
    long long left_ms = deadline_left_ms();
    if (trials->options->budget_ms && (!options.time_limit_ms || left_ms < options.time_limit_ms))
        options.time_limit_ms = MAX(left_ms, 0) + 1;
    if (trials->options->budget_ms)
        options.grace_ms = MIN(options.grace_ms, GRACE_AFTER_BUDGET_MS);

    unlink(trials->report);
    unlink(trials->output);
    double start = monotonic_seconds();
    int status = trials->launch(trials->context, candidate->plan, options, cutoff, &trial->reason);
    trial->figure = trial->seconds = monotonic_seconds() - start;
    free(output);
    return status;
}

/* The first rank that was not where the plan says, or -1. */
static int find_drift(const struct trials *trials)
{
    json_t *report = json_load_file(trials->report, 0, NULL);
    json_t *ranks = json_object_get(report, "ranks");
    int drifter = -1;
    for (int rank = 0; rank < (int)json_array_size(ranks) && drifter < 0; rank++) {
        const char *verdict =
            json_string_value(json_object_get(json_array_get(ranks, rank), "verdict"));
        if (verdict && strcmp(verdict, "drift") == 0)
            drifter = rank;
    }
    json_decref(report);
    return drifter;
}

static int read_figure(const struct trials *trials, struct trial *trial)
{
    FILE *output = fopen(trials->output, "re");
    if (!output)
        return error_set(&trial->reason, "the run's output is gone");
    int status = figure_find(trials->figure, output, &trial->figure, &trial->reason);
    fclose(output);
    return status;
}

static int run_hook(const char *option, const char *command, const struct candidate *candidate,
                    const char *input, struct error *error)
{
    if (!command)
        return 0;
    char *filled = candidate_fill_in(candidate, command);
    int status = deadline_run_shell(filled, input, error);
    free(filled);
    return status > 0 ? error_set(error, "%s exits with status %d", option, status) : status;
}

static enum trial_end attempt(struct trials *trials, const struct candidate *candidate,
                              long long limit_ms, struct trial *trial)
{
    const struct tune_options *options = trials->options;
    struct error *reason = &trial->reason;
    if (run_hook("--prepare", options->prepare, candidate, "/dev/null", reason) < 0 ||
        deadline_passed())
        return TRIAL_IMPOSSIBLE;

    struct job_cutoff cutoff = {0};
    int status = time_job(trials, candidate, limit_ms, &cutoff, trial), drifter;
    deadline_note_signal(cutoff.signal);
    if (status == STATUS_PREEMPTED)
        deadline_note_signal(SIGTERM);
    if (status > 0)
        trial->status = status;
    if (status < 0)
        return TRIAL_FAILED;
    if (cutoff.time_limit) {
        error_set(reason, "stopped after %.3g s", trial->seconds);
        return TRIAL_TOO_SLOW;
    }

    if ((drifter = find_drift(trials)) >= 0)
        error_set(reason, "rank %d drifts from its seat", drifter);
    else if (status != 0)
        error_set(reason, "the run ends with status %d", status);
    else if ((!trials->figure || read_figure(trials, trial) == 0) &&
             run_hook("--check", options->check, candidate, trials->output, reason) == 0)
        return TRIAL_MEASURED;
    return TRIAL_FAILED;
}

struct trial trial_run(struct trials *trials, const struct candidate *candidate, long long limit_ms)
{
    struct trial trial = {.status = EXIT_REFUSED};
    trial.end = attempt(trials, candidate, limit_ms, &trial);
    /* A program may take a signal as a request to finish early, and succeed. */
    if (deadline_signal() || (trial.end != TRIAL_MEASURED && deadline_passed()))
        trial.end = TRIAL_CUT_SHORT;
    return trial;
}

void trials_quote_output(const struct trials *trials, struct error *error)
{
    FILE *output = fopen(trials->output, "re");
    char lines[QUOTED_LINES + 1][160];
    long long count = 0;
    while (output && fgets(lines[count % LENGTH(lines)], sizeof *lines, output))
        count++;
    if (output)
        fclose(output);
    if (count > 0)
        error_add(error, "its output ends with:");
    for (long long i = MAX(count - QUOTED_LINES, 0); i < count; i++) {
        const char *line = lines[i % LENGTH(lines)];
        error_add(error, "| %.*s", (int)strcspn(line, "\r\n"), line);
    }
}
