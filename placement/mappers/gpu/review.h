/* A last look at the GPUs of a plan, whichever mapper gave them out. */
#ifndef GPU_REVIEW_H
#define GPU_REVIEW_H

#include "placement/model/plan.h"

/* Notes the GPUs that the job has on each host, refuses what the request forbids, and warns of
 * GPUs that are far from their ranks. */
int gpus_review(struct plan *plan, struct warnings *warnings, struct error *error);

#endif
