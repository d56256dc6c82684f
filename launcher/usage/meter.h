/* Reads from /proc what a rank and its descendants use. The kernel forgets a thread's wait when the
 * thread ends, so a meter adds up what each sample finds. */
#ifndef USAGE_METER_H
#define USAGE_METER_H

#include <sys/resource.h>

#include "base/environment.h"
#include "base/process.h"
#include "launcher/usage/usage.h"

/* The cgroup's counts of quota periods. */
struct periods {
    long long all, throttled;
};

struct meter {
    int rank, local_rank;
    pid_t pid;
    char *socket; /* for its observations */
    char *drift;  /* the CPUs of a thread that stayed outside the seat; or NULL */

    /* The rest is the meter's own. */
    struct usage usage;
    double start;
    struct mask *reach;        /* the seat and its spare CPUs */
    struct process *processes; /* parents first */
    struct thread *threads;    /* of the last sample, by ID */
    int process_count, thread_count;
    double reaped_seconds;  /* CPU time of the processes that the caller has reaped */
    double threads_seconds; /* CPU time of the threads that samples have found */
    double worst_excess;    /* of busy threads over their CPUs */
    bool has_waits;         /* the kernel accounts for them */
    char *cgroup;           /* the folder with its quota; or NULL */
    struct periods periods; /* at the start */
};

/* Seconds since the boot, from which a process's start time counts too. */
double meter_clock(void);

/* The environment is the rank's, and describes its seat. */
struct meter *meter_create(pid_t pid, double start, const struct environment *environment);
void meter_destroy(struct meter *meter);

void meter_add_process(struct meter *meter, struct process process);
/* Of the processes that it knows. */
void meter_sample(struct meter *meter);
/* For a child of the caller, whose use no other process will show. */
void meter_note_reaped(struct meter *meter, pid_t pid, const struct rusage *used);
struct usage meter_usage(const struct meter *meter);

#endif
