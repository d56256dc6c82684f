/* A rank's seat as its environment describes it, and the kernel calls that take and check it.
 * The launcher uses this between fork and exec, and the shim around MPI_Init. */
#ifndef SHIM_SEAT_H
#define SHIM_SEAT_H

#include <stdbool.h>

#include "shim/observation.h"

/* Public. */
#define SEAT_RANK "RANKSEAT_RANK"
#define SEAT_LOCAL_RANK "RANKSEAT_LOCAL_RANK"
#define SEAT_CPUS "RANKSEAT_CPUS"
#define SEAT_NUMA_NODES "RANKSEAT_NUMA_NODES"

/* Between the launcher and the shim. */
#define SEAT_SPARE_CPUS "RANKSEAT_SPARE_CPUS"         /* of its resource set, and no rank's */
#define SEAT_MEMORY_POLICY "RANKSEAT_MEMORY_POLICY"   /* over SEAT_NUMA_NODES */
#define SEAT_GPU_VISIBILITY "RANKSEAT_GPU_VISIBILITY" /* NAME=LIST, with ";" between vendors */
#define SEAT_SHIM_FLAGS "RANKSEAT_DUTIES"             /* the sum of some of these: */

enum shim_flag {
    SHIM_FULL_REPORT = 1,    /* also make the slow measurements that only a report needs */
    SHIM_REPORT_STAGES = 2,  /* report the start of MPI_Init, and MPI_Abort */
    SHIM_EXIT_ON_DRIFT = 4,  /* exit on drift, since no launcher of ours will end the job */
    SHIM_AUDIT = 8,          /* there is no seat: look, and move nothing */
    SHIM_WAIT_ON_ABORT = 16, /* leave it to the launcher to end a job that aborts */
    SHIM_TUNE = 32,          /* spare the MPI library its probing */
    SHIM_VERBOSE = 64,       /* rank 0 prints the settings for that */
    SHIM_LOCAL_JOB = 128,    /* no engine is involved */
    SHIM_SAMPLED = 256,      /* not for the shim: the rank's parent samples what it uses */
};

struct own_seat {
    int rank, local_rank;
    struct mask *cpus, *spare_cpus, *memory;
    int policy; /* MPOL_DEFAULT leaves the process's policy alone */
};

/* From the values of its variables. */
void own_seat_parse(struct own_seat *seat, const char *cpus, const char *nodes, const char *policy);
/* False when the process has no seat. */
bool own_seat_load(struct own_seat *seat);
void own_seat_clear(struct own_seat *seat);
bool shim_has_flag(enum shim_flag flag);

/* What the kernel answered. Each refusal is 0, an errno, or -1 when it reports another binding. */
struct seat_attempt {
    struct mask *cpus, *nodes; /* the caller's */
    int cpu_refusal, memory_refusal, policy;
};

/* Binds a process that has one thread, which must then have exactly the seat. Async-signal-safe. */
void own_seat_take(const struct own_seat *seat, struct seat_attempt *attempt);
void own_seat_describe(const struct seat_attempt *attempt, struct observation *observation);

/* Moves back whatever has left the seat, and keeps what was narrowed within it. The verdict only
 * ever gets worse, so that several calls add up. */
void own_seat_restore(const struct own_seat *seat, struct observation *observation);

/* Moves nothing, and counts the threads that have left. seat may be NULL. */
void own_seat_inspect(const struct own_seat *seat, struct observation *observation);

#endif
