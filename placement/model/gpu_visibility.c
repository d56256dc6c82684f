#include "placement/model/gpu_visibility.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/sets.h"
#include "base/text.h"
#include "placement/model/request.h"
#include "shim/gpu_visibility.h"

hwloc_bitmap_t gpus_of_mps_daemon(const struct plan *plan, int rank)
{
    const struct seat *seat = plan_seat(plan, rank);
    const struct gpu *gpus = plan_node(plan, rank)->machine->gpus.list;
    enum mps_scope scope = plan_request(plan)->gpus.mps;
    int own = scope && seat->binding->gpus ? hwloc_bitmap_first(seat->binding->gpus) : -1;

    hwloc_bitmap_t served = set_new();
    if (own < 0 || gpus[own].vendor != GPU_NVIDIA)
        return served;
    FOR_EACH_ID (gpu, plan_gpus_on(plan, seat->host))
        if (gpus[gpu].vendor == GPU_NVIDIA &&
            (scope == MPS_PER_HOST || gpu == own ||
             (scope == MPS_PER_SOCKET && gpus[gpu].socket == gpus[own].socket)))
            hwloc_bitmap_set(served, gpu);
    return served;
}

/* An MPS daemon numbers the GPUs that it serves from 0. A UUID holds anywhere. */
static void write_devices(const struct gpus *gpus, hwloc_const_bitmap_t chosen,
                          enum gpu_vendor vendor, hwloc_const_bitmap_t served, FILE *out)
{
    for (int i = 0, served_before = 0; i < gpus->count; i++) {
        const struct gpu *gpu = &gpus->list[i];
        bool is_served = served && hwloc_bitmap_isset(served, i);
        if (gpu->vendor == vendor && hwloc_bitmap_isset(chosen, i)) {
            fputs(ftell(out) > 0 ? "," : "", out);
            if (is_served && isdigit((unsigned char)*gpu->device))
                fprintf(out, "%d", served_before);
            else
                fputs(gpu->device, out);
        }
        served_before += is_served;
    }
}

char *gpu_device_list(const struct gpus *gpus, hwloc_const_bitmap_t chosen, enum gpu_vendor vendor)
{
    struct text list;
    write_devices(gpus, chosen, vendor, NULL, text_open(&list));
    return text_close(&list);
}

/* NULL when the variable is to be removed. */
static char *visible_devices(const struct plan *plan, int rank, enum gpu_vendor vendor)
{
    const struct gpu_request *request = &plan_request(plan)->gpus;
    const struct seat *seat = plan_seat(plan, rank);
    const struct gpus *gpus = &plan_node(plan, rank)->machine->gpus;
    hwloc_bitmap_t served = gpus_of_mps_daemon(plan, rank), peers = set_new();
    bool under_mps = vendor == GPU_NVIDIA && !hwloc_bitmap_iszero(served);
    if (request->reordered && !hwloc_bitmap_iszero(seat->binding->gpus))
        hwloc_bitmap_andnot(peers, under_mps ? served : plan_gpus_on(plan, seat->host),
                            seat->binding->gpus);

    char *devices = NULL;
    if (!under_mps || !request->mps_alone_hides) {
        struct text list;
        write_devices(gpus, seat->binding->gpus, vendor, served, text_open(&list));
        write_devices(gpus, peers, vendor, served, list.out);
        devices = text_close(&list);
    }
    hwloc_bitmap_free(served);
    hwloc_bitmap_free(peers);
    return devices;
}

/* Where nobody has looked, any vendor's may be there. */
static bool may_have(const struct gpus *gpus, enum gpu_vendor vendor)
{
    for (int i = 0; i < gpus->count; i++)
        if (gpus->list[i].vendor == vendor)
            return true;
    return !gpus->sought;
}

static void add(struct gpu_variables *variables, const char *name, const char *value)
{
    variables->list[variables->count++] =
        (struct gpu_variable){name, value ? alloc_string(value) : NULL, false};
}

/* Takes over devices. */
static void add_vendor(struct gpu_variables *variables, const struct gpus *gpus,
                       enum gpu_vendor vendor, char *devices)
{
    variables->list[variables->count++] =
        (struct gpu_variable){gpu_vendor_variable(vendor), devices, devices != NULL};
    if (!gpus->sought || (vendor == GPU_INTEL && gpus->tiles_inherited))
        return;
    if (vendor == GPU_NVIDIA) {
        add(variables, "CUDA_DEVICE_ORDER", "PCI_BUS_ID");
    } else if (vendor == GPU_INTEL) {
        add(variables, "ZE_FLAT_DEVICE_HIERARCHY", "COMPOSITE");
        add(variables, "ZE_ENABLE_PCI_ID_DEVICE_ORDER", "1");
    } else {
        /* HIP would apply any of these to what ROCr has left. */
        add(variables, GPU_LIST_HIP, NULL);
        add(variables, GPU_LIST_OPENCL, NULL);
        if (!may_have(gpus, GPU_NVIDIA))
            add(variables, gpu_vendor_variable(GPU_NVIDIA), NULL);
    }
}

struct gpu_variables gpu_variables_of(const struct plan *plan, int rank)
{
    const struct gpus *gpus = &plan_node(plan, rank)->machine->gpus;
    struct gpu_variables variables = {0};
    for (int vendor = 0; vendor < GPU_VENDOR_COUNT; vendor++)
        if (plan_seat(plan, rank)->binding->gpus && may_have(gpus, vendor))
            add_vendor(&variables, gpus, vendor, visible_devices(plan, rank, vendor));
    return variables;
}

struct gpu_variables gpu_variables_showing(const struct gpus *gpus, hwloc_const_bitmap_t chosen)
{
    struct gpu_variables variables = {0};
    for (int vendor = 0; vendor < GPU_VENDOR_COUNT; vendor++)
        if (may_have(gpus, vendor))
            add_vendor(&variables, gpus, vendor, gpu_device_list(gpus, chosen, vendor));
    return variables;
}

void gpu_variables_clear(struct gpu_variables *variables)
{
    while (variables->count > 0)
        free(variables->list[--variables->count].value);
}
