/* The job's private daemons of NVIDIA's Multi-Process Service. Each has a folder in the job's,
 * named after its first GPU, which is all the state there is: any of the job's processes can stop
 * them. */
#ifndef LAUNCHER_MPS_H
#define LAUNCHER_MPS_H

#include "placement/plan.h"

/* A daemon that does not start is an error, since its clients would silently run without it. */
int mps_start(const struct plan *plan, const char *scratch, struct error *error);
void mps_stop(const struct plan *plan, const char *scratch);

/* Leads the calling process to the rank's daemon. */
void mps_export_rank(const struct plan *plan, const char *scratch, int rank);

#endif
