#include "launcher/engine/description.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "placement/base/sets.h"
#include "placement/output/json.h"

/* Like nodes differ by what their kernels have kept. */
static const unsigned long long MEMORY_GRAIN = 64 << 20;

static json_t *describe_gpu(const struct gpu *gpu)
{
    return json_pack("{si si ss ss ss ss sI si so}", "vendor", gpu->vendor, "number", gpu->number,
                     "bus_id", gpu->bus_id, "device", gpu->device, "identity", gpu->identity,
                     "model", gpu->model, "mib", (json_int_t)gpu->mib, "fabric", gpu->fabric,
                     "cpus", json_set_list(gpu->reach[REACH_NEXT_TO]));
}

/* Serial numbers and addresses are among the objects' infos, which the planner does not read. */
static void strip(hwloc_obj_t object)
{
    object->infos_count = 0;
    object->io_first_child = object->misc_first_child = NULL;
    for (hwloc_obj_t child = object->memory_first_child; child; child = child->next_sibling) {
        if (child->type != HWLOC_OBJ_NUMANODE)
            continue;
        if (child->attr->numanode.local_memory > MEMORY_GRAIN)
            child->attr->numanode.local_memory -= child->attr->numanode.local_memory % MEMORY_GRAIN;
        child->attr->numanode.page_types_len = 0;
    }
}

char *description_write(struct machine *machine)
{
    json_t *gpus = json_array();
    for (int i = 0; i < machine->gpus.count; i++)
        json_array_append_new(gpus, describe_gpu(&machine->gpus.list[i]));
    for (int depth = 0; depth < hwloc_topology_get_depth(machine->topology); depth++)
        for (hwloc_obj_t object = NULL;
             (object = hwloc_get_next_obj_by_depth(machine->topology, depth, object));)
            strip(object);

    char *xml = NULL;
    int length;
    hwloc_topology_export_xmlbuffer(machine->topology, &xml, &length, 0);
    json_t *whole = json_pack("{ss so so sb sb}", "topology", alloc_checked(xml), "cpus",
                              json_set_list(machine->allowed_cpus), "gpus", gpus, "gpus_sought",
                              machine->gpus.sought, "tiles", machine->gpus.tiles_inherited);
    char *text = alloc_checked(json_dumps(whole, JSON_COMPACT));
    json_decref(whole);
    hwloc_free_xmlbuffer(machine->topology, xml);
    return text;
}

static int add_gpu(struct machine *machine, json_t *described)
{
    struct gpu gpu = {0};
    const char *bus_id, *device, *identity, *model, *list;
    int vendor;
    json_int_t mib;
    if (json_unpack(described, "{si si ss ss ss ss sI si ss}", "vendor", &vendor, "number",
                    &gpu.number, "bus_id", &bus_id, "device", &device, "identity", &identity,
                    "model", &model, "mib", &mib, "fabric", &gpu.fabric, "cpus", &list) < 0 ||
        vendor < 0 || vendor >= GPU_VENDOR_COUNT)
        return -1;
    gpu.vendor = vendor;
    gpu.mib = mib;
    SET_TEXT(gpu.bus_id, bus_id);
    SET_TEXT(gpu.device, device);
    SET_TEXT(gpu.identity, identity);
    SET_TEXT(gpu.model, model);

    hwloc_cpuset_t cpus = set_new();
    hwloc_bitmap_list_sscanf(cpus, list);
    hwloc_obj_t locality = hwloc_get_obj_covering_cpuset(machine->topology, cpus);
    gpu_locate(&gpu, machine->topology, locality ? locality->cpuset : NULL);
    hwloc_bitmap_free(cpus);
    APPEND(machine->gpus.list, machine->gpus.count, gpu);
    return 0;
}

struct machine *description_read(const char *text, struct error *error)
{
    json_t *whole = json_loads(text, 0, NULL), *gpus = NULL;
    const char *xml, *cpus;
    int sought, tiles;
    bool unpacked = json_unpack(whole, "{ss ss so sb sb}", "topology", &xml, "cpus", &cpus, "gpus",
                                &gpus, "gpus_sought", &sought, "tiles", &tiles) == 0;
    struct machine *machine = unpacked ? machine_from_xml(xml) : NULL;
    int status = machine ? hwloc_bitmap_list_sscanf(machine->allowed_cpus, cpus) : -1;
    for (size_t i = 0; status == 0 && i < json_array_size(gpus); i++)
        status = add_gpu(machine, json_array_get(gpus, i));
    json_decref(whole);
    if (status == 0) {
        machine->gpus.sought = sought;
        machine->gpus.tiles_inherited = tiles;
        return machine;
    }
    machine_destroy(machine);
    error_set(error,
              "its description of itself cannot be read; do all hosts have the same rankseat?");
    return NULL;
}
