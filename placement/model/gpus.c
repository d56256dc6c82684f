#include "placement/model/gpus.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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

void gpu_identify(struct gpu *gpu)
{
    if (*gpu->bus_id)
        snprintf(gpu->identity, sizeof gpu->identity, gpu->partition ? "%s/%d" : "%s", gpu->bus_id,
                 gpu->partition);
    else if (*gpu->uuid)
        SET_TEXT(gpu->identity, gpu->uuid);
    else
        snprintf(gpu->identity, sizeof gpu->identity, "%s/%s", vendors[gpu->vendor].name,
                 gpu->device);
}

void gpu_set_index(struct gpu *gpu, int index)
{
    gpu->index = index;
    snprintf(gpu->device, sizeof gpu->device, "%d", index);
}

int gpu_compare_bus_ids(const void *a, const void *b)
{
    const struct gpu *left = a, *right = b;
    int longer = (int)strlen(left->bus_id) - (int)strlen(right->bus_id);
    int order = longer ? longer : strcmp(left->bus_id, right->bus_id);
    return order ? order : left->partition - right->partition;
}

void gpus_number(struct gpus *gpus)
{
    int indices[GPU_VENDOR_COUNT] = {0};
    for (int i = 0; i < gpus->count; i++) {
        struct gpu *gpu = &gpus->list[i];
        int index = indices[gpu->vendor]++;
        gpu->number = i;
        if (!*gpu->device)
            gpu_set_index(gpu, index);
        gpu_identify(gpu);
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

enum intel_hierarchy gpu_hierarchy_parse(const char *value)
{
    if (!value || !*value)
        return HIERARCHY_UNSTATED;
    return strcmp(value, "COMPOSITE") == 0 ? HIERARCHY_CARDS : HIERARCHY_TILES;
}
