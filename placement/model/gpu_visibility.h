/* The variables that show a rank its GPUs and hide the others. */
#ifndef MODEL_GPU_VISIBILITY_H
#define MODEL_GPU_VISIBILITY_H

#include "placement/model/plan.h"

/* A value of NULL means that the variable is removed. */
struct gpu_variable {
    const char *name;
    char *value;
    char *names; /* of a list of devices: the same for the shim, as shim/gpu_visibility.h says */
};

struct gpu_variables {
    struct gpu_variable list[3 * GPU_VENDOR_COUNT];
    int count;
};

/* None when the plan leaves visibility alone. */
struct gpu_variables gpu_variables_of(const struct plan *plan, int rank);
/* The same for a process outside any plan. */
struct gpu_variables gpu_variables_showing(const struct gpus *gpus, hwloc_const_bitmap_t chosen);
void gpu_variables_clear(struct gpu_variables *variables);

/* What the rank's MPS daemon serves: empty when it has none. For the caller to free. */
hwloc_bitmap_t gpus_of_mps_daemon(const struct plan *plan, int rank);

/* The value of a vendor's variable for an MPS daemon, by UUID as NVIDIA advises; for the caller to
 * free. */
char *gpu_device_list(const struct gpus *gpus, hwloc_const_bitmap_t chosen, enum gpu_vendor vendor);

#endif
