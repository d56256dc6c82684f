/* For scripts that use the device whose number is their local rank, as PyTorch's do. */
#ifndef GPU_BY_LOCAL_RANK_H
#define GPU_BY_LOCAL_RANK_H

#include "placement/model/plan.h"

/* Picks a different GPU for each rank of a host, from the rank's own: see plan_picked_gpus. Fails
 * where no list of visible devices could put each at its rank's place. */
int gpus_pick_by_local_rank(struct plan *plan, struct error *error);

#endif
