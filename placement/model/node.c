#include "placement/model/node.h"

#include <stdlib.h>

#include "base/sets.h"

static int domain_index(struct node *node, hwloc_obj_t cpu)
{
    hwloc_obj_t home = memory_home_of(node->machine, cpu);
    for (int i = node->domain_count - 1; i >= 0; i--)
        if (node->domains[i].id == (int)home->os_index)
            return i;

    int nearest = memory_nearest(&node->memory, node->machine, home, MEMORY_MAIN);
    struct domain domain = {
        .cpus = set_new(),
        .id = (int)home->os_index,
        .memory = nearest >= 0 ? nearest : hwloc_bitmap_first(node->default_memory),
        .high_bandwidth_memory =
            memory_nearest(&node->memory, node->machine, home, MEMORY_HIGH_BANDWIDTH),
    };
    APPEND(node->domains, node->domain_count, domain);
    return node->domain_count - 1;
}

/* Adds a CPU to the last entry of a list, or to a new one if its holder differs. */
static void add_to_holder(struct package **list, int *count, hwloc_obj_t holder, hwloc_obj_t cpu,
                          int core)
{
    if (*count == 0 || (*list)[*count - 1].all_cpus != holder->cpuset)
        APPEND(*list, *count,
               (struct package){.cpus = set_new(), .first_core = core, .all_cpus = holder->cpuset});
    struct package *last = &(*list)[*count - 1];
    hwloc_bitmap_set(last->cpus, cpu->os_index);
    last->core_count = core + 1 - last->first_core;
}

static void list_cpus(struct node *node)
{
    hwloc_cpuset_t performance = machine_performance_cpus(node->machine);
    hwloc_obj_t previous = NULL;
    FOR_EACH_OBJECT (cpu, node->machine, HWLOC_OBJ_PU) {
        if (!hwloc_bitmap_isset(node->cpus, cpu->os_index))
            continue;
        bool new_core = !previous || machine_core_of(cpu) != machine_core_of(previous);
        int index = node->core_count - !new_core;
        add_to_holder(&node->packages, &node->package_count, machine_package_of(cpu), cpu, index);
        add_to_holder(&node->sockets, &node->socket_count,
                      machine_socket_of(cpu, node->socket_unit), cpu, index);
        hwloc_obj_t l3 =
            hwloc_get_ancestor_obj_by_type(node->machine->topology, HWLOC_OBJ_L3CACHE, cpu);
        if (l3)
            add_to_holder(&node->l3s, &node->l3_count, l3, cpu, index);
        if (new_core) {
            struct core core = {.cpus = set_new(),
                                .first_cpu = node->cpu_count,
                                .package = node->package_count - 1,
                                .socket = node->socket_count - 1,
                                .domain = domain_index(node, cpu),
                                .l3 = l3 ? node->l3_count - 1 : -1,
                                .performance = hwloc_bitmap_isset(performance, cpu->os_index)};
            APPEND(node->cores, node->core_count, core);
            node->performance_core_count += core.performance;
        }
        struct core *core = &node->cores[node->core_count - 1];
        core->cpu_count++;
        hwloc_bitmap_set(core->cpus, cpu->os_index);
        hwloc_bitmap_set(node->domains[core->domain].cpus, cpu->os_index);
        APPEND(node->logical_cpus, node->cpu_count, (int)cpu->os_index);
        previous = cpu;
    }
    hwloc_bitmap_free(performance);
}

static int find_memory(struct node *node, const struct core_spec *spec, struct error *error)
{
    node->memory = memory_find(node->machine);
    long long mib = 0;
    for (int i = 0; i < node->memory.count; i++) {
        if (node->memory.nodes[i].kind != MEMORY_GPU) {
            hwloc_bitmap_set(node->default_memory, node->memory.nodes[i].id);
            mib += node->memory.nodes[i].mib;
        }
    }
    if (hwloc_bitmap_iszero(node->default_memory))
        return error_set(error, "no NUMA node with memory is allowed");
    if (mib > 0 && spec->memory_mib >= mib)
        return error_set(error, "MemSpecLimit reserves %lld MiB of %lld, which leaves none",
                         spec->memory_mib, mib);
    node->reserved_mib = mib > 0 ? spec->memory_mib : 0;
    node->usable_mib = mib - node->reserved_mib;
    return 0;
}

static int reserve_cpus(struct node *node, const struct core_spec *spec, struct error *error)
{
    struct core_spec configured = *spec;
    configured.job_unit = CORE_SPEC_AS_CONFIGURED;
    hwloc_cpuset_t charged = set_new();
    int status = core_spec_reserve(&configured, node->machine, charged, error);
    if (status == 0)
        status = core_spec_reserve(spec, node->machine, node->reserved, error);

    hwloc_bitmap_andnot(node->cpus, node->machine->allowed_cpus, node->reserved);
    hwloc_bitmap_andnot(charged, node->cpus, charged);
    node->charged_cpus = hwloc_bitmap_weight(charged);
    hwloc_bitmap_free(charged);

    if (status == 0 && hwloc_bitmap_iszero(node->cpus))
        return error_set(error, "every allowed CPU (%s) is reserved for the system",
                         set_brief(node->machine->allowed_cpus).text);
    return status;
}

struct node *node_create(const struct machine *machine, const struct core_spec *spec,
                         struct error *error)
{
    struct node *node = NEW(struct node, 1);
    *node = (struct node){.machine = machine,
                          .cpus = set_new(),
                          .reserved = set_new(),
                          .default_memory = set_new(),
                          .socket_unit = spec->socket_unit,
                          .fills_sockets = spec->fills_sockets};
    if (reserve_cpus(node, spec, error) < 0 || find_memory(node, spec, error) < 0) {
        node_destroy(node);
        return NULL;
    }
    list_cpus(node);
    return node;
}

struct node *node_part(const struct node *node, hwloc_const_cpuset_t cpus)
{
    struct node *part = NEW(struct node, 1);
    *part = (struct node){.machine = node->machine,
                          .cpus = set_common(node->cpus, cpus),
                          .reserved = set_copy(node->reserved),
                          .memory = memory_find(node->machine),
                          .default_memory = set_copy(node->default_memory),
                          .usable_mib = node->usable_mib,
                          .reserved_mib = node->reserved_mib,
                          .socket_unit = node->socket_unit,
                          .fills_sockets = node->fills_sockets,
                          .gpu_uses = node->gpu_uses};
    list_cpus(part);
    return part;
}

void node_destroy(struct node *node)
{
    if (!node)
        return;
    for (int i = 0; i < node->core_count; i++)
        hwloc_bitmap_free(node->cores[i].cpus);
    for (int i = 0; i < node->package_count; i++)
        hwloc_bitmap_free(node->packages[i].cpus);
    for (int i = 0; i < node->socket_count; i++)
        hwloc_bitmap_free(node->sockets[i].cpus);
    for (int i = 0; i < node->l3_count; i++)
        hwloc_bitmap_free(node->l3s[i].cpus);
    for (int i = 0; i < node->domain_count; i++)
        hwloc_bitmap_free(node->domains[i].cpus);
    free(node->logical_cpus);
    free(node->cores);
    free(node->packages);
    free(node->sockets);
    free(node->l3s);
    free(node->domains);
    free(node->memory.nodes);
    hwloc_bitmap_free(node->cpus);
    hwloc_bitmap_free(node->reserved);
    hwloc_bitmap_free(node->default_memory);
    free(node);
}

int node_cores_touched(const struct node *node, hwloc_const_cpuset_t cpus)
{
    int count = 0;
    for (int i = 0; i < node->core_count; i++)
        count += hwloc_bitmap_intersects(node->cores[i].cpus, cpus);
    return count;
}

hwloc_bitmap_t node_l3s_touched(const struct node *node, hwloc_const_cpuset_t cpus)
{
    hwloc_bitmap_t touched = set_new();
    for (int i = 0; i < node->l3_count; i++)
        if (hwloc_bitmap_intersects(node->l3s[i].cpus, cpus))
            hwloc_bitmap_set(touched, i);
    return touched;
}

bool node_gpu_on_socket(const struct node *node, int gpu, int socket)
{
    return hwloc_bitmap_intersects(node->machine->gpus.list[gpu].reach[REACH_NEXT_TO],
                                   node->sockets[socket].all_cpus);
}

void node_memory_near(const struct node *node, hwloc_const_cpuset_t cpus, hwloc_nodeset_t nodes)
{
    hwloc_bitmap_zero(nodes);
    for (int i = 0; i < node->domain_count; i++)
        if (hwloc_bitmap_intersects(node->domains[i].cpus, cpus))
            hwloc_bitmap_set(nodes, node->domains[i].memory);
}

const char *node_cpu_absence(const struct node *node, int cpu)
{
    if (hwloc_bitmap_isset(node->reserved, cpu))
        return "is reserved for the system";
    if (hwloc_bitmap_isset(hwloc_get_root_obj(node->machine->topology)->cpuset, cpu))
        return "is outside the job's cpuset or affinity";
    return "does not exist";
}
