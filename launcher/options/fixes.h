/* The changes to a command line that might cure a fault, in each dialect. */
#ifndef OPTIONS_FIXES_H
#define OPTIONS_FIXES_H

#include "launcher/options/dialect.h"
#include "placement/audit/faults.h"

struct fix {
    struct words added;  /* options */
    const char *rivals;  /* the names of options that may have to give way to them; or NULL */
    int threads;         /* a new OMP_NUM_THREADS; or 0 */
    bool changes_counts; /* of ranks */
};

struct fix_terms {
    const struct invocation *invocation; /* whose dialect is spoken */
    bool observed;                       /* it has no layout, and only audits another launcher's */
    bool several_hosts;
};

/* The least drastic first, for fixes_free. None has been tried. */
struct fix *fixes_propose(const struct fix_terms *terms, enum fault_kind kind,
                          const struct fault *fault, int *count);
void fixes_free(struct fix *fixes, int count);

/* "-c 4 in place of --cpu-bind", for the caller to free. */
char *fix_spelling(const struct fix *fix, const struct words *left_out);
/* What follows that in a sentence: "gives each thread a CPU". */
const char *fix_effect(enum fault_kind kind);

#endif
