/* The job's daemons of NVIDIA's Multi-Process Service. Each has a folder in the job's, named after
 * its first GPU, which is all the state there is: any of the job's processes can stop them. For a
 * daemon that launches share, that is a link to a folder in the refs. */
#ifndef LEDGER_MPS_H
#define LEDGER_MPS_H

#include "placement/model/gpu_request.h"
#include "placement/model/plan.h"

/* A daemon that does not start is an error, since its clients would silently run without it. */
int mps_start(const struct plan *plan, const char *scratch, struct error *error);
void mps_stop(const struct plan *plan, const char *scratch);

/* Equal for requests that may share a daemon, and empty for one that may not. For the caller to
 * free. */
char *mps_group(const struct gpu_request *request);

/* Leads the calling process to the rank's daemon. */
void mps_export_rank(const struct plan *plan, const char *scratch, int rank);

#endif
