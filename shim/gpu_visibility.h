/* Keeps the variables that hide GPUs from a rank as the plan set them. */
#ifndef SHIM_GPU_VISIBILITY_H
#define SHIM_GPU_VISIBILITY_H

#include "shim/observation.h"

/* planned is "NAME=LIST;NAME=LIST". A choice among the planned GPUs stands. */
void gpu_visibility_restore(const char *planned, struct observation *observation);

#endif
