/* The layouts that tune compares. Each is a command line of "rankseat run", parsed and planned as
 * that would be, so that the line which tune prints is the one that it timed. */
#ifndef TUNE_CANDIDATES_H
#define TUNE_CANDIDATES_H

#include "launcher/options/invocation.h"

struct candidate {
    int ranks, threads;
    struct words layout; /* the options that set it apart */

    /* "run", the layout, the options that all have and the program, with the counts filled in. */
    struct words line;
    int option_count;
    struct invocation invocation;
    struct plan *plan;
    struct warnings warnings; /* of the plan */

    /* What its runs gave. */
    double *figures;
    int figure_count;
    int stopped;   /* runs that took too long */
    char *failure; /* why it is out; or NULL */
};

struct candidates {
    struct candidate **list; /* the baseline first; no two have the same plan and threads */
    int count;
};

/* The candidates borrow the cluster. */
int candidates_list(struct candidates *candidates, const struct invocation *invocation,
                    const struct lsf_site *site, const struct cluster *cluster,
                    struct error *error);
void candidates_clear(struct candidates *candidates);

/* With the counts in place of {ranks} and {threads}. For the caller to free. */
char *candidate_fill_in(const struct candidate *candidate, const char *text);
/* Its layout as one line, for the caller to free. */
char *candidate_name(const struct candidate *candidate);

#endif
