/* The CPUs and GPUs that other launches hold, from the view of one launch. */
#ifndef LAUNCHER_LEDGER_OCCUPANCY_H
#define LAUNCHER_LEDGER_OCCUPANCY_H

#include "launcher/ledger/record.h"

struct occupancy;

/* Borrows all three. */
struct occupancy *occupancy_create(const struct cluster *cluster, const struct record *viewer,
                                   const struct records *others);
void occupancy_destroy(struct occupancy *occupancy);

/* The steps by which a launch gives up having CPUs to itself, best first. Each step also allows the
 * CPUs of the steps before it. */
enum {
    ON_IDLE_CORES,
    ON_IDLE_THREADS, /* of cores that others have a part of */
    ON_SPARE_CORES,
    ON_SPARE_THREADS,
    ON_HELD_CPUS, /* that one other holds; the next step is those that two hold, and so on */
};
struct crowding {
    int cpus;
    int gpus; /* how many conflicting launches it accepts on one GPU */
};

/* The crowding at which every CPU and GPU is open. */
struct crowding occupancy_worst(const struct occupancy *occupancy);
/* False when a step opens no CPU that an earlier one has not. */
bool occupancy_step_matters(const struct occupancy *occupancy, int step);

bool occupancy_touches(const struct occupancy *occupancy, int host);
/* The host's CPUs that are open at a step, for the caller to free. */
hwloc_cpuset_t occupancy_open_cpus(const struct occupancy *occupancy, int host, int step);
/* How much of the host's allotment the allocation's other launches leave, in the unit of
 * holding.allotted. INT_MAX for no limit. */
int occupancy_allotment_left(const struct occupancy *occupancy, int host, int step);
int occupancy_gpu_jobs(const struct occupancy *occupancy, int host, int gpu);
/* The cost is the number of jobs on the GPU, and far more if one of them conflicts. */
struct gpu_use occupancy_gpu_use(const struct occupancy *occupancy, int host, int gpu, int crowd);

/* Whether every seat of a claim is open. */
bool occupancy_admits(const struct occupancy *occupancy, const struct claim *claim,
                      struct crowding crowding);

/* Whether `other` has any CPU or GPU of the cluster. */
bool record_touches(const struct record *other, const struct cluster *cluster);
/* Whether `other` holds seats that the viewer claims and should not share. */
bool record_obstructs(const struct record *other, const struct record *viewer,
                      const struct cluster *cluster);

#endif
