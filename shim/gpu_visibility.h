/* Keeps the variables that hide GPUs from a rank as the plan set them. */
#ifndef SHIM_GPU_VISIBILITY_H
#define SHIM_GPU_VISIBILITY_H

#include "shim/observation.h"

#define GPU_LIST_CUDA "CUDA_VISIBLE_DEVICES"
#define GPU_LIST_ROCR "ROCR_VISIBLE_DEVICES"
#define GPU_LIST_HIP "HIP_VISIBLE_DEVICES"
#define GPU_LIST_LEVEL_ZERO "ZE_AFFINITY_MASK"
#define GPU_LIST_OPENCL "GPU_DEVICE_ORDINAL"
/* All of them, and then NULL. */
extern const char *const gpu_list_variables[];

#define GPU_INTEL_HIERARCHY "ZE_FLAT_DEVICE_HIERARCHY"

/* planned is "NAME=LIST;NAME=LIST". An entry of a list is a GPU's names with "|" between, and the
 * first is the one to write. Intel's list is two, CARDS/TILES, for either hierarchy.
 *
 * A program that has narrowed a list keeps its choice. An entry outside the plan is replaced by one
 * within it, so that a list never grows. */
void gpu_visibility_restore(const char *planned, struct observation *observation);

/* A copy of the list that a GPU runtime in this process would read; NULL for none. */
char *gpu_visibility_in_force(void);

#endif
