/* A rank's seat as its environment describes it, and the kernel calls that take and check it.
 * The launcher uses this between fork and exec, and the shim around MPI_Init. */
#ifndef SHIM_SEAT_H
#define SHIM_SEAT_H

#include <stdbool.h>

#include "shim/observation.h"

/* Public. */
#define SEAT_RANK "RANKSEAT_RANK"
#define SEAT_CPUS "RANKSEAT_CPUS"
#define SEAT_NUMA_NODES "RANKSEAT_NUMA_NODES"

/* Between the launcher and the shim. */
#define SEAT_SPARE_CPUS "RANKSEAT_SPARE_CPUS"         /* of its resource set, and no rank's */
#define SEAT_MEMORY_POLICY "RANKSEAT_MEMORY_POLICY"   /* over SEAT_NUMA_NODES */
#define SEAT_GPU_VISIBILITY "RANKSEAT_GPU_VISIBILITY" /* NAME=LIST, with ";" between vendors */

struct own_seat {
    int rank;
    struct bitmask *cpus, *spare_cpus, *memory;
    int policy; /* MPOL_DEFAULT leaves the process's policy alone */
};

/* False when the process has no seat. */
bool own_seat_load(struct own_seat *seat);
void own_seat_clear(struct own_seat *seat);

/* Binds a process that has one thread, which must then have exactly the seat. */
void own_seat_take(const struct own_seat *seat, struct observation *observation);

/* Moves back whatever has left the seat, and keeps what was narrowed within it. The verdict only
 * ever gets worse, so that several calls add up. */
void own_seat_restore(const struct own_seat *seat, struct observation *observation);

#endif
