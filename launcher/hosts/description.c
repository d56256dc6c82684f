#include "launcher/hosts/description.h"

#include <ctype.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "base/sets.h"
#include "placement/output/json.h"

/* Like nodes differ by what their kernels have kept. */
static const unsigned long long MEMORY_GRAIN = 64 << 20;

/* The ranks will run in another cgroup than the one that this was written in, so an index that
 * depends on the cgroup is sent as a UUID. */
static json_t *describe_gpu(const struct gpus *gpus, const struct gpu *gpu)
{
    bool by_uuid = gpu->vendor == GPU_NVIDIA && gpus->nvidia_renumbered && *gpu->uuid &&
                   isdigit((unsigned char)*gpu->device);
    json_t *bridges = json_array();
    for (int i = 0; i < gpu->bridge_count; i++)
        json_array_append_new(bridges, json_pack("[II]", (json_int_t)gpu->bridges[i].first,
                                                 (json_int_t)gpu->bridges[i].last));
    return json_pack(
        "{si si ss ss ss ss sI si so so ss si si}", "vendor", gpu->vendor, "number", gpu->number,
        "bus_id", gpu->bus_id, "device", by_uuid ? gpu->uuid : gpu->device, "identity",
        gpu->identity, "model", gpu->model, "mib", (json_int_t)gpu->mib, "fabric", gpu->fabric,
        "cpus", json_set_list(gpu->reach[REACH_NEXT_TO]), "bridges", bridges, "other_name",
        by_uuid ? gpu->device : gpu->other_name, "partition", gpu->partition, "tiles", gpu->tiles);
}

static json_t *describe_network(const struct network *network)
{
    json_t *cards = network->sought ? json_array() : NULL;
    for (int i = 0; i < network->count; i++) {
        const struct network_card *card = &network->cards[i];
        json_array_append_new(cards, json_pack("{ss ss ss si si si ss}", "name", card->name,
                                               "bus_id", card->bus_id, "cxi", card->cxi_name,
                                               "kind", card->kind, "port", card->port, "speed",
                                               card->speed, "cpus", card->cpus));
    }
    return cards;
}

/* Serial numbers and addresses are among the infos and the devices, which the planner does not
 * read. */
static void hide_particulars(hwloc_obj_t object)
{
    object->infos_count = 0;
    object->io_first_child = object->misc_first_child = NULL;
}

/* hwloc has no call that removes these, so objects are changed for the export and then put back. */
static char *export_without_particulars(hwloc_topology_t topology)
{
    struct saved {
        hwloc_obj_t object;
        struct hwloc_obj before;
        union hwloc_obj_attr_u attributes;
    } *saved = NULL;
    int count = 0;
    for (int depth = -1; depth < hwloc_topology_get_depth(topology); depth++) {
        int level = depth < 0 ? HWLOC_TYPE_DEPTH_NUMANODE : depth;
        for (hwloc_obj_t object = NULL;
             (object = hwloc_get_next_obj_by_depth(topology, level, object));) {
            APPEND(saved, count, (struct saved){object, *object, *object->attr});
            if (depth >= 0) {
                hide_particulars(object);
                continue;
            }
            hwloc_uint64_t *bytes = &object->attr->numanode.local_memory;
            *bytes -= *bytes > MEMORY_GRAIN ? *bytes % MEMORY_GRAIN : 0;
            object->attr->numanode.page_types_len = 0;
        }
    }
    char *xml = NULL;
    int length;
    hwloc_topology_export_xmlbuffer(topology, &xml, &length, 0);
    for (int i = 0; i < count; i++) {
        *saved[i].object = saved[i].before;
        *saved[i].object->attr = saved[i].attributes;
    }
    free(saved);
    return xml;
}

char *description_write(const struct machine *machine)
{
    json_t *gpus = json_array();
    for (int i = 0; i < machine->gpus.count; i++)
        json_array_append_new(gpus, describe_gpu(&machine->gpus, &machine->gpus.list[i]));
    char *xml = export_without_particulars(machine->topology);
    json_t *whole =
        json_pack("{ss so so sb sb sb so*}", "topology", alloc_checked(xml), "cpus",
                  json_set_list(machine->allowed_cpus), "gpus", gpus, "gpus_sought",
                  machine->gpus.sought, "tiles", machine->gpus.counts_tiles, "integrated",
                  machine->gpus.integrated, "network", describe_network(&machine->network));
    char *text = alloc_checked(json_dumps(whole, JSON_COMPACT));
    json_decref(whole);
    hwloc_free_xmlbuffer(machine->topology, xml);
    return text;
}

static int add_gpu(struct machine *machine, json_t *described)
{
    struct gpu gpu = {0};
    const char *bus_id, *device, *identity, *model, *list, *other_name = "";
    int vendor;
    json_int_t mib;
    if (json_unpack(described, "{si si ss ss ss ss sI si ss s?s s?i s?i}", "vendor", &vendor,
                    "number", &gpu.number, "bus_id", &bus_id, "device", &device, "identity",
                    &identity, "model", &model, "mib", &mib, "fabric", &gpu.fabric, "cpus", &list,
                    "other_name", &other_name, "partition", &gpu.partition, "tiles",
                    &gpu.tiles) < 0 ||
        vendor < 0 || vendor >= GPU_VENDOR_COUNT)
        return -1;
    gpu.vendor = vendor;
    gpu.mib = mib;
    SET_TEXT(gpu.bus_id, bus_id);
    SET_TEXT(gpu.device, device);
    SET_TEXT(gpu.other_name, other_name);
    SET_TEXT(gpu.identity, identity);
    SET_TEXT(gpu.model, model);
    json_t *bridges = json_object_get(described, "bridges");
    for (json_int_t first, last;
         gpu.bridge_count < MAX_BRIDGES &&
         json_unpack(json_array_get(bridges, gpu.bridge_count), "[II]", &first, &last) == 0;)
        gpu.bridges[gpu.bridge_count++] = (struct bus_range){first, last};

    hwloc_cpuset_t cpus = set_new();
    hwloc_bitmap_list_sscanf(cpus, list);
    hwloc_obj_t locality = hwloc_get_obj_covering_cpuset(machine->topology, cpus);
    gpu_locate(&gpu, machine->topology, locality ? locality->cpuset : NULL);
    hwloc_bitmap_free(cpus);
    APPEND(machine->gpus.list, machine->gpus.count, gpu);
    return 0;
}

static int add_network(struct machine *machine, json_t *described)
{
    int count = 0;
    struct network_card *cards = NEW(struct network_card, json_array_size(described));
    for (json_t *entry; (entry = json_array_get(described, count)); count++) {
        struct network_card *card = &cards[count];
        const char *name, *bus_id, *cxi_name, *cpus;
        int kind;
        if (json_unpack(entry, "{ss ss ss si si si ss}", "name", &name, "bus_id", &bus_id, "cxi",
                        &cxi_name, "kind", &kind, "port", &card->port, "speed", &card->speed,
                        "cpus", &cpus) < 0 ||
            kind < 0 || kind >= CARD_KINDS)
            break;
        SET_TEXT(card->name, name);
        SET_TEXT(card->bus_id, bus_id);
        SET_TEXT(card->cxi_name, cxi_name);
        card->kind = kind;
        card->cpus = alloc_string(cpus);
    }
    network_adopt(&machine->network, machine->topology, cards, count);
    return count == (int)json_array_size(described) ? 0 : -1;
}

struct machine *description_read(const char *text, struct error *error)
{
    json_t *whole = json_loads(text, 0, NULL), *gpus = NULL;
    const char *xml, *cpus;
    int sought, tiles, integrated = 0;
    bool unpacked =
        json_unpack(whole, "{ss ss so sb sb s?b}", "topology", &xml, "cpus", &cpus, "gpus", &gpus,
                    "gpus_sought", &sought, "tiles", &tiles, "integrated", &integrated) == 0;
    struct machine *machine = unpacked ? machine_from_xml(xml) : NULL;
    int status = machine ? hwloc_bitmap_list_sscanf(machine->allowed_cpus, cpus) : -1;
    for (size_t i = 0; status == 0 && i < json_array_size(gpus); i++)
        status = add_gpu(machine, json_array_get(gpus, i));
    if (status == 0 && json_object_get(whole, "network"))
        status = add_network(machine, json_object_get(whole, "network"));
    json_decref(whole);
    if (status == 0) {
        machine->gpus.sought = sought;
        machine->gpus.counts_tiles = tiles;
        machine->gpus.integrated = integrated;
        return machine;
    }
    machine_destroy(machine);
    error_set(error, "the host's topology cannot be read; check that all hosts have the same "
                     "version of rankseat");
    return NULL;
}
