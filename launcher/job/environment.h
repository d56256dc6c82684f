/* The variables that ranks get. Each function changes the calling process's own. */
#ifndef LAUNCHER_ENVIRONMENT_H
#define LAUNCHER_ENVIRONMENT_H

#include "launcher/job/job.h"

/* Takes out what an enclosing launch left, and puts in what the user passes. */
void environment_reset(const struct job_options *options);

void environment_preload(const char *shim);
void environment_export_job(const struct launch *launch, const char *scratch);
void environment_export_rank(const struct launch *launch, int rank);

/* The parts that come from the dialect, in slurm_variables.c. */
void slurm_export_job(const struct launch *launch);
void slurm_export_rank(const struct launch *launch, int rank);

#endif
