/* Which rank sits where. Immutable once made. CPU and NUMA numbers are the kernel's. */
#ifndef MODEL_PLAN_H
#define MODEL_PLAN_H

#include "placement/model/cluster.h"
#include "placement/model/rank_order.h"

struct plan;
struct request;

enum memory_policy { POLICY_DEFAULT, POLICY_BIND, POLICY_PREFERRED, POLICY_INTERLEAVE };

/* What a rank is given on its node. Within one plan, equal sets have equal pointers. */
struct binding {
    hwloc_const_cpuset_t cpus;
    hwloc_const_cpuset_t set_cpus; /* its whole resource set */
    hwloc_const_bitmap_t gpus;     /* indices into the machine's; NULL leaves visibility alone */
    hwloc_const_nodeset_t memory;  /* under the default policy, all that it may use */
    enum memory_policy policy;
    bool card_is_near;               /* to its GPU, or on its socket */
    const struct network_card *card; /* the nearest; NULL when the machine lists none */
};

struct seat {
    const struct binding *binding;
    int host; /* in the cluster */
    int local_rank;
    int app;
    int resource_set;
};

/* What one app of several has for itself, on top of the job's. */
struct app_setting {
    char *folder;           /* to start in; NULL for the job's */
    struct words variables; /* NAME=VALUE to set, NAME to remove */
};

void plan_destroy(struct plan *plan);

const struct request *plan_request(const struct plan *plan);
const struct cluster *plan_cluster(const struct plan *plan);
int plan_size(const struct plan *plan);
const struct seat *plan_seat(const struct plan *plan, int rank);
const struct node *plan_node(const struct plan *plan, int rank);
const char *plan_host_name(const struct plan *plan, int rank);
int plan_ranks_on(const struct plan *plan, int host);
/* Host after host, and by local rank on each. For the caller to free. */
int *plan_ranks_by_host(const struct plan *plan);
/* Those of its memory policy; under the default one, those that first touch will fill. A list such
 * as "0-1", for the caller to free. */
char *plan_numa_nodes(const struct plan *plan, int rank);
/* What --nic-bind sets in a rank that has no value of the user's. */
struct card_variables plan_card_variables(const struct plan *plan, int rank);
/* Those of all its ranks there; NULL when visibility is left alone. */
hwloc_const_bitmap_t plan_gpus_on(const struct plan *plan, int host);
/* The same, with those that the job holds there and no rank has. */
hwloc_const_bitmap_t plan_gpus_held(const struct plan *plan, int host);
/* By local rank, the GPU that each rank finds under that number; -1 for the last ranks, if they
 * have none. NULL unless the request has by_local_rank. */
const int *plan_picked_gpus(const struct plan *plan, int host);
/* Which of the GPU request's alternatives fitted, from 0. */
int plan_alternative(const struct plan *plan);
struct order_effect plan_order_effect(const struct plan *plan);
/* The MiB that the ranks of a one-host plan may use together; 0 for no limit. */
long long plan_memory_limit(const struct plan *plan);

/* Under --universe, a plan of all the seats that are held, of which the first are this plan's.
 * Otherwise the plan itself. */
const struct plan *plan_universe(const struct plan *plan);
/* Adds what a rank needs for itself to needed, which holds that of the ranks before it. A rank that
 * is bound widely by default alone needs only its first free cores. */
void plan_add_needed_cpus(const struct plan *plan, int rank, hwloc_cpuset_t needed);

int plan_app_count(const struct plan *plan);
/* Empty when a dry run was given no program. */
const struct words *plan_app(const struct plan *plan, int app);
const struct app_setting *plan_app_setting(const struct plan *plan, int app);

const char *memory_policy_name(enum memory_policy policy);

#endif
