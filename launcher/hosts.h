/* Which hosts a job may use. */
#ifndef LAUNCHER_HOSTS_H
#define LAUNCHER_HOSTS_H

#include "launcher/invocation.h"

enum scheduler { SCHEDULER_NONE, SCHEDULER_SLURM, SCHEDULER_LSF, SCHEDULER_PBS };

/* Whose allocation this process is in. None inside a rank, which has only its seat to divide. */
enum scheduler hosts_scheduler(void);

/* Without their nodes. Returns NULL and fills error when they cannot be told. */
struct cluster *hosts_find(const struct invocation *invocation, const char *own_name,
                           struct warnings *warnings, struct error *error);

#endif
