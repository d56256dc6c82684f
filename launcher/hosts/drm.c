#include "launcher/hosts/drm.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "shim/kernel_file.h"

#define PCI_DEVICE "%s/sys/bus/pci/devices/%s"
#define KFD_NODE "%s/sys/devices/virtual/kfd/kfd/topology/nodes/%d"

/* Each takes over its path. */
static bool may_access(char *path, int mode)
{
    bool allowed = access(path, mode) == 0;
    free(path);
    return allowed;
}

static int count_matches(char *pattern, glob_t *found)
{
    glob(pattern, 0, NULL, found);
    free(pattern);
    return (int)found->gl_pathc;
}

/* From a file of "NAME NUMBER" lines. 0 when it is not there, or a cgroup forbids reading it. */
static unsigned long long kfd_property(const char *path, const char *name)
{
    FILE *file = fopen(path, "re");
    unsigned long long value = 0;
    size_t length = strlen(name);
    for (char line[128]; file && !value && fgets(line, sizeof line, file);)
        if (strncmp(line, name, length) == 0 && line[length] == ' ')
            value = strtoull(line + length, NULL, 10);
    if (file)
        fclose(file);
    return value;
}

/* Of a device that the kernel does not have, as from HWLOC_XMLFILE, nothing is known. */
static bool is_hidden(const char *root, const char *bus_id)
{
    glob_t nodes = {0};
    bool hidden = may_access(alloc_printf(PCI_DEVICE, root, bus_id), F_OK);
    if (count_matches(alloc_printf(PCI_DEVICE "/drm/renderD*", root, bus_id), &nodes) > 0)
        hidden = !may_access(alloc_printf("%s/dev/dri/%s", root, basename(nodes.gl_pathv[0])),
                             R_OK | W_OK);
    globfree(&nodes);
    return hidden;
}

/* The xe driver has a folder for each tile. i915 has one for each GT, which on a card is a tile. */
static void count_tiles(struct gpu *gpu, const char *root)
{
    glob_t xe = {0}, i915 = {0};
    int tiles = count_matches(alloc_printf(PCI_DEVICE "/tile[0-9]", root, gpu->bus_id), &xe);
    if (tiles == 0)
        tiles = count_matches(alloc_printf(PCI_DEVICE "/drm/card*/gt/gt[0-9]", root, gpu->bus_id),
                              &i915);
    gpu->tiles = tiles ? tiles : gpu->tiles;
    globfree(&xe);
    globfree(&i915);
}

static void read_amd_size(struct gpu *gpu, const char *root)
{
    char *bytes = kernel_file_line(PCI_DEVICE "/mem_info_vram_total", root, gpu->bus_id);
    gpu->mib = bytes ? strtoll(bytes, NULL, 10) >> 20 : 0;
    free(bytes);
}

struct kfd_gpu {
    struct gpu gpu;
    unsigned long long hive; /* equal among those that xGMI joins */
};

/* A partition's number stands in the place of the PCI function, and its card has function 0. */
static struct gpu find_card(const struct gpus *gpus, hwloc_topology_t topology, unsigned domain,
                            unsigned location)
{
    struct hwloc_pcidev_attr_s pci = {
        .domain = domain, .bus = location >> 8, .dev = location >> 3 & 0x1f, .func = location & 7};
    struct gpu gpu = {.vendor = GPU_AMD};
    for (int attempt = 0; attempt < 2; attempt++) {
        pci.func = attempt ? 0 : pci.func;
        SET_BUS_ID(gpu.bus_id, &pci);
        for (int i = 0; i < gpus->count && !gpu.reach[REACH_NEXT_TO]; i++)
            if (strcmp(gpus->list[i].bus_id, gpu.bus_id) == 0)
                gpu = gpus->list[i];
        if (gpu.reach[REACH_NEXT_TO])
            break;
    }
    if (!gpu.reach[REACH_NEXT_TO])
        gpu_attach(&gpu, topology, NULL);
    gpu.partition = (int)(location & 7) - pci.func;
    return gpu;
}

/* False for a node of CPUs, and for a GPU that this process cannot open. */
static bool read_kfd_node(const struct gpus *gpus, hwloc_topology_t topology, const char *root,
                          int node, struct kfd_gpu *found)
{
    char *path = alloc_printf(KFD_NODE "/properties", root, node),
         *bank = alloc_printf(KFD_NODE "/mem_banks/0/properties", root, node);
    bool usable = kfd_property(path, "simd_count") > 0 &&
                  may_access(alloc_printf("%s/dev/dri/renderD%llu", root,
                                          kfd_property(path, "drm_render_minor")),
                             R_OK | W_OK);
    if (usable) {
        *found = (struct kfd_gpu){find_card(gpus, topology, kfd_property(path, "domain"),
                                            kfd_property(path, "location_id")),
                                  kfd_property(path, "hive_id")};
        unsigned long long id = kfd_property(path, "unique_id"),
                           bytes = kfd_property(bank, "size_in_bytes");
        *found->gpu.uuid = '\0';
        if (id)
            snprintf(found->gpu.uuid, sizeof found->gpu.uuid, "%016llx", id);
        found->gpu.mib = bytes ? (long long)(bytes >> 20) : found->gpu.mib;
    }
    free(path);
    free(bank);
    return usable;
}

/* ROCr counts the nodes of KFD's topology in their order, which need not be the bus's. */
static struct kfd_gpu *list_kfd_gpus(const struct gpus *gpus, hwloc_topology_t topology,
                                     const char *root, int *count)
{
    struct kfd_gpu *list = NULL, found;
    for (int node = 0; may_access(alloc_printf(KFD_NODE, root, node), F_OK); node++) {
        if (!read_kfd_node(gpus, topology, root, node, &found))
            continue;
        gpu_set_index(&found.gpu, *count);
        APPEND(list, *count, found);
    }
    return list;
}

static bool lists_card(const struct gpus *gpus, const char *bus_id)
{
    for (int i = 0; i < gpus->count; i++)
        if (strcmp(gpus->list[i].bus_id, bus_id) == 0)
            return true;
    return false;
}

void drm_revise_gpus(struct gpus *gpus, hwloc_topology_t topology, const char *root)
{
    int count = 0;
    bool has_kfd = may_access(alloc_printf(KFD_NODE, root, 0), F_OK);
    struct kfd_gpu *all = list_kfd_gpus(gpus, topology, root, &count);
    for (const struct gpu *gpu = gpus->list; gpu != gpus->list + gpus->count; gpu++)
        if (gpu->vendor == GPU_NVIDIA ||
            (!(gpu->vendor == GPU_AMD && has_kfd) && !is_hidden(root, gpu->bus_id)))
            APPEND(all, count, (struct kfd_gpu){*gpu});
    if (count > 0)
        qsort(all, count, sizeof *all, gpu_compare_bus_ids);

    struct gpus before = *gpus;
    gpus->list = NULL;
    gpus->count = 0;
    for (int i = 0; i < count; i++) {
        struct gpu *gpu = &all[i].gpu;
        if (gpu->vendor == GPU_INTEL)
            count_tiles(gpu, root);
        if (gpu->vendor == GPU_AMD && gpu->mib == 0)
            read_amd_size(gpu, root);
        APPEND(gpus->list, gpus->count, *gpu);
        for (int j = 0; j < i && all[i].hive; j++)
            if (all[j].hive == all[i].hive)
                gpus_link(gpus, i, j);
    }
    for (int i = 0; i < before.count; i++)
        if (!lists_card(gpus, before.list[i].bus_id))
            gpus->narrowed_by = HIDDEN_BY_SYSTEM;
    gpus->integrated = gpus->integrated && !is_hidden(root, INTEGRATED_GRAPHICS);
    free(before.list);
    free(all);
}
