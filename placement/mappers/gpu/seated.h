/* GPUs for ranks whose hosts and CPUs are settled already. */
#ifndef GPU_SEATED_H
#define GPU_SEATED_H

#include "placement/model/request.h"

/* Each host holds what the request counts, and its ranks take the nearest of those. */
int gpus_give_to_seated(struct plan *plan, const struct gpu_request *request, struct error *error);

#endif
