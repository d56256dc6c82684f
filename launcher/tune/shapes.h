/* Which ways to divide a node among ranks are worth a run. */
#ifndef TUNE_SHAPES_H
#define TUNE_SHAPES_H

#include "placement/model/node.h"

/* How many threads a rank runs on its even share of the node. */
enum filling { EVERY_THREAD, EVERY_CORE, HALF_THE_CORES };

struct shape {
    int ranks;
    enum filling filling;
    int gpus; /* of a node, to be shared among its ranks; 0 for no request */
};

struct shapes {
    struct shape *list; /* for the caller to free */
    int count;
};

/* Ranks that end at the borders of packages, NUMA nodes and L3 caches, or divide them evenly. */
void shapes_add_for_cpus(struct shapes *shapes, const struct node *node, int hosts);
/* One rank for each of `gpus` GPUs a node, and a few more. */
void shapes_add_for_gpus(struct shapes *shapes, const struct node *node, int hosts, int gpus);
/* Each filling for one count of ranks. */
void shapes_add_for_count(struct shapes *shapes, int ranks, int gpus);

#endif
