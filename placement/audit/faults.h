/* What is wrong with a layout: at most one fault of each kind, with its fix. */
#ifndef AUDIT_FAULTS_H
#define AUDIT_FAULTS_H

#include <jansson.h>
#include <stdio.h>

#include "base/error.h"

enum fault_kind {
    FAULT_SHARED_CORE,
    FAULT_IDLE_CORES,
    FAULT_ACROSS_NUMA,
    FAULT_FAR_GPU,
    FAULT_THREADS,
    FAULT_IDLE_GPUS,
    FAULT_UNEVEN_GPUS,
    FAULT_ACROSS_CACHES,
    FAULT_CPU_QUOTA,
    FAULT_KINDS
};

/* The host that has a fault, in the numbers that a fix is made of. 0 where one does not apply. */
struct fault_figures {
    int ranks, cores, cpus, host_gpus;
    int rank_width;      /* the CPUs that each rank is meant to have */
    int threads;         /* of the rank that has most */
    int fitting_threads; /* the most that every rank has CPUs for */
    int seat_cores;      /* of the widest seat */
    int cache_cores;     /* of the largest L3 cache */
    int quota;           /* in whole CPUs */
    int gpus, used_gpus; /* of the job */
    int far_ranks;       /* with no GPU on their NUMA nodes, avoidably or not */
};

/* Where nothing is wrong it has no fact, and the figures of any host. */
struct fault {
    char *fact;
    char *fix;     /* in plain words, until the launcher has found options for it */
    char *gpu_map; /* the nearest even binding, as --gpu-bind takes it; or NULL */
    bool serious;  /* it wastes GPUs or overloads CPUs */
    bool meant;    /* the user has asked for it, or the mapper has warned of it */
    struct fault_figures figures;
};

/* Starts zeroed. */
struct faults {
    struct fault of_kind[FAULT_KINDS];
};

static inline bool fault_warns(const struct fault *fault)
{
    return fault->serious && !fault->meant;
}

void fault_clear(struct fault *fault);
void faults_clear(struct faults *faults);

/* The kinds that are present, a bit for each. */
unsigned faults_kinds(const struct faults *faults, bool serious_only);

void faults_warn(const struct faults *faults, struct warnings *warnings);
/* Prints the serious faults that are no warnings, and the lesser ones that are not meant. */
void faults_write_notes(const struct faults *faults, FILE *out);
/* A new list of "kind", "fact" and "fix". */
json_t *faults_json(const struct faults *faults);

#endif
