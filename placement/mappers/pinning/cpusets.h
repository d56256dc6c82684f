/* Ordered lists of CPU sets: a node's objects, or the seats that its ranks take in turn. */
#ifndef PINNING_CPUSETS_H
#define PINNING_CPUSETS_H

#include "base/sets.h"
#include "placement/model/machine.h"

/* Starts zeroed. */
struct cpusets {
    hwloc_cpuset_t *list;
    int count;
};

/* Takes over cpus. */
void cpusets_add(struct cpusets *sets, hwloc_cpuset_t cpus);
void cpusets_clear(struct cpusets *sets);

/* The part that each object of a type has of some CPUs, in topology order. Objects with none of
 * them are left out, as are NUMA nodes whose CPUs an earlier one has. */
struct cpusets cpusets_of_type(const struct machine *machine, hwloc_obj_type_t type,
                               hwloc_const_cpuset_t cpus);

/* The union of `count` sets from `first` on, wrapping round. For the caller to free. */
hwloc_cpuset_t cpusets_join(const struct cpusets *sets, long long first, int count);

#endif
