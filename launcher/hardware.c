#include "launcher/hardware.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "launcher/nvml.h"

/* A container shows every PCI device, but lets the runtimes count only those that they can open. */
static bool can_open(const struct gpu *gpu)
{
    if (gpu->vendor == GPU_NVIDIA || !*gpu->render_node)
        return true;
    char *path = alloc_printf("/dev/dri/%s", gpu->render_node);
    bool allowed = access(path, R_OK | W_OK) == 0;
    free(path);
    return allowed;
}

/* hwloc without RSMI does not know it, but AMD's driver does. */
static void read_amd_memory(struct gpu *gpu)
{
    char *path = alloc_printf("/sys/bus/pci/devices/%s/mem_info_vram_total", gpu->bus_id),
         bytes[32];
    FILE *file = fopen(path, "re");
    if (file && fgets(bytes, sizeof bytes, file))
        gpu->mib = strtoll(bytes, NULL, 10) >> 20;
    if (file)
        fclose(file);
    free(path);
}

static void ask_drivers(struct machine *machine)
{
    struct gpus *gpus = &machine->gpus;
    int kept = 0;
    for (int i = 0; i < gpus->count; i++) {
        struct gpu gpu = gpus->list[i];
        if (gpu.vendor == GPU_AMD && gpu.mib == 0)
            read_amd_memory(&gpu);
        *gpu.device = '\0';
        if (can_open(&gpu))
            gpus->list[kept++] = gpu;
    }
    gpus->count = kept;
    gpus_number(gpus);
    nvml_revise_gpus(gpus, machine->topology);
}

static void inherit_visibility(struct machine *machine, enum gpu_vendor vendor,
                               const char *variable)
{
    const char *visible = getenv(variable);
    if (visible)
        gpus_narrow(&machine->gpus, machine->topology, vendor, visible);
}

struct machine *hardware_load(const char *topology, const struct gpu_descriptions *described,
                              enum machine_detail detail, struct error *error)
{
    struct machine *machine =
        topology ? machine_load(topology, error) : machine_discover(detail, error);
    if (!machine || !machine->gpus.sought)
        return machine;
    if (!topology)
        ask_drivers(machine);
    if (described &&
        gpu_descriptions_apply(described, &machine->gpus, machine->topology, error) < 0) {
        machine_destroy(machine);
        return NULL;
    }
    for (int vendor = 0; vendor < GPU_VENDOR_COUNT; vendor++)
        inherit_visibility(machine, vendor, gpu_vendor_variable(vendor));
    inherit_visibility(machine, GPU_AMD,
                       getenv("HIP_VISIBLE_DEVICES") ? "HIP_VISIBLE_DEVICES"
                                                     : "CUDA_VISIBLE_DEVICES");
    return machine;
}
