/* How much of a step one node holds. */
#ifndef SLURM_CAPACITY_H
#define SLURM_CAPACITY_H

#include "placement/mappers/slurm/hosts.h"

/* The threads of a core that count as CPUs. */
int step_core_cpus(const struct step *step, const struct core *core);

/* The ranks that fit without sharing CPUs. */
int step_capacity(const struct step *step, const struct node *node);
/* The same within a host's allotment. */
int step_host_capacity(const struct step *step, const struct cluster *cluster, int host);
/* The ranks that a host gets when no count is given. */
int step_default_ranks(const struct step *step, const struct cluster *cluster, int host);

/* Refuses more ranks than one host has CPUs for. */
int step_check_width(const struct step *step, const struct cluster *cluster, int host, int ranks,
                     struct error *error);
/* Refuses loads that the hosts cannot carry, and says what would fit. */
int step_check_fit(const struct step *step, const struct host_loads *loads,
                   const struct cluster *cluster, struct warnings *warnings, struct error *error);

#endif
