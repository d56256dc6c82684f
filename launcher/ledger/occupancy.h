/* What other launches have of a cluster, as one launch sees it. */
#ifndef LAUNCHER_LEDGER_OCCUPANCY_H
#define LAUNCHER_LEDGER_OCCUPANCY_H

#include "launcher/ledger/record.h"

struct occupancy;

/* Borrows all three. */
struct occupancy *occupancy_create(const struct cluster *cluster, const struct record *viewer,
                                   const struct records *others);
void occupancy_destroy(struct occupancy *occupancy);

/* How much of others' seats a launch makes do with, from none. Each step adds to those before. */
enum {
    ON_IDLE_CORES,
    ON_IDLE_THREADS, /* of cores that others have a part of */
    ON_SPARE_CORES,
    ON_SPARE_THREADS,
    ON_HELD_CPUS, /* that one other holds; the next step is those that two hold, and so on */
};
struct crowding {
    int cpus;
    int gpus; /* how many others may be on a GPU that it should not be sharing */
};

/* The step past which there is nothing more to open. */
struct crowding occupancy_worst(const struct occupancy *occupancy);
/* False when a step opens no CPU that an earlier one has not. */
bool occupancy_step_matters(const struct occupancy *occupancy, int step);

bool occupancy_touches(const struct occupancy *occupancy, int host);
/* Those of the host's that are open at a step, for the caller to free. */
hwloc_cpuset_t occupancy_open_cpus(const struct occupancy *occupancy, int host, int step);
/* What the allocation's other launches leave, in the unit of a holding; INT_MAX for all. */
int occupancy_allotment_left(const struct occupancy *occupancy, int host, int step);
int occupancy_gpu_jobs(const struct occupancy *occupancy, int host, int gpu);
/* With the count of jobs as its cost, or far more when it should not be shared. */
struct gpu_use occupancy_gpu_use(const struct occupancy *occupancy, int host, int gpu, int crowd);

/* Whether every seat of a claim is open. */
bool occupancy_admits(const struct occupancy *occupancy, const struct claim *claim,
                      struct crowding crowding);

/* Whether `other` has any CPU or GPU of the cluster. */
bool record_touches(const struct record *other, const struct cluster *cluster);
/* Whether `other` has what the viewer's claim should not share. */
bool record_obstructs(const struct record *other, const struct record *viewer,
                      const struct cluster *cluster);

#endif
