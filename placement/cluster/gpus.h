/* A machine's compute GPUs, and the variables that hide some of them from a process. */
#ifndef PLACEMENT_GPUS_H
#define PLACEMENT_GPUS_H

#include <hwloc.h>
#include <stdbool.h>

enum gpu_vendor { GPU_NVIDIA, GPU_AMD, GPU_INTEL, GPU_VENDOR_COUNT };

struct gpu {
    enum gpu_vendor vendor;
    char bus_id[16];           /* empty when unknown */
    char device[80];           /* what the vendor's variable calls it: an index or a UUID */
    const char *uuid;          /* NULL when unknown; borrowed from the topology */
    hwloc_const_cpuset_t cpus; /* those next to it; borrowed from the topology */
};

struct gpus {
    struct gpu *list; /* for the caller to free */
    int count;
};

/* In PCI bus order. The topology must have been loaded with its I/O devices. */
struct gpus gpus_find(hwloc_topology_t topology);

/* Keeps those of a vendor's GPUs that an inherited list names, in its order. An index counts among
 * the GPUs that earlier calls have left, as it does in a runtime that is layered on another. */
void gpus_narrow(struct gpus *gpus, hwloc_topology_t topology, enum gpu_vendor vendor,
                 const char *visible);

const char *gpu_vendor_name(enum gpu_vendor vendor);
const char *gpu_vendor_variable(enum gpu_vendor vendor);

/* A value of NULL means that the variable is removed. */
struct gpu_variable {
    const char *name;
    char *value;
    bool lists_devices;
};

struct gpu_variables {
    struct gpu_variable list[3 * GPU_VENDOR_COUNT];
    int count;
};

/* What leaves a process with the chosen GPUs alone. Nothing when chosen is NULL. */
struct gpu_variables gpus_variables(const struct gpus *gpus, hwloc_const_bitmap_t chosen);
void gpu_variables_clear(struct gpu_variables *variables);

#endif
