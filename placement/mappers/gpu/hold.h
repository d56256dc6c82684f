/* Which of a node's GPUs a job takes. Sets are for the caller to free. */
#ifndef GPU_HOLD_H
#define GPU_HOLD_H

#include "placement/mappers/gpu/share.h"

/* Those of the right kind that other jobs have left open. taken may be NULL. */
hwloc_bitmap_t gpus_eligible(const struct gpu_need *need, const struct node *node,
                             hwloc_const_bitmap_t taken);
int gpus_count_eligible(const struct gpu_need *need, const struct node *node);

/* The GPUs to hold for `ranks` ranks on the index-th of host_count hosts. */
long long gpus_wanted(const struct gpu_request *request, const struct gpu_need *need,
                      const struct node *node, int ranks, int index, int host_count);

/* The cheapest `count` of them, as near to the ranks as the need allows. NULL when there are not so
 * many. */
hwloc_bitmap_t gpus_hold(const struct gpu_need *need, int count, const struct gpu_takers *takers,
                         hwloc_const_bitmap_t taken);

/* Says what was asked for, and what the host has. Returns -1. */
int gpus_explain_shortage(const struct gpu_need *need, long long count, const struct node *node,
                          const char *host, struct error *error);

#endif
