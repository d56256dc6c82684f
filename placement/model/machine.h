/* A computer's hardware, and the part of it that a job is allowed. Numbers are the kernel's. */
#ifndef MODEL_MACHINE_H
#define MODEL_MACHINE_H

#include <hwloc.h>

#include "base/error.h"
#include "placement/model/network.h"

struct machine {
    hwloc_topology_t topology; /* the whole machine, allowed or not */
    hwloc_cpuset_t allowed_cpus;
    hwloc_nodeset_t allowed_memory;
    struct gpus gpus;
    struct network network;
};

/* Finding GPUs takes longer than finding everything else, so a caller has to ask. Each level
 * includes those before it. */
enum machine_detail { MACHINE_WITHOUT_GPUS, MACHINE_WITH_NETWORK, MACHINE_WITH_GPUS };

/* From an hwloc XML file or synthetic string, with its GPUs and network cards. */
struct machine *machine_load(const char *description, struct error *error);
/* From the text of such a file, without either. NULL when hwloc cannot read it. */
struct machine *machine_from_xml(const char *xml);
/* This computer, narrowed by the caller's cpuset and affinity. */
struct machine *machine_discover(enum machine_detail detail, struct error *error);
void machine_destroy(struct machine *machine);

/* The CPUs of the quickest kind of core: all of them, unless the processor is hybrid. */
hwloc_cpuset_t machine_performance_cpus(const struct machine *machine);

/* The object of a type that holds a CPU. A topology may lack cores or packages; then it is the
 * CPU itself or the whole machine. */
hwloc_obj_t machine_core_of(hwloc_obj_t cpu);
hwloc_obj_t machine_package_of(hwloc_obj_t cpu);

/* What Slurm counts as a socket: a package, unless the site's SlurmdParameters say otherwise. */
enum socket_unit { SOCKET_PACKAGE, SOCKET_NUMA_NODE, SOCKET_L3 };
/* The package, where the topology has no such unit. */
hwloc_obj_t machine_socket_of(hwloc_obj_t cpu, enum socket_unit unit);

#define FOR_EACH_OBJECT(object, machine, type)                                                     \
    for (hwloc_obj_t object = NULL;                                                                \
         ((object) = hwloc_get_next_obj_by_type((machine)->topology, type, object));)

#endif
