/* Carries out a plan on this machine. */
#ifndef LAUNCHER_JOB_H
#define LAUNCHER_JOB_H

#include "launcher/invocation.h"

struct launch {
    const struct invocation *invocation;
    const struct plan *plan;
    const struct machine *machine; /* this one, whatever the plan was made for */
    bool may_use_cgroup;
};

/* Returns the job's exit status, having said what went wrong. Once a process: it changes
 * the environment, the working folder and the affinity, and must be called before any thread. */
int job_run(const struct launch *launch);

/* The MiB that the ranks may use together, or 0 for no limit. */
long long launch_memory_limit(const struct launch *launch);
void launch_raise_descriptor_limit(void);

/* A name that nobody can guess. */
enum { JOB_NAME_SIZE = 48 };
int launch_name_job(char name[JOB_NAME_SIZE], struct error *error);

#endif
