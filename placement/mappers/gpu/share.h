/* Sharing the GPUs that a job holds on a node among its ranks there. */
#ifndef GPU_SHARE_H
#define GPU_SHARE_H

#include "placement/model/gpu_request.h"
#include "placement/model/node.h"

struct gpu_takers {
    const struct node *node;
    int count;
    const hwloc_cpuset_t *cpus; /* of each; NULL when they are not settled, or do not count */
};

struct gpu_sharing {
    enum gpu_bind bind; /* unstated: even loads, each rank as near as can be */
    int count;          /* see enum gpu_bind; when unstated, GPUs a rank or 0 */
    const struct id_map *map;
};

/* Replaces gpus[0] to gpus[takers->count - 1]. */
int gpus_share(const struct gpu_sharing *sharing, hwloc_const_bitmap_t held,
               const struct gpu_takers *takers, hwloc_bitmap_t *gpus, struct error *error);

/* Adds to picked the `count` GPUs of the group that suit the takers best. */
void gpus_pick_nearest(const struct gpu_takers *takers, hwloc_const_bitmap_t group, int count,
                       hwloc_bitmap_t picked);

/* Whether one of the GPUs has one of the CPUs within reach. */
bool gpus_reach(const struct node *node, hwloc_const_bitmap_t gpus, enum gpu_reach reach,
                hwloc_const_cpuset_t cpus);

#endif
