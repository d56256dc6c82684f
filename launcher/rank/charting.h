/* Draws up the chart of a plan: see shim/chart.h. */
#ifndef LAUNCHER_CHARTING_H
#define LAUNCHER_CHARTING_H

#include "launcher/invocation.h"
#include "shim/chart.h"

/* Where a plan for one host lies within the job of another launcher. */
struct excerpt {
    int job_size;
    const int *ranks; /* in the job, by rank in the plan; -1 when unknown */
    int host_number;
};

struct chart_terms {
    const struct invocation *invocation;
    const struct plan *plan;
    const struct excerpt *excerpt; /* or NULL */
    const struct words *edits;     /* for every rank, before all others */
    const char *folder;            /* where ranks start; NULL for where they are */
    int duties;                    /* of the shim, beside those that the invocation implies */
    bool real_slurm_step;
    bool vouches_for_cpus; /* the topologies claim to be the hosts' own */
};

/* For the caller to free. */
struct chart *chart_draw(const struct chart_terms *terms, struct error *error);

int chart_save(const struct chart *chart, const char *path, struct error *error);
/* Into a file without a name that lasts as long as this process, through exec too. Returns a path
 * that serves its descendants as well, for the caller to free. */
char *chart_keep_open(const struct chart *chart, struct error *error);

#endif
