#include "placement/mappers/pinning/cpusets.h"

#include <stdlib.h>

void cpusets_add(struct cpusets *sets, hwloc_cpuset_t cpus)
{
    APPEND(sets->list, sets->count, cpus);
}

void cpusets_clear(struct cpusets *sets)
{
    for (int i = 0; i < sets->count; i++)
        hwloc_bitmap_free(sets->list[i]);
    free(sets->list);
    *sets = (struct cpusets){0};
}

struct cpusets cpusets_of_type(const struct machine *machine, hwloc_obj_type_t type,
                               hwloc_const_cpuset_t cpus)
{
    /* As elsewhere, a topology without cores has its CPUs for them, and one without packages is
     * one. */
    if (hwloc_get_nbobjs_by_type(machine->topology, type) == 0)
        type = type == HWLOC_OBJ_CORE      ? HWLOC_OBJ_PU
               : type == HWLOC_OBJ_PACKAGE ? HWLOC_OBJ_MACHINE
                                           : type;

    struct cpusets sets = {0};
    hwloc_cpuset_t left = set_copy(cpus);
    FOR_EACH_OBJECT (object, machine, type) {
        if (hwloc_bitmap_intersects(object->cpuset, left))
            cpusets_add(&sets, set_common(object->cpuset, left));
        hwloc_bitmap_andnot(left, left, object->cpuset);
    }
    hwloc_bitmap_free(left);
    return sets;
}

hwloc_cpuset_t cpusets_join(const struct cpusets *sets, long long first, int count)
{
    hwloc_cpuset_t cpus = set_new();
    for (int i = 0; i < count && i < sets->count; i++)
        hwloc_bitmap_or(cpus, cpus, sets->list[(first + i) % sets->count]);
    return cpus;
}
