/* One run of a candidate: prepared, timed and checked. */
#ifndef TUNE_TRIAL_H
#define TUNE_TRIAL_H

#include "launcher/job/launch.h"
#include "launcher/job/scratch.h"
#include "launcher/tune/candidates.h"
#include "launcher/tune/figure.h"

/* Runs a plan as "rankseat run" does. Returns the exit status, or -1 with an error. */
typedef int trial_launcher(void *context, const struct plan *plan, struct job_options options,
                           struct job_cutoff *cutoff, struct error *error);

/* What all trials share. The caller fills in the first part, and zeroes the rest. */
struct trials {
    const struct tune_options *options;
    trial_launcher *launch;
    void *context;

    regex_t *figure; /* NULL for the wall time */
    struct scratch scratch;
    char *output, *report;
    off_t input_start; /* -1 when standard input cannot be read again */
};

int trials_open(struct trials *trials, struct warnings *warnings, struct error *error);
void trials_close(struct trials *trials);

enum trial_end {
    TRIAL_MEASURED,
    TRIAL_TOO_SLOW,
    TRIAL_FAILED,    /* the candidate is at fault */
    TRIAL_CUT_SHORT, /* by a signal, the budget or preemption */
    TRIAL_IMPOSSIBLE /* no candidate would do better */
};

struct trial {
    enum trial_end end;
    double figure, seconds;
    int status;          /* to exit with, if the search ends here */
    struct error reason; /* unless it was measured */
};

/* A limit of 0 leaves only the user's. */
struct trial trial_run(struct trials *trials, const struct candidate *candidate,
                       long long limit_ms);
/* Adds the end of the last run's output. */
void trials_quote_output(const struct trials *trials, struct error *error);

#endif
