/* Planning around other launches. The mappers know nothing of them: they are shown fewer hosts and
 * narrower nodes, and a result counts only if it gives the job all that an idle cluster would. */
#ifndef LAUNCHER_LEDGER_DETOUR_H
#define LAUNCHER_LEDGER_DETOUR_H

#include "launcher/ledger/record.h"
#include "placement/model/request.h"

struct wish {
    const struct plan *ideal; /* on the idle cluster */
    const struct record *self;
    long long waited_ms;           /* which may have opened later alternatives */
    hwloc_const_cpuset_t possible; /* the only CPUs that it may be moved to; NULL for any */
};

enum tolerance { SHARING_NOTHING, SHARING_CPUS, SHARING_ANYTHING };

struct detour {
    const struct plan *plan; /* may be the ideal itself */
    struct claim claim;
    struct warnings warnings; /* of any other */
    enum tolerance shares;    /* of what others need */

    struct plan *own_plan;
    struct cluster *cluster;
    struct request request;
};

/* The plan that shares least. NULL when there is none, which SHARING_ANYTHING rules out. */
struct detour *detour_find(const struct wish *wish, const struct records *others,
                           enum tolerance tolerance);
bool detour_exists(const struct wish *wish, const struct records *others, enum tolerance tolerance);
void detour_destroy(struct detour *detour);

/* How long after the start of its wait another alternative opens; LLONG_MAX when none will. */
long long wish_next_change_ms(const struct wish *wish);

#endif
