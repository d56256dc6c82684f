/* A machine's NUMA nodes: what each is for, and which are near a CPU. Numbers are the kernel's. */
#ifndef MODEL_MEMORY_H
#define MODEL_MEMORY_H

#include "placement/model/machine.h"

enum memory_kind {
    MEMORY_MAIN,           /* where first touch puts some CPU's pages */
    MEMORY_HIGH_BANDWIDTH, /* beside main memory */
    MEMORY_EXPANSION,      /* no CPUs of its own: CXL, persistent memory */
    MEMORY_GPU,
};

struct memory_node {
    int id;
    enum memory_kind kind;
    long long mib;     /* 0 when the topology gives no sizes */
    long long address; /* in MiB, with the nodes laid end to end, as ERF counts */
    hwloc_obj_t object;
};

/* The allowed nodes that have memory, by id. */
struct memory {
    struct memory_node *nodes; /* for the caller to free */
    int count;
    long long mib;
};

struct memory memory_find(const struct machine *machine);
const struct memory_node *memory_node(const struct memory *memory, int id);
const char *memory_kind_name(enum memory_kind kind);

/* The NUMA node that a CPU belongs to, which may have no memory or be forbidden. */
hwloc_obj_t memory_home_of(const struct machine *machine, hwloc_obj_t cpu);
/* The id of the one that all the CPUs belong to, or -1. */
int memory_common_home(hwloc_topology_t topology, hwloc_const_cpuset_t cpus);
/* The id of the node of that kind nearest to home, or -1. */
int memory_nearest(const struct memory *memory, const struct machine *machine, hwloc_obj_t home,
                   enum memory_kind kind);

#endif
