#include "launcher/hosts/nvml.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* What follows, down to struct nvml, is NVML's documented binary interface. */
enum { SUCCESS = 0, CAPABILITY_NVLINK = 2, PEERS_OK = 0 };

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
    handle device;
    struct gpu gpu;
};

/* Those that this process may open. */
static struct sighting *list_devices(const struct nvml *nvml, int *count)
{
    struct sighting *sightings = NULL;
    unsigned total = 0;
    *count = 0;
    nvml->get_count(&total);
    for (unsigned index = 0; index < total; index++) {
        struct sighting seen = {.gpu.vendor = GPU_NVIDIA};
        struct pci_info pci = {0};
        if (nvml->get_device(index, &seen.device) != SUCCESS ||
            nvml->get_pci(seen.device, &pci) != SUCCESS)
            continue;
        snprintf(seen.gpu.bus_id, sizeof seen.gpu.bus_id, "%04x:%02x:%02x.0", pci.domain,
                 pci.bus & 0xff, pci.device & 0xff);
        struct memory_info memory;
        if (nvml->get_memory && nvml->get_memory(seen.device, &memory) == SUCCESS)
            seen.gpu.mib = (long long)(memory.total >> 20);
        if (nvml->get_name)
            nvml->get_name(seen.device, seen.gpu.model, sizeof seen.gpu.model);
        if (nvml->get_uuid)
            nvml->get_uuid(seen.device, seen.gpu.uuid, sizeof seen.gpu.uuid);
        APPEND(sightings, *count, seen);
    }
    return sightings;
}

static int compare_bus_ids(const void *a, const void *b)
{
    const char *left = ((const struct sighting *)a)->gpu.bus_id,
               *right = ((const struct sighting *)b)->gpu.bus_id;
    return strlen(left) != strlen(right) ? (int)strlen(left) - (int)strlen(right)
                                         : strcmp(left, right);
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
    int count;
    struct sighting *sightings = list_devices(&nvml, &count);
    for (int i = 0; i < count; i++) {
        struct gpu *gpu = &sightings[i].gpu;
        gpu_attach(gpu, topology, hwloc_get_pcidev_by_busidstring(topology, gpu->bus_id));
        /* A UUID means the same GPU in any order of enumeration, and under any cgroup. */
        SET_TEXT(gpu->device, gpu->uuid);
    }
    for (int i = 0; i < gpus->count; i++)
        if (gpus->list[i].vendor != GPU_NVIDIA)
            APPEND(sightings, count, (struct sighting){.gpu = gpus->list[i]});
    if (sightings)
        qsort(sightings, count, sizeof *sightings, compare_bus_ids);

    gpus->count = 0;
    for (int i = 0; i < count; i++)
        APPEND(gpus->list, gpus->count, sightings[i].gpu);
    gpus_number(gpus);
    link_peers(&nvml, sightings, count, gpus);
    free(sightings);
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
    int seen = 0;
    struct sighting *sightings =
        open && nvml.get_mode && nvml.set_mode ? list_devices(&nvml, &seen) : NULL;
    for (struct gpu_mode *change = modes; change != modes + count; change++) {
        int i = 0;
        while (i < seen && strcmp(sightings[i].gpu.bus_id, change->gpu->bus_id) != 0)
            i++;
        change->mode = i < seen ? switch_mode(&nvml, sightings[i].device, change->mode, error)
                       : open   ? error_set(error, "NVML does not know the GPU")
                                : error_set(error, "NVML is not installed, or does not start");
    }
    free(sightings);
    if (open)
        nvml_close(&nvml);
}
