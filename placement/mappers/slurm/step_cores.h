/* The cores that a step holds on one node: all of them or, under --exact, those that it needs. */
#ifndef SLURM_STEP_CORES_H
#define SLURM_STEP_CORES_H

#include "placement/model/request.h"

/* Indices into the node's cores, for the caller to free. */
hwloc_bitmap_t step_cores(const struct step *step, const struct node *node, int ranks);

#endif
