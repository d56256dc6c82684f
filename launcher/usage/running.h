/* The ranks that run on this host, as "rankseat ps --ranks" shows them. They are known by their
 * environment, which only their own user and root can read. */
#ifndef USAGE_RUNNING_H
#define USAGE_RUNNING_H

#include <sys/types.h>

#include "launcher/usage/usage.h"

struct running_rank {
    pid_t pid;
    hwloc_cpuset_t cpus;
    char *drift; /* the CPUs of a thread that is outside the seat; or NULL */
};

struct running_job {
    pid_t pid;     /* of the launcher, or of the engine's daemon */
    char *program; /* the first rank's, as the kernel names it; it may hold any byte */
    int count;
    /* Both in the order of the ranks. */
    struct running_rank *ranks;
    struct rank_usage *usages;
};

struct running_jobs {
    struct running_job *list;
    int count;
};

/* Takes half a second if there are any. The usages borrow the host's name. */
struct running_jobs running_jobs_measure(const char *host);
void running_jobs_clear(struct running_jobs *jobs);

#endif
