/* What the kernel's drivers say of AMD's and Intel's GPUs. A container or a device cgroup shows
 * every PCI device, but the runtimes count only those whose render nodes they can open. */
#ifndef HOSTS_DRM_H
#define HOSTS_DRM_H

#include "placement/model/gpus.h"

/* Drops the hidden ones, and gives AMD's the indices, partitions and links that ROCr sees. root is
 * put before /sys and /dev. The caller must number the GPUs afterwards. */
void drm_revise_gpus(struct gpus *gpus, hwloc_topology_t topology, const char *root);

#endif
