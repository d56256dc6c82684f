#include "placement/output/node_view.h"

#include <stdlib.h>
#include <string.h>

#include "base/sets.h"
#include "placement/output/json.h"
#include "placement/output/table.h"

static void core_row(const void *context, int index, struct words *cells)
{
    const struct node *node = context;
    if (index < 0) {
        words_split(cells, "CORE SOCKET NUMA CPUS LOGICAL KIND", ' ');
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
        words_split(cells, "GPU,VENDOR,MODEL,MIB,BUS ID,SOCKET,NEAR CPUS,LINK GROUP,DEVICE,UUID",
                    ',');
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
    table_write(core_row, node, node->core_count, out);
    fputc('\n', out);
    table_write(memory_row, node, node->memory.count, out);
    if (gpus > 0) {
        fputc('\n', out);
        table_write(gpu_row, node, gpus, out);
    }
}

void node_write_json(const struct node *node, const char *host, FILE *out)
{
    json_t *cores = json_array(), *memories = json_array(), *gpus = json_array();
    for (const struct core *core = node->cores; core != node->cores + node->core_count; core++)
        json_array_append_new(cores, json_pack("{so si si sb}", "cpus", json_set_list(core->cpus),
                                               "socket", core->package, "numa_node",
                                               node->domains[core->domain].id, "performance",
                                               core->performance));
    for (int i = 0; i < node->memory.count; i++) {
        const struct memory_node *memory = &node->memory.nodes[i];
        json_array_append_new(memories, json_pack("{si ss sI}", "id", memory->id, "kind",
                                                  memory_kind_name(memory->kind), "mib",
                                                  (json_int_t)memory->mib));
    }
    for (int i = 0; i < node->machine->gpus.count; i++) {
        const struct gpu *gpu = &node->machine->gpus.list[i];
        json_array_append_new(gpus, json_pack("{ss ss ss ss ss sI si si so}", "vendor",
                                              gpu_vendor_name(gpu->vendor), "model", gpu->model,
                                              "bus_id", gpu->bus_id, "uuid", gpu->uuid, "device",
                                              gpu->device, "mib", (json_int_t)gpu->mib,
                                              "link_group", gpu->fabric, "socket", gpu->socket,
                                              "cpus", json_set_list(gpu->reach[REACH_NEXT_TO])));
    }

    json_t *view =
        json_pack("{ss si ss so so sI so so so}", "format", "rankseat-node", "version", 1, "host",
                  host, "cpus", json_set_list(node->cpus), "reserved_cpus",
                  json_set_list(node->reserved), "reserved_mib", (json_int_t)node->reserved_mib,
                  "cores", cores, "numa_nodes", memories, "gpus", gpus);
    json_dumpf(view, out, JSON_INDENT(1));
    fputc('\n', out);
    json_decref(view);
}
