/* NVIDIA's management library, which is opened where it is installed and never required. */
#ifndef HOSTS_NVML_H
#define HOSTS_NVML_H

#include "placement/model/gpus.h"

enum { NVML_MODE_EXCLUSIVE_PROCESS = 3 };

/* Makes NVML's word on the NVIDIA GPUs final: it knows which of them a container or a device cgroup
 * lets this process use, and their MIG instances. Does nothing without NVML. The caller must number
 * the GPUs afterwards. */
void nvml_revise_gpus(struct gpus *gpus, hwloc_topology_t topology);

struct gpu_mode {
    const struct gpu *gpu;
    int mode;
};

/* Sets each GPU's compute mode, and puts in its place the mode that it had; or -1, with an error.
 */
void nvml_swap_compute_modes(struct gpu_mode *modes, int count, struct error *error);

#endif
