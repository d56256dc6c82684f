#include "launcher/hosts/nvml.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* What follows, down to struct nvml, is NVML's documented binary interface. */
enum { SUCCESS = 0, NO_PERMISSION = 4, MIG_ENABLED = 1, CAPABILITY_NVLINK = 2, PEERS_OK = 0 };

typedef struct nvml_device *handle;

struct pci_info {
    char short_bus_id[16];
    unsigned domain, bus, device, device_id, subsystem_id;
    char bus_id[32];
};

struct memory_info {
    unsigned long long total, free, used;
};

/* The calls after get_pci may be missing. */
struct nvml {
    void *library;
    int (*init)(void);
    int (*shutdown)(void);
    int (*get_count)(unsigned *count);
    int (*get_device)(unsigned index, handle *device);
    int (*get_pci)(handle device, struct pci_info *pci);
    int (*get_uuid)(handle device, char *uuid, unsigned size);
    int (*get_name)(handle device, char *name, unsigned size);
    int (*get_memory)(handle device, struct memory_info *memory);
    int (*get_peering)(handle one, handle other, int capability, int *status);
    int (*get_mode)(handle device, int *mode);
    int (*set_mode)(handle device, int mode);
    int (*get_mig_mode)(handle device, unsigned *current, unsigned *pending);
    int (*get_mig_limit)(handle device, unsigned *count);
    int (*get_mig_instance)(handle device, unsigned index, handle *instance);
    const char *(*explain)(int result);
};

static bool nvml_open(struct nvml *nvml)
{
    void *library = dlopen("libnvidia-ml.so.1", RTLD_LAZY | RTLD_LOCAL);
    if (!library)
        return false;
    *nvml = (struct nvml){.library = library,
                          .init = dlsym(library, "nvmlInit_v2"),
                          .shutdown = dlsym(library, "nvmlShutdown"),
                          .get_count = dlsym(library, "nvmlDeviceGetCount_v2"),
                          .get_device = dlsym(library, "nvmlDeviceGetHandleByIndex_v2"),
                          .get_pci = dlsym(library, "nvmlDeviceGetPciInfo_v3"),
                          .get_uuid = dlsym(library, "nvmlDeviceGetUUID"),
                          .get_name = dlsym(library, "nvmlDeviceGetName"),
                          .get_memory = dlsym(library, "nvmlDeviceGetMemoryInfo"),
                          .get_peering = dlsym(library, "nvmlDeviceGetP2PStatus"),
                          .get_mode = dlsym(library, "nvmlDeviceGetComputeMode"),
                          .set_mode = dlsym(library, "nvmlDeviceSetComputeMode"),
                          .get_mig_mode = dlsym(library, "nvmlDeviceGetMigMode"),
                          .get_mig_limit = dlsym(library, "nvmlDeviceGetMaxMigDeviceCount"),
                          .get_mig_instance = dlsym(library, "nvmlDeviceGetMigDeviceHandleByIndex"),
                          .explain = dlsym(library, "nvmlErrorString")};
    if (nvml->init && nvml->shutdown && nvml->get_count && nvml->get_device && nvml->get_pci &&
        nvml->init() == SUCCESS)
        return true;
    dlclose(library);
    return false;
}

/* Nothing of NVML may be running when the launcher forks. */
static void nvml_close(struct nvml *nvml)
{
    nvml->shutdown();
    dlclose(nvml->library);
}

struct sighting {
    struct gpu gpu;
    handle device; /* NULL for all but NVIDIA's whole GPUs */
};

struct sightings {
    struct sighting *list;
    int count;
    bool denied; /* some GPU, by a cgroup */
    bool unsure; /* of how CUDA counts them: it may or may not count one that NVML cannot reach */
};

static void read_facts(const struct nvml *nvml, handle device, struct gpu *gpu)
{
    struct memory_info memory;
    if (nvml->get_memory && nvml->get_memory(device, &memory) == SUCCESS)
        gpu->mib = (long long)(memory.total >> 20);
    if (nvml->get_name)
        nvml->get_name(device, gpu->model, sizeof gpu->model);
    if (nvml->get_uuid)
        nvml->get_uuid(device, gpu->uuid, sizeof gpu->uuid);
}

/* Those that this process may open, in bus order. */
static struct sightings list_devices(const struct nvml *nvml)
{
    struct sightings sightings = {0};
    unsigned total = 0;
    nvml->get_count(&total);
    for (unsigned index = 0; index < total; index++) {
        struct sighting seen = {.gpu.vendor = GPU_NVIDIA};
        struct pci_info pci = {0};
        int result = nvml->get_device(index, &seen.device);
        if (result != SUCCESS || nvml->get_pci(seen.device, &pci) != SUCCESS) {
            *(result == NO_PERMISSION ? &sightings.denied : &sightings.unsure) = true;
            continue;
        }
        snprintf(seen.gpu.bus_id, sizeof seen.gpu.bus_id, "%04x:%02x:%02x.0", pci.domain,
                 pci.bus & 0xff, pci.device & 0xff);
        read_facts(nvml, seen.device, &seen.gpu);
        APPEND(sightings.list, sightings.count, seen);
    }
    if (sightings.list)
        qsort(sightings.list, sightings.count, sizeof *sightings.list, gpu_compare_bus_ids);
    return sightings;
}

static bool in_mig_mode(const struct nvml *nvml, handle device)
{
    unsigned current, pending;
    return nvml->get_mig_mode && nvml->get_mig_limit && nvml->get_mig_instance &&
           nvml->get_mig_mode(device, &current, &pending) == SUCCESS && current == MIG_ENABLED;
}

/* A GPU in MIG mode runs nothing but in its instances. Its index means the first of them. */
static void add_instances(const struct nvml *nvml, const struct sighting *card,
                          struct sightings *all)
{
    unsigned limit = 0;
    nvml->get_mig_limit(card->device, &limit);
    for (unsigned slot = 0, found = 0; slot < limit; slot++) {
        handle instance;
        if (nvml->get_mig_instance(card->device, slot, &instance) != SUCCESS)
            continue;
        struct gpu gpu = card->gpu;
        gpu.partition = (int)slot;
        gpu.index = found++ ? -1 : gpu.index;
        read_facts(nvml, instance, &gpu);
        APPEND(all->list, all->count, (struct sighting){gpu});
    }
}

/* Programs parse the list as integers, so a UUID is written only where an index could mean another
 * GPU: beside MIG or a lost GPU, and under somebody's MPS daemon. */
static struct sightings name_gpus(const struct nvml *nvml, const struct sightings *cards,
                                  hwloc_topology_t topology)
{
    struct sightings all = {.unsure = cards->unsure || getenv("CUDA_MPS_PIPE_DIRECTORY")};
    for (int i = 0; i < cards->count; i++) {
        struct sighting card = cards->list[i];
        gpu_attach(&card.gpu, topology, hwloc_get_pcidev_by_busidstring(topology, card.gpu.bus_id));
        gpu_set_index(&card.gpu, i);
        if (in_mig_mode(nvml, card.device)) {
            add_instances(nvml, &card, &all);
            all.unsure = true;
        } else {
            APPEND(all.list, all.count, card);
        }
    }
    for (int i = 0; i < all.count && all.unsure; i++)
        if (*all.list[i].gpu.uuid)
            SET_TEXT(all.list[i].gpu.device, all.list[i].gpu.uuid);
    return all;
}

static void link_peers(const struct nvml *nvml, const struct sighting *sightings, int count,
                       struct gpus *gpus)
{
    for (int i = 0; i < count && nvml->get_peering; i++) {
        for (int j = 0, status; j < i; j++)
            if (sightings[i].device && sightings[j].device &&
                nvml->get_peering(sightings[i].device, sightings[j].device, CAPABILITY_NVLINK,
                                  &status) == SUCCESS &&
                status == PEERS_OK)
                gpus_link(gpus, i, j);
    }
}

void nvml_revise_gpus(struct gpus *gpus, hwloc_topology_t topology)
{
    struct nvml nvml;
    if (!nvml_open(&nvml))
        return;
    struct sightings cards = list_devices(&nvml), all = name_gpus(&nvml, &cards, topology);
    int on_the_bus = 0;
    for (int i = 0; i < gpus->count; i++) {
        on_the_bus += gpus->list[i].vendor == GPU_NVIDIA;
        if (gpus->list[i].vendor != GPU_NVIDIA)
            APPEND(all.list, all.count, (struct sighting){gpus->list[i]});
    }
    gpus->nvidia_renumbered = cards.denied || cards.count < on_the_bus;
    if (gpus->nvidia_renumbered)
        gpus->narrowed_by = HIDDEN_BY_SYSTEM;
    if (all.list)
        qsort(all.list, all.count, sizeof *all.list, gpu_compare_bus_ids);

    gpus->count = 0;
    for (int i = 0; i < all.count; i++)
        APPEND(gpus->list, gpus->count, all.list[i].gpu);
    link_peers(&nvml, all.list, all.count, gpus);
    free(cards.list);
    free(all.list);
    nvml_close(&nvml);
}

static int switch_mode(const struct nvml *nvml, handle device, int mode, struct error *error)
{
    int before = 0, result = nvml->get_mode(device, &before);
    if (result == SUCCESS && before != mode)
        result = nvml->set_mode(device, mode);
    if (result == SUCCESS)
        return before;
    return error_set(error, "NVML says \"%s\"; changing a compute mode takes root",
                     nvml->explain ? nvml->explain(result) : "no");
}

void nvml_swap_compute_modes(struct gpu_mode *modes, int count, struct error *error)
{
    struct nvml nvml;
    bool open = nvml_open(&nvml);
    struct sightings seen =
        open && nvml.get_mode && nvml.set_mode ? list_devices(&nvml) : (struct sightings){0};
    for (struct gpu_mode *change = modes; change != modes + count; change++) {
        int i = 0;
        while (i < seen.count && strcmp(seen.list[i].gpu.bus_id, change->gpu->bus_id) != 0)
            i++;
        change->mode = i < seen.count ? switch_mode(&nvml, seen.list[i].device, change->mode, error)
                       : open         ? error_set(error, "NVML does not know the GPU")
                              : error_set(error, "NVML is not installed, or does not start");
    }
    free(seen.list);
    if (open)
        nvml_close(&nvml);
}
