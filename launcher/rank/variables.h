/* The variables that ranks get: those they inherit, and edits for the job, a host and a seat. */
#ifndef RANK_VARIABLES_H
#define RANK_VARIABLES_H

#include "launcher/rank/edits.h"
#include "launcher/rank/seat_map_writer.h"

/* The launcher's variables, without those of an enclosing launch and with the user's changes. */
struct environment variables_inherit(const struct rank_options *options);
/* Each takes NAME=VALUE. The second finds those that lead to an enclosing launch's server. */
bool variable_is_inherited(const struct rank_options *options, const char *variable);
bool variable_is_outer_launchers(const char *variable);

/* The ranks of one host, by local rank. */
struct host_ranks {
    const struct seat_map_terms *terms;
    const struct plan *plan;
    const int *ranks;
    int count;
    int ordinal; /* of the host, among those with ranks */
};

static inline const struct seat *host_seat(const struct host_ranks *host, int local_rank)
{
    return plan_seat(host->plan, host->ranks[local_rank]);
}

/* They hold no rank's number and no host's name, so that like hosts can share them. */
void variables_of_seat(const struct host_ranks *host, int local_rank, struct words *edits);

/* The least by which a program takes the launch for a Slurm step. */
void slurm_variables_of_bare_step(const struct plan *plan, struct words *edits);

/* The hooks of the personalities. */
void slurm_variables_of_job(const struct seat_map_terms *terms, struct words *edits);
void slurm_variables_of_host(const struct host_ranks *host, struct words *edits);
void slurm_variables_of_rank(const struct host_ranks *host, int local_rank, struct words *edits);
void hydra_variables_of_rank(const struct host_ranks *host, int local_rank, struct words *edits);
void pals_variables_of_host(const struct host_ranks *host, struct words *edits);
void pals_variables_of_rank(const struct host_ranks *host, int local_rank, struct words *edits);
void jsrun_variables_of_rank(const struct host_ranks *host, int local_rank, struct words *edits);

#endif
