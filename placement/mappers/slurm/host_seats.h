/* The CPUs and GPUs of a step's ranks on one host. */
#ifndef SLURM_HOST_SEATS_H
#define SLURM_HOST_SEATS_H

#include "placement/mappers/slurm/hosts.h"

/* Gives a binding to each rank of loads->hosts[index], whose ranks are `ranks`. */
int step_seat_host(struct plan *plan, const struct step *step, const struct host_loads *loads,
                   int index, const int *ranks, struct error *error);

#endif
