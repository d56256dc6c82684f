/* Slurm's --mem-bind, applied to a plan whose CPUs are settled. */
#ifndef MAPPERS_MEMORY_BINDING_H
#define MAPPERS_MEMORY_BINDING_H

#include "placement/mappers/slurm/id_map.h"
#include "placement/model/plan.h"

enum memory_target {
    TARGET_NONE,
    TARGET_LOCAL, /* nearest to the rank's CPUs */
    TARGET_HIGH_BANDWIDTH,
    TARGET_RANK, /* local rank i takes the i-th node */
    TARGET_MAP,
    TARGET_ALL_MAIN,
};

struct memory_binding {
    enum memory_target target;
    enum memory_policy policy;
    struct id_map map;
};

/* A rank that an ERF has bound to memory keeps that binding. */
int memory_binding_apply(struct plan *plan, const struct memory_binding *request,
                         struct error *error);

#endif
