#include "launcher/hosts/hardware.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "launcher/hosts/nvml.h"
#include "shim/gpu_visibility.h"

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

static void inherit(struct machine *machine, enum gpu_vendor vendor, const char *variable)
{
    const char *visible = getenv(variable);
    int before = machine->gpus.count;
    if (visible)
        gpus_narrow(&machine->gpus, machine->topology, vendor, visible);
    if (machine->gpus.count < before)
        machine->gpus.narrowed_by = variable;
}

static void inherit_amd(struct machine *machine)
{
    static const char *const layered[] = {GPU_LIST_HIP, GPU_LIST_CUDA, GPU_LIST_OPENCL};
    const char *lowest = getenv(gpu_vendor_variable(GPU_AMD));
    inherit(machine, GPU_AMD, gpu_vendor_variable(GPU_AMD));
    for (int i = 0; i < LENGTH(layered); i++) {
        const char *visible = getenv(layered[i]);
        if (!visible)
            continue;
        /* A scheduler that writes one list into every variable means it once. */
        if (!lowest || strcmp(visible, lowest) != 0)
            inherit(machine, GPU_AMD, layered[i]);
        return;
    }
}

/* Level Zero counts tiles unless it is told to count cards, and takes an empty mask for no mask. */
static void inherit_intel(struct machine *machine)
{
    const char *mask = getenv(gpu_vendor_variable(GPU_INTEL)),
               *hierarchy = getenv("ZE_FLAT_DEVICE_HIERARCHY");
    if (!mask || !*mask)
        return;
    machine->gpus.tiles_inherited = !hierarchy || strcmp(hierarchy, "COMPOSITE") != 0;
    inherit(machine, GPU_INTEL, gpu_vendor_variable(GPU_INTEL));
}

/* hwloc's plugins find GPUs and read XML. Loading them, with X11 and ICU behind them, would take
 * a third of a short launch. */
static struct machine *discover(enum machine_detail detail, struct error *error)
{
    bool plain =
        detail == MACHINE_WITHOUT_GPUS && !getenv("HWLOC_PLUGINS_PATH") && !getenv("HWLOC_XMLFILE");
    if (plain)
        setenv("HWLOC_PLUGINS_PATH", "/dev/null", 1);
    struct machine *machine = machine_discover(detail, error);
    if (plain)
        unsetenv("HWLOC_PLUGINS_PATH");
    return machine;
}

struct machine *hardware_describe(struct machine *machine, const struct gpu_descriptions *described,
                                  struct error *error)
{
    if (!machine || !machine->gpus.sought || !described ||
        gpu_descriptions_apply(described, &machine->gpus, machine->topology, error) == 0)
        return machine;
    machine_destroy(machine);
    return NULL;
}

struct machine *hardware_load(const char *topology, const struct gpu_descriptions *described,
                              enum machine_detail detail, struct error *error)
{
    struct machine *machine = topology ? machine_load(topology, error) : discover(detail, error);
    if (!machine || !machine->gpus.sought)
        return machine;
    if (!topology)
        ask_drivers(machine);
    if (!hardware_describe(machine, described, error))
        return NULL;
    inherit(machine, GPU_NVIDIA, gpu_vendor_variable(GPU_NVIDIA));
    inherit_amd(machine);
    inherit_intel(machine);
    return machine;
}
