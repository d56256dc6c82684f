/* Moab says how many processors a job has on a node. This says which. Numbers are the kernel's. */
#ifndef MOAB_SEATING_H
#define MOAB_SEATING_H

#include "placement/model/node.h"

/* What a node has to give. */
struct stock {
    struct processor {
        int domain;
        hwloc_cpuset_t cpus;
    } * processors;
    hwloc_cpuset_t *gpus; /* the CPUs beside each */
    int processor_count, gpu_count;
};

/* A node writes its stock as a line, for the caller to free, and Moab's machine reads it back. */
char *stock_encode(const struct node *node, bool threads_are_processors);
struct stock stock_decode(const char *line);
void stock_clear(struct stock *stock);

/* What one job, or all of them, have of a node. */
struct usage {
    hwloc_cpuset_t cpus;
    hwloc_cpuset_t lent; /* by suspended jobs, which keep their GPUs */
    hwloc_bitmap_t gpus;
};

struct usage usage_create(void);
void usage_clear(struct usage *usage);

int stock_free_processors(const struct stock *stock, const struct usage *held);
int stock_free_gpus(const struct stock *stock, const struct usage *held);

/* Takes processors beside the GPUs, in as few NUMA nodes as it can, and lent ones last. */
int stock_choose(const struct stock *stock, const struct usage *held, int processors, int gpus,
                 struct usage *chosen, struct error *error);

#endif
