#include "placement/cluster/gpus.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "placement/base/numbers.h"
#include "placement/base/sets.h"
#include "placement/base/words.h"

static const struct vendor {
    const char *name;
    unsigned short pci_id;
    const char *variable;
    const char *device_prefix; /* of the hwloc OS devices that stand for one GPU each */
} vendors[GPU_VENDOR_COUNT] = {
    [GPU_NVIDIA] = {"NVIDIA", 0x10de, "CUDA_VISIBLE_DEVICES", "nvml"},
    [GPU_AMD] = {"AMD", 0x1002, "ROCR_VISIBLE_DEVICES", "rsmi"},
    [GPU_INTEL] = {"Intel", 0x8086, "ZE_AFFINITY_MASK", "ze"},
};

enum { PCI_BASE_CLASS_DISPLAY = 0x03, PCI_CLASS_ACCELERATOR = 0x1200 };

const char *gpu_vendor_name(enum gpu_vendor vendor)
{
    return vendors[vendor].name;
}

const char *gpu_vendor_variable(enum gpu_vendor vendor)
{
    return vendors[vendor].variable;
}

/* Returns -1 for anything else, such as a management controller's display. */
static int compute_vendor(const struct hwloc_pcidev_attr_s *pci)
{
    bool display = pci->class_id >> 8 == PCI_BASE_CLASS_DISPLAY;
    if (pci->vendor_id == vendors[GPU_NVIDIA].pci_id && display)
        return GPU_NVIDIA;
    if (pci->vendor_id == vendors[GPU_AMD].pci_id &&
        (display || pci->class_id == PCI_CLASS_ACCELERATOR))
        return GPU_AMD;
    /* Intel's integrated graphics sit on bus 0, and would shift the numbers of the real GPUs. */
    if (pci->vendor_id == vendors[GPU_INTEL].pci_id && display && pci->bus != 0)
        return GPU_INTEL;
    return -1;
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

/* A partitioned card holds several GPUs behind one bus id. */
static void add_card(struct gpus *gpus, hwloc_topology_t topology, hwloc_obj_t card)
{
    const struct hwloc_pcidev_attr_s *pci = &card->attr->pcidev;
    struct gpu gpu = {.vendor = compute_vendor(pci),
                      .cpus = hwloc_get_non_io_ancestor_obj(topology, card)->cpuset};
    snprintf(gpu.bus_id, sizeof gpu.bus_id, "%04x:%02x:%02x.%x", pci->domain, pci->bus, pci->dev,
             pci->func);

    const char *prefix = vendors[gpu.vendor].device_prefix;
    int before = gpus->count;
    for (hwloc_obj_t child = card->io_first_child; child; child = child->next_sibling) {
        if (child->name && strncmp(child->name, prefix, strlen(prefix)) == 0) {
            gpu.uuid = hwloc_obj_get_info_by_name(child, "NVIDIAUUID");
            APPEND(gpus->list, gpus->count, gpu);
        }
    }
    if (gpus->count == before)
        APPEND(gpus->list, gpus->count, gpu);
}

struct gpus gpus_find(hwloc_topology_t topology)
{
    hwloc_obj_t *cards = NULL;
    int card_count = 0;
    for (hwloc_obj_t device = NULL; (device = hwloc_get_next_pcidev(topology, device));)
        if (compute_vendor(&device->attr->pcidev) >= 0)
            APPEND(cards, card_count, device);
    if (cards)
        qsort(cards, card_count, sizeof(hwloc_obj_t), compare_bus_positions);

    struct gpus gpus = {0};
    for (int i = 0; i < card_count; i++)
        add_card(&gpus, topology, cards[i]);
    free(cards);

    int next_index[GPU_VENDOR_COUNT] = {0};
    for (struct gpu *gpu = gpus.list; gpu != gpus.list + gpus.count; gpu++)
        snprintf(gpu->device, sizeof gpu->device, "%d", next_index[gpu->vendor]++);
    return gpus;
}

static const struct gpu *find_device(const struct gpus *gpus, enum gpu_vendor vendor,
                                     const char *name)
{
    const char *end = name;
    long long index = number_scan(&end);
    for (int i = 0; i < gpus->count; i++) {
        const struct gpu *gpu = &gpus->list[i];
        bool by_uuid = gpu->uuid && *name && strncmp(gpu->uuid, name, strlen(name)) == 0;
        if (gpu->vendor == vendor && (by_uuid || index-- == 0))
            return gpu;
    }
    return NULL;
}

void gpus_narrow(struct gpus *gpus, hwloc_topology_t topology, enum gpu_vendor vendor,
                 const char *visible)
{
    struct gpus kept = {0};
    for (int i = 0; i < gpus->count; i++)
        if (gpus->list[i].vendor != vendor)
            APPEND(kept.list, kept.count, gpus->list[i]);
    bool vendor_present = kept.count < gpus->count;

    struct words names = {0};
    words_split(&names, visible, ',');
    for (int i = 0; vendor_present && i < names.count; i++) {
        const char *name = source_skip_blanks(names.list[i]);
        const struct gpu *known = find_device(gpus, vendor, name);
        /* As in the runtimes, an entry that names nothing ends the list. */
        if (!known && strncmp(name, "GPU-", 4) != 0 && strncmp(name, "MIG-", 4) != 0)
            break;
        struct gpu unplaced = {.vendor = vendor, .cpus = hwloc_get_root_obj(topology)->cpuset};
        struct gpu gpu = known ? *known : unplaced;
        if (name[strspn(name, "0123456789")])
            snprintf(gpu.device, sizeof gpu.device, "%s", name);
        APPEND(kept.list, kept.count, gpu);
    }
    words_clear(&names);
    free(gpus->list);
    *gpus = kept;
}

/* NULL when the machine has none of the vendor's GPUs. */
static char *device_list(const struct gpus *gpus, hwloc_const_bitmap_t chosen,
                         enum gpu_vendor vendor)
{
    char *list = NULL;
    for (int i = 0; i < gpus->count; i++) {
        if (gpus->list[i].vendor != vendor)
            continue;
        if (!list)
            list = alloc_string("");
        if (hwloc_bitmap_isset(chosen, i)) {
            char *longer = alloc_printf("%s%s%s", list, *list ? "," : "", gpus->list[i].device);
            free(list);
            list = longer;
        }
    }
    return list;
}

static void add_variable(struct gpu_variables *variables, const char *name, char *value)
{
    variables->list[variables->count++] = (struct gpu_variable){name, value, false};
}

static void add_device_list(struct gpu_variables *variables, enum gpu_vendor vendor, char *list)
{
    variables->list[variables->count++] =
        (struct gpu_variable){vendors[vendor].variable, list, true};
}

struct gpu_variables gpus_variables(const struct gpus *gpus, hwloc_const_bitmap_t chosen)
{
    struct gpu_variables variables = {0};
    if (!chosen)
        return variables;

    char *nvidia = device_list(gpus, chosen, GPU_NVIDIA);
    if (nvidia) {
        add_device_list(&variables, GPU_NVIDIA, nvidia);
        add_variable(&variables, "CUDA_DEVICE_ORDER", alloc_string("PCI_BUS_ID"));
    }
    char *amd = device_list(gpus, chosen, GPU_AMD);
    if (amd) {
        /* HIP would apply either of these to what ROCr has left. */
        add_device_list(&variables, GPU_AMD, amd);
        add_variable(&variables, "HIP_VISIBLE_DEVICES", NULL);
        if (!nvidia)
            add_variable(&variables, vendors[GPU_NVIDIA].variable, NULL);
    }
    char *intel = device_list(gpus, chosen, GPU_INTEL);
    if (intel) {
        add_device_list(&variables, GPU_INTEL, intel);
        add_variable(&variables, "ZE_FLAT_DEVICE_HIERARCHY", alloc_string("COMPOSITE"));
        add_variable(&variables, "ZE_ENABLE_PCI_ID_DEVICE_ORDER", alloc_string("1"));
    }
    return variables;
}

void gpu_variables_clear(struct gpu_variables *variables)
{
    while (variables->count > 0)
        free(variables->list[--variables->count].value);
}
