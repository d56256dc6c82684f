/* What a step's GPU request means for its counts of hosts, ranks and GPUs. */
#ifndef SLURM_GPU_COUNTS_H
#define SLURM_GPU_COUNTS_H

#include "placement/mappers/slurm/hosts.h"

const struct gpu_term *step_term_of(const struct step *step, int rank);

/* The ranks that a node's GPUs suffice for; MAX_RANKS when they set no bound. */
int step_gpu_capacity(const struct step *step, const struct node *node);

/* Whether a host can take one rank of a term. If not, error says why. */
bool step_host_suits(const struct step *step, const struct gpu_term *term,
                     const struct cluster *cluster, int host, struct error *error);

/* For a compound request: each term in turn fills the hosts, in their order, as far as they suit
 * it. */
int host_loads_by_terms(struct host_loads *loads, const struct step *step,
                        const struct cluster *cluster, const int *hosts, int host_count,
                        struct error *error);

#endif
