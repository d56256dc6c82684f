/* The job's daemons of NVIDIA's Multi-Process Service. Each has a folder in the job's, named after
 * its first GPU, which is all the state there is: any of the job's processes can stop them. For a
 * daemon that launches share, that is a link to a folder in the refs. */
#ifndef LOCAL_MPS_H
#define LOCAL_MPS_H

#include "base/environment.h"
#include "launcher/job/runtime/entry.h"
#include "placement/model/gpu_request.h"
#include "placement/model/plan.h"

/* The caller fills in the first three, and zeroes the rest. */
struct mps {
    const struct plan *plan;
    const char *scratch; /* the job's folder */
    const struct environment *environment;
    struct entry *entries; /* that count the job among the users of shared daemons */
    int entry_count;
};

/* A daemon that does not start is an error, since its clients would silently run without it. */
int mps_start(struct mps *mps, struct error *error);
void mps_stop(struct mps *mps);
void mps_clear(struct mps *mps);

/* Equal for requests that may share a daemon, and empty for one that may not. For the caller to
 * free. */
char *mps_group(const struct gpu_request *request);

/* Adds the NAME=VALUE strings that lead a rank to its daemon. */
void mps_rank_variables(const struct mps *mps, int rank, struct words *variables);

#endif
