/* Cutting one node into resource sets, by the rules that jsrun's logs show. */
#ifndef JSRUN_PARTITION_H
#define JSRUN_PARTITION_H

#include "placement/model/request.h"

struct resource_set {
    hwloc_bitmap_t cores; /* indices into the node's */
    hwloc_bitmap_t gpus;
};

struct partition {
    struct resource_set *sets;
    int count;
    int wanted;      /* by -r, -K or ALL_HOSTS; 0 for as many as fit */
    int cores, gpus; /* of each set */
};

/* As many sets as fit, up to the number wanted. */
struct partition partition_node(const struct resource_sets *request, const struct node *node);
void partition_clear(struct partition *partition);

#endif
