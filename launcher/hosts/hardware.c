#include "launcher/hosts/hardware.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "launcher/hosts/drm.h"
#include "launcher/hosts/nvml.h"
#include "placement/model/gpu_names.h"
#include "shim/gpu_visibility.h"
#include "shim/network.h"

/* hwloc takes the kernel's files from another folder if it is told to, and then so must we. */
static const char *file_root(void)
{
    const char *root = getenv("HWLOC_FSROOT");
    return root ? root : "";
}

/* The kernel knows more of them than hwloc: which are up, and Slingshot's names. */
static void read_network_cards(struct machine *machine)
{
    if (getenv("HWLOC_XMLFILE") && !hwloc_topology_is_thissystem(machine->topology))
        return;
    int count;
    char *sysfs = alloc_printf("%s/sys", file_root());
    struct network_card *cards = network_read_cards(sysfs, &count);
    network_adopt(&machine->network, machine->topology, cards, count);
    free(sysfs);
}

static void ask_drivers(struct machine *machine)
{
    struct gpus *gpus = &machine->gpus;
    for (int i = 0; i < gpus->count; i++)
        *gpus->list[i].device = '\0';
    drm_revise_gpus(gpus, machine->topology, file_root());
    nvml_revise_gpus(gpus, machine->topology);
    gpus_number(gpus);
    gpus->from_drivers = true;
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

/* Level Zero counts tiles unless it is told to count cards, which a mask such as 0.1 presumes. It
 * takes an empty mask for no mask, and puts integrated graphics last unless it is told to go by the
 * bus. */
static void inherit_intel(struct machine *machine)
{
    struct gpus *gpus = &machine->gpus;
    const char *mask = getenv(gpu_vendor_variable(GPU_INTEL)),
               *by_bus = getenv("ZE_ENABLE_PCI_ID_DEVICE_ORDER");
    bool masked = mask && *mask;
    enum intel_hierarchy hierarchy = gpu_hierarchy_parse(getenv(GPU_INTEL_HIERARCHY));
    gpus->counts_tiles = hierarchy ? hierarchy == HIERARCHY_TILES : masked && !strchr(mask, '.');
    gpus_name_intel(gpus, gpus->integrated && by_bus && strtol(by_bus, NULL, 10) != 0);
    if (masked)
        inherit(machine, GPU_INTEL, gpu_vendor_variable(GPU_INTEL));
}

/* hwloc's plugins find GPUs and read XML. Loading them, with X11 and ICU behind them, would take
 * a third of a short launch. */
static struct machine *discover(enum machine_detail detail, struct error *error)
{
    bool plain =
        detail != MACHINE_WITH_GPUS && !getenv("HWLOC_PLUGINS_PATH") && !getenv("HWLOC_XMLFILE");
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
    if (machine && !topology && detail >= MACHINE_WITH_NETWORK)
        read_network_cards(machine);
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
