/* A whole search: runs the candidates that it asks for, and tells of its progress. */
#ifndef TUNE_TUNING_H
#define TUNE_TUNING_H

#include "launcher/tune/search.h"
#include "launcher/tune/trial.h"

struct tuning {
    const struct tune_options *options;
    struct candidates candidates;

    /* What came of it. Without runs, it was a dry run. */
    int runs;
    double seconds, seconds_in_runs;
    struct conclusion conclusion;
    bool failed;          /* the baseline did, or --prepare */
    const char *ended_by; /* what left it inconclusive */
};

/* Returns the exit status. It has printed the reason for one that is not 0 or a signal's. */
int tuning_run(struct tuning *tuning, struct trials *trials);

/* The leader if it was confirmed, and else the baseline. */
static inline const struct candidate *tuning_best(const struct tuning *tuning)
{
    const struct conclusion *found = &tuning->conclusion;
    return tuning->candidates.list[found->verdict == SEARCH_FASTER ? found->leader : BASELINE];
}

#endif
