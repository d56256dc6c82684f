/* What Open MPI 5 does where a mapping is silent. */
#ifndef MPIRUN_POLICY_H
#define MPIRUN_POLICY_H

#include "placement/mappers/mpirun/mapping.h"

struct policy {
    /* With its scheme, levels, numbering and units stated. It borrows from the original. */
    struct mapping rules;
    bool binding_implied; /* by the defaults alone, so an overloaded host drops it */
    bool unbound;
};

/* A mapping for one app alone: the job's, but for what the app says itself. It borrows from both.
 */
struct mapping policy_mapping_of(const struct mapping *job, int app);

/* Fails when the parts of the mapping contradict each other. */
int policy_settle(struct policy *policy, const struct mapping *stated, struct error *error);

/* The one default that has to wait until the ranks are counted. */
enum level policy_binding(const struct policy *policy, int ranks);

/* Whether hosts take ranks in the order of their list. */
static inline bool takes_turns(const struct mapping *rules)
{
    return rules->scheme == SCHEME_ROUNDS || rules->scheme == SCHEME_SEQUENCE;
}

static inline const char *unit_name(const struct mapping *rules)
{
    return rules->thread_units ? "hardware thread" : "core";
}

#endif
