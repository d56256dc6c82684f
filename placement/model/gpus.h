/* A machine's compute GPUs. */
#ifndef MODEL_GPUS_H
#define MODEL_GPUS_H

#include <hwloc.h>

#include "base/error.h"

enum gpu_vendor { GPU_NVIDIA, GPU_AMD, GPU_INTEL, GPU_VENDOR_COUNT };

/* What the numbers in a mask of Intel's count. */
enum intel_hierarchy { HIERARCHY_UNSTATED, HIERARCHY_CARDS, HIERARCHY_TILES };

/* How far CPUs are from a GPU or a network card. Its own locality may be smaller than a NUMA node.
 */
enum gpu_reach { REACH_NEXT_TO, REACH_NUMA_NODE, REACH_SOCKET, REACH_ANYWHERE, REACH_COUNT };

/* The PCI buses below one bridge, as bus_number gives them. */
struct bus_range {
    long long first, last;
};

static inline long long bus_number(unsigned domain, unsigned bus)
{
    return (long long)domain << 8 | bus;
}

enum { MAX_BRIDGES = 8, MAX_TILES = 4 };

/* An empty text or a zero means unknown. */
struct gpu {
    enum gpu_vendor vendor;
    int number; /* among all the machine's, before any list narrowed them; -1 for none */
    char bus_id[24];
    char device[80];     /* what the vendor's variable calls it: an index, a UUID or its tiles */
    char other_name[24]; /* its index if that is a UUID; Intel's name in the other hierarchy */
    char uuid[80];
    int index;             /* by which an inherited list names it; -1 for none */
    int partition;         /* among the GPUs that share its bus id */
    int tiles, first_tile; /* of an Intel card */
    char identity[96];     /* the same in every launch, whichever of the host's GPUs it sees */
    char model[96];
    long long mib;
    int fabric; /* equal among GPUs that NVLink or xGMI joins */
    int socket;
    int numa_node;                           /* the nearest; -1 when its CPUs belong to several */
    hwloc_const_cpuset_t reach[REACH_COUNT]; /* borrowed */
    struct bus_range bridges[MAX_BRIDGES];   /* above it */
    int bridge_count;
};

struct gpus {
    struct gpu *list; /* for the caller to free */
    int count;
    const char *narrowed_by; /* the variable that has hidden some, HIDDEN_BY_SYSTEM, or NULL */
    bool sought;             /* false when nobody has looked */
    bool from_drivers;       /* so the UUIDs are this host's, and not those of some file's */
    bool nvidia_renumbered;  /* a cgroup has shifted NVIDIA's indices, and another cgroup may not */
    bool integrated;         /* Intel's runtime also sees INTEGRATED_GRAPHICS */
    bool counts_tiles;       /* Intel's names are in the user's hierarchy, which must then stay */
};

#define HIDDEN_BY_SYSTEM "a cgroup or container"
#define INTEGRATED_GRAPHICS "0000:00:02.0"

/* In PCI bus order. The topology must have been loaded with its I/O devices. */
struct gpus gpus_find(hwloc_topology_t topology);

/* The reach of a device that is next to some CPUs, which it borrows. NULL stands for an unknown
 * place. Returns the socket. */
int reach_find(hwloc_const_cpuset_t *reach, hwloc_topology_t topology, hwloc_const_cpuset_t cpus);
/* Fills in a GPU's socket, NUMA node and reach from such CPUs. */
void gpu_locate(struct gpu *gpu, hwloc_topology_t topology, hwloc_const_cpuset_t cpus);
/* The same from its PCI device, which may be NULL, with its bridges too. */
void gpu_attach(struct gpu *gpu, hwloc_topology_t topology, hwloc_obj_t device);
/* Names a GPU by the index that its runtime gives it. */
void gpu_set_index(struct gpu *gpu, int index);
/* Fills in its identity. */
void gpu_identify(struct gpu *gpu);
/* For qsort, on anything that starts with a GPU. */
int gpu_compare_bus_ids(const void *a, const void *b);
/* Gives the GPUs numbers and identities. One that has no name gets its index among its vendor's. */
void gpus_number(struct gpus *gpus);
/* Puts two GPUs, and those joined to either, on one fabric. */
void gpus_link(struct gpus *gpus, int one, int other);

/* Adds lines to a message, with like GPUs on one. Returns -1. */
int gpus_add_inventory(const struct gpus *gpus, const char *host, struct error *error);

const char *gpu_vendor_name(enum gpu_vendor vendor);
const char *gpu_vendor_variable(enum gpu_vendor vendor);
int gpu_vendor_parse(const char *text, enum gpu_vendor *vendor, struct error *error);
/* From the value of GPU_INTEL_HIERARCHY, which may be NULL. */
enum intel_hierarchy gpu_hierarchy_parse(const char *value);

#define SET_TEXT(array, text) snprintf(array, sizeof(array), "%s", text)
#define SET_BUS_ID(array, pci)                                                                     \
    snprintf(array, sizeof(array), "%04x:%02x:%02x.%x", (pci)->domain, (pci)->bus, (pci)->dev,     \
             (pci)->func)

#endif
