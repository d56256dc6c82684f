/* Planning around other launches. The mappers know nothing of those: they are given fewer hosts and
 * smaller nodes. A result counts only if the job gets as much as on an idle cluster. */
#ifndef LEDGER_REPLAN_H
#define LEDGER_REPLAN_H

#include "launcher/ledger/record.h"
#include "launcher/ledger/sharing.h"
#include "placement/model/request.h"

/* A launch that wants seats. */
struct requester {
    const struct plan *ideal; /* its plan for an idle cluster */
    struct record self;       /* its lineage and ticket are filled in when first needed */
    hwloc_cpuset_t possible;  /* the only CPUs that it may be moved to; NULL for any */
    enum when_busy when_busy;
    bool overlaps;
    long long waited_ms; /* later alternatives of a GPU request open with time */
    struct words asked;  /* the record names of the launches that it has told to end */
};

enum tolerance { SHARING_NOTHING, SHARING_CPUS, SHARING_ANYTHING };

struct replan {
    const struct plan *plan; /* may be the ideal itself */
    struct claim claim;
    struct warnings warnings; /* of own_plan */
    enum tolerance shares;    /* what it shares with other launches */

    struct plan *own_plan;
    struct cluster *cluster;
    struct request request;
};

/* The plan that shares least. NULL when none is within the tolerance; never with SHARING_ANYTHING.
 */
struct replan *replan_find(const struct requester *requester, const struct records *others,
                           enum tolerance tolerance);
bool replan_exists(const struct requester *requester, const struct records *others,
                   enum tolerance tolerance);
void replan_destroy(struct replan *replan);

/* The waiting time after which the next alternative of the GPU request opens; LLONG_MAX for none.
 */
long long next_alternative_ms(const struct requester *requester);

#endif
