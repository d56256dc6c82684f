#include "launcher/tune/tuning.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/complain.h"
#include "base/process.h"
#include "launcher/tune/deadline.h"

/* A run is stopped at this many times the shortest, and some more for the noise of short ones. */
enum { SLOW_FACTOR = 3, SLOW_MARGIN_MS = 2000 };

struct progress {
    struct tuning *tuning;
    struct trials *trials;
    struct search *search;
    int most_runs;
    double shortest; /* in seconds */
};

static void announce(const struct progress *progress)
{
    int count = progress->tuning->candidates.count;
    fprintf(stderr, "rankseat: %d layout%s, at most %d runs\n", count, plural(count),
            progress->most_runs);
}

static void tell_of_run(const struct progress *progress, const struct candidate *candidate,
                        const struct trial *trial)
{
    static const char *const stages[] = {
        [WARMING_UP] = "warm-up", [RACING] = "race", [CONFIRMING] = "pair"};
    int runs = progress->tuning->runs;
    char *name = candidate_name(candidate);
    fprintf(stderr, "rankseat: run %d/%d, %s, %s: ", runs, MAX(runs, progress->most_runs),
            stages[search_stage(progress->search)], name);
    free(name);
    if (trial->end != TRIAL_MEASURED)
        fprintf(stderr, "%s\n", trial->reason.text);
    else if (progress->trials->figure)
        fprintf(stderr, "%g in %.3f s\n", trial->figure, trial->seconds);
    else
        fprintf(stderr, "%.3f s\n", trial->seconds);
}

static void estimate_time(const struct progress *progress, double seconds)
{
    double all = seconds * (progress->most_runs - 1);
    fprintf(stderr, "rankseat: at this pace the rest takes up to %.0f %s%s\n",
            all < 120 ? all + 0.5 : all / 60, all < 120 ? "s" : "minutes",
            all * 1000 > (double)deadline_left_ms() ? ", which is more than --budget leaves" : "");
}

static void record(struct progress *progress, struct candidate *candidate,
                   const struct trial *trial)
{
    const struct tune_options *options = progress->tuning->options;
    if (trial->end == TRIAL_FAILED) {
        candidate->failure = alloc_string(trial->reason.text);
        search_disqualify(progress->search);
        return;
    }
    if (trial->end == TRIAL_TOO_SLOW) {
        candidate->stopped++;
        search_record(progress->search, INFINITY);
        return;
    }
    if (search_stage(progress->search) == WARMING_UP)
        estimate_time(progress, trial->seconds);
    else
        APPEND(candidate->figures, candidate->figure_count, trial->figure);
    /* With a figure of the program's own, a short run need not be a good one. */
    if (!options->figure || search_next(progress->search) == BASELINE)
        progress->shortest = MIN(progress->shortest, trial->seconds);
    search_record(progress->search, options->higher_is_better ? 1 / trial->figure : trial->figure);
}

static int give_up(struct progress *progress, struct candidate *candidate, struct trial *trial)
{
    progress->tuning->failed = true;
    progress->tuning->ended_by = "a failure";
    if (trial->end != TRIAL_IMPOSSIBLE) {
        candidate->failure = alloc_string(trial->reason.text);
        error_prefix(&trial->reason, "there is no baseline to compare with");
        trials_quote_output(progress->trials, &trial->reason);
    }
    complain(stderr, &trial->reason);
    return trial->status;
}

static int run_all(struct progress *progress)
{
    struct tuning *tuning = progress->tuning;
    for (int layout;
         (layout = search_next(progress->search)) != SEARCH_OVER && !deadline_passed();) {
        struct candidate *candidate = tuning->candidates.list[layout];
        long long limit_ms =
            layout == BASELINE
                ? 0
                : (long long)(progress->shortest * 1000) * SLOW_FACTOR + SLOW_MARGIN_MS;
        struct trial trial = trial_run(progress->trials, candidate, limit_ms);
        tuning->runs++;
        tuning->seconds_in_runs += trial.seconds;
        if (trial.end == TRIAL_CUT_SHORT)
            break;
        if (trial.end == TRIAL_IMPOSSIBLE || (layout == BASELINE && trial.end != TRIAL_MEASURED))
            return give_up(progress, candidate, &trial);
        tell_of_run(progress, candidate, &trial);
        record(progress, candidate, &trial);
    }
    tuning->ended_by = deadline_signal() ? "a signal" : "the budget";
    return deadline_signal() ? status_after_signal(deadline_signal()) : 0;
}

int tuning_run(struct tuning *tuning, struct trials *trials)
{
    long long start_ms = monotonic_ms();
    int count = tuning->candidates.count;
    struct progress progress = {tuning, trials, search_create(count, getpid() ^ start_ms),
                                search_most_runs(count), INFINITY};
    deadline_start(tuning->options->budget_ms);
    announce(&progress);
    int status = run_all(&progress);
    tuning->conclusion = search_conclude(progress.search);
    tuning->seconds = (double)(monotonic_ms() - start_ms) / 1000;
    search_destroy(progress.search);
    return status;
}
