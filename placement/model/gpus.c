#include "placement/model/gpus.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "base/words.h"
#include "placement/model/memory.h"
#include "shim/gpu_visibility.h"

static const struct {
    const char *name, *variable;
} vendors[GPU_VENDOR_COUNT] = {
    [GPU_NVIDIA] = {"NVIDIA", GPU_LIST_CUDA},
    [GPU_AMD] = {"AMD", GPU_LIST_ROCR},
    [GPU_INTEL] = {"Intel", GPU_LIST_LEVEL_ZERO},
};

const char *gpu_vendor_name(enum gpu_vendor vendor)
{
    return vendors[vendor].name;
}

const char *gpu_vendor_variable(enum gpu_vendor vendor)
{
    return vendors[vendor].variable;
}

int gpu_vendor_parse(const char *text, enum gpu_vendor *vendor, struct error *error)
{
    for (*vendor = 0; *vendor < GPU_VENDOR_COUNT; ++*vendor)
        if (strcasecmp(text, vendors[*vendor].name) == 0)
            return 0;
    return error_set(error, "expected nvidia, amd or intel, not \"%s\"", text);
}

int reach_find(hwloc_const_cpuset_t *reach, hwloc_topology_t topology, hwloc_const_cpuset_t cpus)
{
    hwloc_obj_t root = hwloc_get_root_obj(topology);
    hwloc_obj_t holder = cpus ? hwloc_get_obj_covering_cpuset(topology, cpus) : NULL;
    reach[REACH_NEXT_TO] = holder ? cpus : root->cpuset;

    hwloc_obj_t socket = holder ? machine_package_of(holder) : root;
    while (holder && holder != socket && holder->memory_arity == 0)
        holder = holder->parent;
    reach[REACH_NUMA_NODE] = holder ? holder->cpuset : root->cpuset;
    reach[REACH_SOCKET] = socket->cpuset;
    reach[REACH_ANYWHERE] = root->cpuset;
    return (int)socket->logical_index;
}

void gpu_locate(struct gpu *gpu, hwloc_topology_t topology, hwloc_const_cpuset_t cpus)
{
    gpu->socket = reach_find(gpu->reach, topology, cpus);
    gpu->numa_node = memory_common_home(topology, gpu->reach[REACH_NEXT_TO]);
}

void gpu_attach(struct gpu *gpu, hwloc_topology_t topology, hwloc_obj_t device)
{
    gpu_locate(gpu, topology,
               device ? hwloc_get_non_io_ancestor_obj(topology, device)->cpuset : NULL);
    gpu->bridge_count = 0;
    for (hwloc_obj_t above = device; above; above = above->parent) {
        if (above->type != HWLOC_OBJ_BRIDGE)
            continue;
        const struct hwloc_bridge_attr_s *bridge = &above->attr->bridge;
        /* The host bridge comes last, and is kept in a tree of any depth. */
        gpu->bridge_count += gpu->bridge_count < MAX_BRIDGES;
        gpu->bridges[gpu->bridge_count - 1] = (struct bus_range){
            bus_number(bridge->downstream.pci.domain, bridge->downstream.pci.secondary_bus),
            bus_number(bridge->downstream.pci.domain, bridge->downstream.pci.subordinate_bus)};
    }
}

static void identify(struct gpu *gpu, int partition)
{
    if (*gpu->bus_id)
        snprintf(gpu->identity, sizeof gpu->identity, partition ? "%s/%d" : "%s", gpu->bus_id,
                 partition);
    else if (*gpu->uuid)
        SET_TEXT(gpu->identity, gpu->uuid);
    else
        snprintf(gpu->identity, sizeof gpu->identity, "%s/%s", vendors[gpu->vendor].name,
                 gpu->device);
}

void gpus_number(struct gpus *gpus)
{
    int indices[GPU_VENDOR_COUNT] = {0};
    for (int i = 0, partition = 0; i < gpus->count; i++) {
        struct gpu *gpu = &gpus->list[i];
        int index = indices[gpu->vendor]++;
        gpu->number = i;
        if (!*gpu->device)
            snprintf(gpu->device, sizeof gpu->device, "%d", index);
        partition = i > 0 && strcmp(gpu->bus_id, gpu[-1].bus_id) == 0 ? partition + 1 : 0;
        identify(gpu, partition);
    }
}

void gpus_link(struct gpus *gpus, int one, int other)
{
    if (!gpus->list[other].fabric)
        gpus->list[other].fabric = other + 1;
    int kept = gpus->list[other].fabric, dropped = gpus->list[one].fabric;
    for (int i = 0; i < gpus->count; i++)
        if (i == one || (dropped && gpus->list[i].fabric == dropped))
            gpus->list[i].fabric = kept;
}

static const struct gpu *find_device(const struct gpus *gpus, enum gpu_vendor vendor,
                                     const char *name)
{
    const char *end = name;
    long long index = number_scan(&end);
    for (int i = 0; i < gpus->count; i++) {
        const struct gpu *gpu = &gpus->list[i];
        bool by_uuid = *name && strncmp(gpu->uuid, name, strlen(name)) == 0;
        if (gpu->vendor == vendor && (by_uuid || index-- == 0))
            return gpu;
    }
    return NULL;
}

void gpus_narrow(struct gpus *gpus, hwloc_topology_t topology, enum gpu_vendor vendor,
                 const char *visible)
{
    struct gpus kept = *gpus;
    kept.list = NULL;
    kept.count = 0;
    bool tiles = vendor == GPU_INTEL && gpus->tiles_inherited;
    for (int i = 0; i < gpus->count; i++)
        if (gpus->list[i].vendor != vendor)
            APPEND(kept.list, kept.count, gpus->list[i]);
    bool vendor_present = kept.count < gpus->count;

    struct words names = {0};
    words_split(&names, visible, ',');
    for (int i = 0; vendor_present && i < names.count; i++) {
        const char *name = source_skip_blanks(names.list[i]);
        const struct gpu *known = tiles ? NULL : find_device(gpus, vendor, name);
        /* As in the runtimes, an entry that names nothing ends the list. */
        if (!known && !tiles && strncmp(name, "GPU-", 4) != 0 && strncmp(name, "MIG-", 4) != 0)
            break;
        struct gpu gpu = known ? *known : (struct gpu){.vendor = vendor, .number = -1};
        if (!known)
            gpu_locate(&gpu, topology, NULL);
        if (tiles || name[strspn(name, "0123456789")])
            SET_TEXT(gpu.device, name);
        if (!known)
            identify(&gpu, 0);
        APPEND(kept.list, kept.count, gpu);
    }
    words_clear(&names);
    free(gpus->list);
    *gpus = kept;
}

static bool look_alike(const struct gpu *a, const struct gpu *b)
{
    return a->vendor == b->vendor && strcmp(a->model, b->model) == 0 && a->mib == b->mib &&
           a->socket == b->socket && a->fabric == b->fabric;
}

int gpus_add_inventory(const struct gpus *gpus, const char *host, struct error *error)
{
    error_add(error, "%s has %d GPU%s%s%s%s", host, gpus->count, plural(gpus->count),
              gpus->narrowed_by ? " left by " : "", gpus->narrowed_by ? gpus->narrowed_by : "",
              gpus->count ? ":" : "");
    for (int first = 0, last; first < gpus->count; first = last + 1) {
        const struct gpu *gpu = &gpus->list[first];
        for (last = first; last + 1 < gpus->count && look_alike(gpu, &gpus->list[last + 1]);)
            last++;
        char *numbers = alloc_printf(last > first ? "%d-%d" : "%d", first, last);
        char *size = alloc_printf(gpu->mib ? "%lld MiB" : "size unknown", gpu->mib);
        char *links = alloc_printf(gpu->fabric ? "link group %d" : "no known link", gpu->fabric);
        error_add(error, "  %s: %s, %s, %s, socket %d, %s", numbers, gpu_vendor_name(gpu->vendor),
                  *gpu->model ? gpu->model : "model unknown", size, gpu->socket, links);
        free(numbers);
        free(size);
        free(links);
    }
    return -1;
}
