/* The cores that a step holds on a node: all of them, or under --exact those that it needs. */
#ifndef SLURM_STEP_CORES_H
#define SLURM_STEP_CORES_H

#include "placement/model/request.h"

/* Indices into the node's cores, for the caller to free. Those near the step's GPUs go first. */
hwloc_bitmap_t step_cores(const struct step *step, const struct node *node, int ranks);

/* Fails if the sockets of the step's GPUs have too few cores for its ranks. */
int step_check_near_cores(const struct step *step, const struct node *node, int ranks,
                          struct error *error);

/* The second level of -m, or else the site's default. */
enum spread step_socket_spread(const struct step *step, const struct node *node);

#endif
