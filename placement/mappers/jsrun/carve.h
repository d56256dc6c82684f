/* Cutting one node into resource sets, by the rules that jsrun's logs show. */
#ifndef JSRUN_CARVE_H
#define JSRUN_CARVE_H

#include "placement/model/request.h"

struct carved_set {
    hwloc_bitmap_t cores; /* indices into the node's */
    hwloc_bitmap_t gpus;
};

struct carving {
    struct carved_set *sets;
    int count;
    int wanted;      /* by -r, -K or ALL_HOSTS; 0 for as many as fit */
    int cores, gpus; /* of each set */
};

/* As many sets as fit, up to the number wanted. */
struct carving carve_node(const struct resource_sets *request, const struct node *node);
void carving_clear(struct carving *carving);

#endif
