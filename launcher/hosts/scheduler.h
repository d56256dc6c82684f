/* The allocation that a batch scheduler describes in this process's environment. */
#ifndef HOSTS_SCHEDULER_H
#define HOSTS_SCHEDULER_H

#include "placement/model/cluster.h"

enum scheduler {
    SCHEDULER_NONE,
    SCHEDULER_SLURM,
    SCHEDULER_LSF,
    SCHEDULER_PBS,
    SCHEDULER_GRID_ENGINE
};

/* Whose allocation this process is in. None inside a rank, which has only its seat to divide. */
enum scheduler hosts_scheduler(void);

/* Whether this is the script or the shell of a Flux allocation, whose hosts no variable tells. */
bool scheduler_is_flux(void);

/* Whether this is a job of "rankseat moab", which looks like one of Torque. */
bool scheduler_is_rankseat(void);

/* By its own name, or by the one that Slurm has for it. */
bool scheduler_is_this_machine(const char *host);

/* Its hosts with their allotments. The launch host is this machine, by the name that the scheduler
 * has for it. Returns NULL and fills error when the description is broken. */
struct cluster *scheduler_hosts(enum scheduler scheduler, const char *own_name,
                                struct warnings *warnings, struct error *error);

#endif
