/* Carries out a plan on this machine. */
#ifndef LOCAL_JOB_H
#define LOCAL_JOB_H

#include "launcher/job/launch.h"

/* Returns the job's exit status, having said what went wrong. Once a process: it changes
 * the environment, the working folder and the affinity, and must be called before any thread. */
int job_run(const struct launch *launch);

#endif
