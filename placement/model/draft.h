/* A plan while it is being made: the side of it that the mappers see. */
#ifndef MODEL_DRAFT_H
#define MODEL_DRAFT_H

#include "base/sets.h"
#include "placement/model/plan.h"

struct plan {
    const struct request *request;
    const struct cluster *cluster;
    struct seat *seats;
    int size;
    int *ranks_on_host;
    hwloc_const_bitmap_t *gpus_on_host;
    hwloc_const_bitmap_t *gpus_held; /* by host; see draft_hold_gpus */
    int **picked_gpus;               /* by host; NULL unless the request has by_local_rank */
    int picked_host_count;
    int alternative;
    struct order_effect order_effect;
    long long asked_mib; /* see plan_memory_limit */
    const struct words **apps;
    int app_count;
    struct plan *universe; /* see plan_universe; or NULL */
    struct set_pool sets;
    struct hash_table bindings;
};

/* Makes room for the seats, of which a mapper fills all but the local rank. */
int draft_set_size(struct plan *plan, long long size, struct error *error);

/* Notes the GPUs that the job holds on a host, where its ranks may be given fewer. */
void draft_hold_gpus(struct plan *plan, int host, hwloc_const_bitmap_t gpus);

/* Gives each seat the app that the request's spans name for its rank. */
int draft_assign_apps(struct plan *plan, struct error *error);

/* The plan's own copy of a binding on a node. Without set_cpus the rank is a set by itself;
 * without memory it has the default policy. */
const struct binding *draft_share(struct plan *plan, const struct node *node,
                                  struct binding binding);

#endif
