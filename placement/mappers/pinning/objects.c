/* Hydra's -map-by OBJECT:M -bind-to OBJECT:N. Ranks visit groups of M objects in turn, and each is
 * bound to N objects from where its group starts. If those are less than the group, each round
 * starts further on in it. */
#include <stdlib.h>
#include <string.h>

#include "placement/mappers/pinning/rules.h"

static void add_device(struct cpusets *objects, hwloc_const_cpuset_t near, struct pin_host host)
{
    if (hwloc_bitmap_intersects(near, host.cpus))
        cpusets_add(objects, set_common(near, host.cpus));
}

/* "ib" is every such device, and "ib0" one. "en" and "eth" are one kind. */
static bool names_device(const char *name, const char *device)
{
    if (strcmp(name, "en") == 0 || strcmp(name, "eth") == 0)
        return strncmp(device, "en", 2) == 0 || strncmp(device, "eth", 3) == 0;
    return strpbrk(name, "0123456789") ? strcmp(device, name) == 0
                                       : strncmp(device, name, strlen(name)) == 0;
}

static struct cpusets beside_devices(const char *name, struct pin_host host)
{
    hwloc_topology_t topology = host.machine->topology;
    struct cpusets objects = {0};
    if (strncmp(name, "gpu", 3) == 0) {
        for (int i = 0; i < host.machine->gpus.count; i++)
            if (!name[3] || strtol(name + 3, NULL, 10) == i)
                add_device(&objects, host.machine->gpus.list[i].reach[REACH_NUMA_NODE], host);
    } else if (strncmp(name, "pci:", 4) == 0) {
        hwloc_obj_t device = hwloc_get_pcidev_by_busidstring(topology, name + 4);
        if (device)
            add_device(&objects, hwloc_get_non_io_ancestor_obj(topology, device)->cpuset, host);
    } else {
        FOR_EACH_OBJECT (device, host.machine, HWLOC_OBJ_OS_DEVICE)
            if (device->name && names_device(name, device->name))
                add_device(&objects, hwloc_get_non_io_ancestor_obj(topology, device)->cpuset, host);
    }
    return objects;
}

static int list_objects(const struct pin_objects *named, struct pin_host host,
                        struct cpusets *objects, struct error *error)
{
    *objects = *named->device ? beside_devices(named->device, host)
                              : cpusets_of_type(host.machine, named->type, host.cpus);
    if (objects->count > 0)
        return 0;
    error_set(error, "the job's CPUs have no %s; use numa, socket or core",
              *named->device ? named->device : hwloc_obj_type_string(named->type));
    return -1;
}

static long long least_common_multiple(long long a, long long b)
{
    long long multiple = a;
    while (multiple % b != 0)
        multiple += a;
    return multiple;
}

/* The CPU that lies `steps` after the start of a group, wrapping round in it. */
static int cpu_in_group(struct pin_host host, hwloc_const_cpuset_t group,
                        hwloc_const_cpuset_t first_object, long long steps)
{
    struct cpusets threads = cpusets_of_type(host.machine, HWLOC_OBJ_PU, group);
    int start = 0;
    while (!hwloc_bitmap_intersects(threads.list[start], first_object))
        start++;
    int cpu = hwloc_bitmap_first(threads.list[(start + steps) % threads.count]);
    cpusets_clear(&threads);
    return cpu;
}

/* `count` objects from the one that holds the CPU, wrapping round among those in `bounds`. */
static hwloc_cpuset_t objects_from(const struct cpusets *objects, int cpu, int count,
                                   hwloc_const_cpuset_t bounds)
{
    int first = 0;
    while (first < objects->count - 1 && !hwloc_bitmap_isset(objects->list[first], cpu))
        first++;
    hwloc_cpuset_t cpus = set_copy(objects->list[first]);
    for (int i = 1; i < objects->count && count > 1; i++) {
        hwloc_const_cpuset_t next = objects->list[(first + i) % objects->count];
        if (hwloc_bitmap_isincluded(next, bounds)) {
            hwloc_bitmap_or(cpus, cpus, next);
            count--;
        }
    }
    return cpus;
}

static void visit_groups(const struct cpusets *mapped, int map_count, const struct cpusets *bound,
                         int bind_count, struct pin_host host, struct cpusets *seats)
{
    /* Like Hydra, this takes the objects of a type to be of one size. */
    long long cpus = hwloc_bitmap_weight(host.cpus);
    long long group_size = (cpus > mapped->count ? cpus / mapped->count : 1) * map_count,
              seat_size = (cpus > bound->count ? cpus / bound->count : 1) * bind_count;
    bool advances = seat_size < group_size;
    long long groups = least_common_multiple(mapped->count, map_count) / map_count,
              rounds = advances ? least_common_multiple(group_size, seat_size) / seat_size : 1;

    for (long long rank = 0; rank < host.ranks && rank < groups * rounds; rank++) {
        long long first = rank % groups * map_count;
        hwloc_cpuset_t group = cpusets_join(mapped, first, map_count);
        int cpu = cpu_in_group(host, group, mapped->list[first % mapped->count],
                               rank / groups * seat_size);
        hwloc_const_cpuset_t bounds =
            advances ? hwloc_get_obj_covering_cpuset(host.machine->topology, group)->cpuset
                     : host.cpus;
        cpusets_add(seats, objects_from(bound, cpu, bind_count, bounds));
        hwloc_bitmap_free(group);
    }
}

int pin_to_objects(const struct pinning *pinning, struct pin_host host, struct cpusets *seats,
                   struct error *error)
{
    const struct pin_objects *bind = &pinning->bind,
                             *map = pinning->map.count ? &pinning->map : bind;
    if (strcmp(bind->device, map->device) != 0)
        return error_set(error,
                         "a device is named in -bind-to or in -map-by alone; name it in both, "
                         "or leave out -map-by");
    struct cpusets bound = {0}, mapped = {0};
    int status =
        list_objects(bind, host, &bound, error) < 0 ? -1 : list_objects(map, host, &mapped, error);
    if (status == 0 && map->count > mapped.count)
        status = error_shortage(
            error, "ranks are mapped by %d of %s, but the job has %d; ask for fewer", map->count,
            *map->device ? map->device : hwloc_obj_type_string(map->type), mapped.count);
    if (status == 0)
        visit_groups(&mapped, map->count, &bound, bind->count, host, seats);
    cpusets_clear(&bound);
    cpusets_clear(&mapped);
    return status;
}
