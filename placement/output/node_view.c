#include "placement/output/node_view.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/sets.h"
#include "base/text.h"
#include "placement/output/json.h"
#include "placement/output/table.h"

/* The overview is to fit a screen, so it joins NUMA nodes past that many rows. */
enum { OVERVIEW_ROWS = 16, OVERVIEW_CELL = 19 };

static int domains_per_row(const struct node *node)
{
    return howmany(node->domain_count, OVERVIEW_ROWS);
}

/* Takes over text, which may be empty or long. */
static void add_short(struct words *cells, char *text)
{
    if (strlen(text) > OVERVIEW_CELL)
        words_add(cells, alloc_printf("%.*s...", OVERVIEW_CELL - 3, text));
    else
        words_add(cells, alloc_string(*text ? text : "-"));
    free(text);
}

static char *cards_near(const struct network *network, hwloc_const_cpuset_t cpus)
{
    struct text names;
    FILE *out = text_open(&names);
    for (int i = 0; i < network->count; i++)
        if (hwloc_bitmap_intersects(network->places[i].reach[REACH_NUMA_NODE], cpus))
            fprintf(out, "%s%s", ftell(out) > 0 ? "," : "", network->cards[i].name);
    return text_close(&names);
}

static void overview_row(const void *context, int row, struct words *cells)
{
    enum { NUMA_NODES, SOCKETS, CORES, CPUS, L3S, GPUS, SET_COUNT };
    const struct node *node = context;
    if (row < 0) {
        words_split(cells, "NUMA SOCKET CORES CPUS L3 GPUS NETWORK", ' ');
        return;
    }
    hwloc_bitmap_t sets[SET_COUNT];
    for (int i = 0; i < SET_COUNT; i++)
        sets[i] = set_new();
    for (int i = 0; i < node->core_count; i++) {
        const struct core *core = &node->cores[i];
        if (core->domain / domains_per_row(node) != row)
            continue;
        hwloc_bitmap_set(sets[NUMA_NODES], node->domains[core->domain].id);
        hwloc_bitmap_set(sets[SOCKETS], core->package);
        hwloc_bitmap_set(sets[CORES], i);
        hwloc_bitmap_or(sets[CPUS], sets[CPUS], core->cpus);
        if (core->l3 >= 0)
            hwloc_bitmap_set(sets[L3S], core->l3);
    }
    for (int i = 0; i < node->machine->gpus.count; i++)
        if (hwloc_bitmap_intersects(node->machine->gpus.list[i].reach[REACH_NUMA_NODE], sets[CPUS]))
            hwloc_bitmap_set(sets[GPUS], i);

    for (int i = 0; i < SET_COUNT; i++)
        add_short(cells, set_list(sets[i]));
    add_short(cells, cards_near(&node->machine->network, sets[CPUS]));
    for (int i = 0; i < SET_COUNT; i++)
        hwloc_bitmap_free(sets[i]);
}

static void core_row(const void *context, int index, struct words *cells)
{
    const struct node *node = context;
    if (index < 0) {
        words_split(cells, "CORE SOCKET NUMA CPUS LOGICAL KIND L3", ' ');
        return;
    }
    const struct core *core = &node->cores[index];
    int last_cpu = core->first_cpu + core->cpu_count - 1;
    words_add(cells, alloc_printf("%d", index));
    words_add(cells, alloc_printf("%d", core->package));
    words_add(cells, alloc_printf("%d", node->domains[core->domain].id));
    words_add(cells, set_list(core->cpus));
    words_add(cells, alloc_printf(core->cpu_count > 1 ? "%d-%d" : "%d", core->first_cpu, last_cpu));
    words_add(cells, alloc_string(core->performance ? "performance" : "efficiency"));
    words_add(cells, alloc_printf(core->l3 < 0 ? "-" : "%d", core->l3));
}

static void memory_row(const void *context, int index, struct words *cells)
{
    if (index < 0) {
        words_split(cells, "NUMA,KIND,MIB,ERF RANGE", ',');
        return;
    }
    const struct memory_node *memory = &((const struct node *)context)->memory.nodes[index];
    words_add(cells, alloc_printf("%d", memory->id));
    words_add(cells, alloc_string(memory_kind_name(memory->kind)));
    words_add(cells, alloc_printf(memory->mib ? "%lld" : "unknown", memory->mib));
    words_add(cells, alloc_printf(memory->mib ? "%lld-%lld" : "-", memory->address,
                                  memory->address + memory->mib - 1));
}

static void gpu_row(const void *context, int index, struct words *cells)
{
    if (index < 0) {
        words_split(
            cells, "GPU,VENDOR,MODEL,MIB,BUS ID,SOCKET,NEAR CPUS,LINK GROUP,DEVICE,UUID,NUMA", ',');
        return;
    }
    const struct gpu *gpu = &((const struct node *)context)->machine->gpus.list[index];
    words_add(cells, alloc_printf("%d", index));
    words_add(cells, alloc_string(gpu_vendor_name(gpu->vendor)));
    words_add(cells, alloc_string(*gpu->model ? gpu->model : "-"));
    words_add(cells, alloc_printf(gpu->mib ? "%lld" : "-", gpu->mib));
    words_add(cells, alloc_string(*gpu->bus_id ? gpu->bus_id : "-"));
    words_add(cells, alloc_printf("%d", gpu->socket));
    words_add(cells, set_list(gpu->reach[REACH_NEXT_TO]));
    words_add(cells, alloc_printf(gpu->fabric ? "%d" : "-", gpu->fabric));
    words_add(cells, alloc_string(strcmp(gpu->device, gpu->uuid) == 0 ? "by UUID" : gpu->device));
    words_add(cells, alloc_string(*gpu->uuid ? gpu->uuid : "-"));
    words_add(cells, alloc_printf(gpu->numa_node < 0 ? "-" : "%d", gpu->numa_node));
}

static void card_row(const void *context, int index, struct words *cells)
{
    if (index < 0) {
        words_split(cells, "NETWORK,KIND,BUS ID,NEAR CPUS", ',');
        return;
    }
    const struct network_card *card = &((const struct network *)context)->cards[index];
    words_add(cells, alloc_string(card->name));
    words_add(cells, alloc_string(card_kind_name(card->kind)));
    words_add(cells, alloc_string(*card->bus_id ? card->bus_id : "-"));
    words_add(cells, alloc_string(card->cpus));
}

char *node_summary(const struct node *node)
{
    int gpus = node->machine->gpus.count;
    return alloc_printf("%d socket%s, %d core%s, %d CPU%s, %d NUMA node%s, %d GPU%s",
                        node->package_count, plural(node->package_count), node->core_count,
                        plural(node->core_count), node->cpu_count, plural(node->cpu_count),
                        node->memory.count, plural(node->memory.count), gpus, plural(gpus));
}

void node_write_table(const struct node *node, const char *host, FILE *out)
{
    int gpus = node->machine->gpus.count;
    char *summary = node_summary(node);
    fprintf(out, "%s: %s\n", host, summary);
    free(summary);
    fprintf(out, "reserved CPUs: %s\n", set_brief(node->reserved).text);
    if (node->reserved_mib > 0)
        fprintf(out, "reserved memory: %lld MiB\n", node->reserved_mib);
    fputc('\n', out);
    table_write(overview_row, node, howmany(node->domain_count, domains_per_row(node)), out);
    fputc('\n', out);
    table_write(core_row, node, node->core_count, out);
    fputc('\n', out);
    table_write(memory_row, node, node->memory.count, out);
    if (gpus > 0) {
        fputc('\n', out);
        table_write(gpu_row, node, gpus, out);
    }
    if (node->machine->network.count > 0) {
        fputc('\n', out);
        table_write(card_row, &node->machine->network, node->machine->network.count, out);
    }
}

static json_t *number_or_null(int number)
{
    return number < 0 ? json_null() : json_integer(number);
}

static json_t *describe_cards(const struct network *network)
{
    json_t *cards = json_array();
    for (int i = 0; i < network->count; i++) {
        const struct network_card *card = &network->cards[i];
        json_array_append_new(cards, json_pack("{ss ss ss ss}", "name", card->name, "kind",
                                               card_kind_name(card->kind), "bus_id", card->bus_id,
                                               "cpus", card->cpus));
    }
    return cards;
}

void node_write_json(const struct node *node, const char *host, FILE *out)
{
    json_t *cores = json_array(), *memories = json_array(), *gpus = json_array();
    for (const struct core *core = node->cores; core != node->cores + node->core_count; core++)
        json_array_append_new(
            cores, json_pack("{so si si sb so}", "cpus", json_set_list(core->cpus), "socket",
                             core->package, "numa_node", node->domains[core->domain].id,
                             "performance", core->performance, "l3", number_or_null(core->l3)));
    for (int i = 0; i < node->memory.count; i++) {
        const struct memory_node *memory = &node->memory.nodes[i];
        json_array_append_new(memories, json_pack("{si ss sI}", "id", memory->id, "kind",
                                                  memory_kind_name(memory->kind), "mib",
                                                  (json_int_t)memory->mib));
    }
    for (int i = 0; i < node->machine->gpus.count; i++) {
        const struct gpu *gpu = &node->machine->gpus.list[i];
        json_array_append_new(gpus, json_pack("{ss ss ss ss ss sI si si so so}", "vendor",
                                              gpu_vendor_name(gpu->vendor), "model", gpu->model,
                                              "bus_id", gpu->bus_id, "uuid", gpu->uuid, "device",
                                              gpu->device, "mib", (json_int_t)gpu->mib,
                                              "link_group", gpu->fabric, "socket", gpu->socket,
                                              "cpus", json_set_list(gpu->reach[REACH_NEXT_TO]),
                                              "numa_node", number_or_null(gpu->numa_node)));
    }

    json_t *view = json_pack(
        "{ss si ss so so sI so so so so}", "format", "rankseat-node", "version", 1, "host", host,
        "cpus", json_set_list(node->cpus), "reserved_cpus", json_set_list(node->reserved),
        "reserved_mib", (json_int_t)node->reserved_mib, "cores", cores, "numa_nodes", memories,
        "gpus", gpus, "network_devices", describe_cards(&node->machine->network));
    json_dumpf(view, out, JSON_INDENT(1));
    fputc('\n', out);
    json_decref(view);
}
