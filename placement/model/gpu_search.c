/* Finds GPUs, and what is known of them, in an hwloc topology. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "placement/model/gpus.h"

static const struct {
    unsigned short pci_id;
    const char *device_prefix; /* of the hwloc OS devices that stand for one GPU each */
} vendors[GPU_VENDOR_COUNT] = {
    [GPU_NVIDIA] = {0x10de, "nvml"},
    [GPU_AMD] = {0x1002, "rsmi"},
    [GPU_INTEL] = {0x8086, "ze"},
};

enum { PCI_BASE_CLASS_DISPLAY = 0x03, PCI_CLASS_ACCELERATOR = 0x1200 };

static bool is_among(unsigned short id, const unsigned short *ids)
{
    while (*ids && *ids != id)
        ids++;
    return *ids != 0;
}

/* Its virtual functions share the place. */
static bool is_integrated(const struct hwloc_pcidev_attr_s *pci)
{
    return pci->vendor_id == vendors[GPU_INTEL].pci_id &&
           pci->class_id >> 8 == PCI_BASE_CLASS_DISPLAY && pci->domain == 0 && pci->bus == 0 &&
           pci->dev == 2;
}

/* Returns -1 for anything else, such as a management controller's display. */
static int compute_vendor(const struct hwloc_pcidev_attr_s *pci)
{
    /* ATI's Rage XL, Radeon 7000 and ES1000 drove the consoles of servers. */
    static const unsigned short consoles[] = {0x4752, 0x5159, 0x515e, 0x5969, 0};
    bool display = pci->class_id >> 8 == PCI_BASE_CLASS_DISPLAY;
    if (pci->vendor_id == vendors[GPU_NVIDIA].pci_id && display)
        return GPU_NVIDIA;
    if (pci->vendor_id == vendors[GPU_AMD].pci_id && !is_among(pci->device_id, consoles) &&
        (display || pci->class_id == PCI_CLASS_ACCELERATOR))
        return GPU_AMD;
    if (pci->vendor_id == vendors[GPU_INTEL].pci_id && display && !is_integrated(pci))
        return GPU_INTEL;
    return -1;
}

/* By hwloc's Level Zero plugin where it has run, else by the model. */
static int count_tiles(hwloc_obj_t card, hwloc_obj_t device)
{
    /* Data Center GPU Max 1350, 1450 and 1550. */
    static const unsigned short two_tiles[] = {0x0b69, 0x0bd4, 0x0bd5, 0x0bd6, 0x0bd7, 0x0bd8, 0};
    if (device != card && device->io_arity > 0)
        return MIN((int)device->io_arity, MAX_TILES);
    return is_among(card->attr->pcidev.device_id, two_tiles) ? 2 : 1;
}

static unsigned long long bus_position(hwloc_obj_t device)
{
    const struct hwloc_pcidev_attr_s *pci = &device->attr->pcidev;
    return (unsigned long long)pci->domain << 24 | pci->bus << 16 | pci->dev << 8 | pci->func;
}

static int compare_bus_positions(const void *a, const void *b)
{
    unsigned long long left = bus_position(*(const hwloc_obj_t *)a);
    unsigned long long right = bus_position(*(const hwloc_obj_t *)b);
    return (left > right) - (left < right);
}

static bool named(hwloc_obj_t device, const char *prefix)
{
    return device->name && strncmp(device->name, prefix, strlen(prefix)) == 0;
}

/* hwloc lists one GPU under several drivers, each of which knows something. */
static void learn_from(struct gpu *gpu, hwloc_obj_t object)
{
    static const char *const models[] = {"PCIDevice", "LevelZeroModel", "GPUModel"};
    static const char *const uuids[] = {"NVIDIAUUID", "AMDUUID", "LevelZeroUUID"};
    static const char *const sizes_in_kib[] = {"OpenCLGlobalMemorySize", "CUDAGlobalMemorySize",
                                               "RSMIVRAMSize", "LevelZeroHBMSize"};
    const char *value;
    for (int i = 0; i < LENGTH(models); i++)
        if ((value = hwloc_obj_get_info_by_name(object, models[i])) && *value)
            SET_TEXT(gpu->model, value);
    /* Published topologies have their UUIDs blanked with zeros. */
    for (int i = 0; i < LENGTH(uuids); i++)
        if ((value = hwloc_obj_get_info_by_name(object, uuids[i])) && value[strspn(value, "GPU-0")])
            SET_TEXT(gpu->uuid, value);
    for (int i = 0; i < LENGTH(sizes_in_kib); i++)
        if ((value = hwloc_obj_get_info_by_name(object, sizes_in_kib[i])))
            gpu->mib = strtoll(value, NULL, 10) / 1024;
}

/* As in "Tesla V100-SXM2-16GB". */
static long long size_in_name(const char *model)
{
    const char *unit = strstr(model, "GB"), *digits = unit;
    while (digits && digits > model && digits[-1] >= '0' && digits[-1] <= '9')
        digits--;
    return digits && unit - digits <= 4 ? strtoll(digits, NULL, 10) * 1024 : 0;
}

struct search {
    hwloc_topology_t topology;
    struct gpus gpus;
    hwloc_obj_t *objects; /* for each GPU, what stands for it in hwloc's link matrices */
    int object_count;
};

static void add_gpu(struct search *search, struct gpu gpu, hwloc_obj_t card, hwloc_obj_t object)
{
    if (gpu.vendor == GPU_INTEL)
        gpu.tiles = count_tiles(card, object);
    if (gpu.mib == 0)
        gpu.mib = size_in_name(gpu.model);
    APPEND(search->gpus.list, search->gpus.count, gpu);
    APPEND(search->objects, search->object_count, object);
}

/* A partitioned card holds several GPUs behind one bus id. */
static void add_card(struct search *search, hwloc_obj_t card)
{
    const struct hwloc_pcidev_attr_s *pci = &card->attr->pcidev;
    struct gpu gpu = {.vendor = compute_vendor(pci)};
    SET_BUS_ID(gpu.bus_id, pci);
    gpu_attach(&gpu, search->topology, card);
    learn_from(&gpu, card);
    for (hwloc_obj_t child = card->io_first_child; child; child = child->next_sibling)
        learn_from(&gpu, child);

    int before = search->gpus.count;
    for (hwloc_obj_t child = card->io_first_child; child; child = child->next_sibling) {
        struct gpu partition = gpu;
        partition.partition = search->gpus.count - before;
        learn_from(&partition, child);
        if (named(child, vendors[gpu.vendor].device_prefix))
            add_gpu(search, partition, card, child);
    }
    if (search->gpus.count == before)
        add_gpu(search, gpu, card, card);
}

/* The GPU that an object of a link matrix is, or is a tile of; or -1. */
static int gpu_of(const struct search *search, hwloc_obj_t object)
{
    int gpu = search->object_count - 1;
    while (gpu >= 0 && object != search->objects[gpu] && object->parent != search->objects[gpu])
        gpu--;
    return gpu;
}

/* A matrix lists each NVSwitch by itself and no link between them, though they form one fabric.
 * A CPU that two GPUs are linked to does not join them. */
static void find_links(struct search *search, const char *matrix)
{
    struct hwloc_distances_s *links = NULL;
    unsigned count = 1;
    if (hwloc_distances_get_by_name(search->topology, matrix, &count, &links, 0) < 0 || !links)
        return;
    int first_switched = -1;
    for (unsigned from = 0; from < links->nbobjs; from++) {
        int one = gpu_of(search, links->objs[from]);
        for (unsigned to = 0; to < links->nbobjs && one >= 0; to++) {
            if (!links->values[from * links->nbobjs + to])
                continue;
            int other = gpu_of(search, links->objs[to]);
            if (other < 0 && links->objs[to]->type == HWLOC_OBJ_PCI_DEVICE)
                other = first_switched = first_switched < 0 ? one : first_switched;
            if (other >= 0 && other != one)
                gpus_link(&search->gpus, MAX(one, other), MIN(one, other));
        }
    }
    hwloc_distances_release(search->topology, links);
}

/* Older hwloc has no matrix for xGMI, but names each GPU's hive. */
static void find_hives(struct search *search)
{
    for (int i = 0; i < search->object_count; i++) {
        const char *hive = hwloc_obj_get_info_by_name(search->objects[i], "XGMIHiveID"), *other;
        for (int j = 0; j < i && hive && hive[strspn(hive, "0")]; j++)
            if ((other = hwloc_obj_get_info_by_name(search->objects[j], "XGMIHiveID")) &&
                strcmp(hive, other) == 0)
                gpus_link(&search->gpus, i, j);
    }
}

struct gpus gpus_find(hwloc_topology_t topology)
{
    hwloc_obj_t *cards = NULL;
    int card_count = 0;
    struct search search = {.topology = topology, .gpus.sought = true};
    for (hwloc_obj_t device = NULL; (device = hwloc_get_next_pcidev(topology, device));) {
        search.gpus.integrated |= is_integrated(&device->attr->pcidev);
        if (compute_vendor(&device->attr->pcidev) >= 0)
            APPEND(cards, card_count, device);
    }
    if (cards)
        qsort(cards, card_count, sizeof(hwloc_obj_t), compare_bus_positions);

    for (int i = 0; i < card_count; i++)
        add_card(&search, cards[i]);
    find_links(&search, "NVLinkBandwidth");
    find_links(&search, "XGMIBandwidth");
    find_links(&search, "XeLinkBandwidth");
    find_hives(&search);
    gpus_number(&search.gpus);
    free(search.objects);
    free(cards);
    return search.gpus;
}
