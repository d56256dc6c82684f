/* Moab says how many processors a job gets on a node, and this chooses which. Numbers are the
 * kernel's. */
#ifndef MOAB_INVENTORY_H
#define MOAB_INVENTORY_H

#include "placement/model/node.h"

/* A node's processors and GPUs. */
struct inventory {
    struct processor {
        int domain;
        hwloc_cpuset_t cpus;
    } * processors;
    hwloc_cpuset_t *gpus; /* the CPUs beside each */
    int processor_count, gpu_count;
};

/* A node writes its inventory as a line, for the caller to free, and Moab's machine reads it back.
 */
char *inventory_encode(const struct node *node, bool threads_are_processors);
struct inventory inventory_decode(const char *line);
void inventory_clear(struct inventory *inventory);

/* What one job, or all of them, have of a node. */
struct usage {
    hwloc_cpuset_t cpus;
    hwloc_cpuset_t lent; /* by suspended jobs, which keep their GPUs */
    hwloc_bitmap_t gpus;
};

struct usage usage_create(void);
void usage_clear(struct usage *usage);

int inventory_free_processors(const struct inventory *inventory, const struct usage *held);
int inventory_free_gpus(const struct inventory *inventory, const struct usage *held);

/* Takes processors beside the GPUs, in as few NUMA nodes as it can, and lent ones last. */
int inventory_choose(const struct inventory *inventory, const struct usage *held, int processors,
                     int gpus, struct usage *chosen, struct error *error);

#endif
