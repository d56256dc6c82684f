/* The variables that ranks get, as edits: for the job, for a host and for a place on a host. */
#ifndef LAUNCHER_VARIABLES_H
#define LAUNCHER_VARIABLES_H

#include "launcher/job/options.h"
#include "launcher/rank/edits.h"
#include "placement/model/request.h"

/* The ranks of one host, by local rank. */
struct roster {
    const struct job_options *options;
    const struct plan *plan;
    const int *ranks;
    int count;
    int ordinal; /* of the host, among those with ranks */
};

static inline const struct seat *roster_seat(const struct roster *roster, int local_rank)
{
    return plan_seat(roster->plan, roster->ranks[local_rank]);
}

/* They depend on no rank's number and no host's name, so that like hosts can share them. */
void variables_of_place(const struct roster *roster, int local_rank, struct words *edits);

/* The parts that come from srun's manners. Within a real step, Slurm tells its own identity. */
void slurm_variables_of_job(const struct job_options *options, const struct plan *plan,
                            bool real_step, struct words *edits);
void slurm_variables_of_host(const struct roster *roster, struct words *edits);

#endif
