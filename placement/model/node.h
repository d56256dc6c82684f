/* A machine as the mappers see it: only what is allowed and not reserved, in topology order.
 * Immutable, and shared by the hosts that look alike. CPU and NUMA numbers are the kernel's. */
#ifndef MODEL_NODE_H
#define MODEL_NODE_H

#include "placement/model/core_spec.h"
#include "placement/model/memory.h"

struct core {
    hwloc_cpuset_t cpus;
    int first_cpu, cpu_count;    /* its part of the node's logical CPUs */
    int package, socket, domain; /* indices into the node's lists */
    int l3;                      /* another; -1 when the topology has no such cache */
    bool performance;
};

/* A package, a socket or an L3 cache: consecutive cores. */
struct package {
    hwloc_cpuset_t cpus;
    int first_core, core_count;
    hwloc_const_cpuset_t all_cpus; /* also those that the job lacks */
};

/* The CPUs of one NUMA node. */
struct domain {
    hwloc_cpuset_t cpus;
    int id;
    int memory;                /* the nearest NUMA node with memory: id itself, as a rule */
    int high_bandwidth_memory; /* the nearest, or -1 */
};

/* What other jobs have made of a GPU. */
struct gpu_use {
    bool closed;
    int cost; /* the cheapest are taken first */
    long long reserved_mib;
};

struct node {
    const struct machine *machine;
    hwloc_cpuset_t cpus;
    hwloc_cpuset_t reserved;
    int charged_cpus; /* what accounting counts: never a CPU that the site has specialized */

    int *logical_cpus; /* logical number -> the kernel's */
    struct core *cores;
    struct package *packages;
    struct package *sockets; /* as Slurm counts them */
    struct package *l3s;
    struct domain *domains;
    int cpu_count, core_count, package_count, socket_count, l3_count, domain_count;
    enum socket_unit socket_unit;
    bool fills_sockets; /* the site's default for the second level of -m is block */
    int performance_core_count;

    struct memory memory;
    hwloc_nodeset_t default_memory; /* all of it but the GPUs' */
    long long usable_mib;           /* of that, less MemSpecLimit */
    long long reserved_mib;

    const struct gpu_use *gpu_uses; /* borrowed, by GPU; NULL when all are idle */
};

/* Borrows machine. Fails when nothing is left to run on. */
struct node *node_create(const struct machine *machine, const struct core_spec *spec,
                         struct error *error);
/* Some of its CPUs, as a node by themselves. */
struct node *node_part(const struct node *node, hwloc_const_cpuset_t cpus);
void node_destroy(struct node *node);

static inline struct gpu_use node_gpu_use(const struct node *node, int gpu)
{
    return node->gpu_uses ? node->gpu_uses[gpu] : (struct gpu_use){0};
}

/* How many of its cores have one of the CPUs. */
int node_cores_touched(const struct node *node, hwloc_const_cpuset_t cpus);

/* The indices of the L3 caches that have one of the CPUs, for the caller to free. */
hwloc_bitmap_t node_l3s_touched(const struct node *node, hwloc_const_cpuset_t cpus);

/* Whether a GPU belongs to a socket, as Slurm counts sockets. */
bool node_gpu_on_socket(const struct node *node, int gpu, int socket);

/* Sets nodes to the main memory nearest to some CPUs. */
void node_memory_near(const struct node *node, hwloc_const_cpuset_t cpus, hwloc_nodeset_t nodes);

/* Why the node lacks a CPU, to follow "CPU N": "is reserved for the system" and the like. */
const char *node_cpu_absence(const struct node *node, int cpu);

#endif
