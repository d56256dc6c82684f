#include "placement/model/memory.h"

#include <string.h>

#include "base/sets.h"

static bool has_subtype(hwloc_obj_t numa, const char *subtype)
{
    return numa->subtype && strcmp(numa->subtype, subtype) == 0;
}

static hwloc_obj_t home_in(hwloc_topology_t topology, hwloc_obj_t cpu)
{
    /* hwloc lends a node without CPUs those of its neighbours. The true owner is attached lowest
     * in the tree, and the kernel numbers it first. */
    for (hwloc_obj_t holder = cpu; holder; holder = holder->parent) {
        hwloc_obj_t home = NULL;
        for (hwloc_obj_t numa = holder->memory_first_child; numa; numa = numa->next_sibling)
            if (!has_subtype(numa, "GPUMemory") && (!home || numa->os_index < home->os_index))
                home = numa;
        if (home)
            return home;
    }
    /* Its own was left out of the export, so it takes one from nearby. */
    while (cpu->parent && hwloc_bitmap_iszero(cpu->nodeset))
        cpu = cpu->parent;
    hwloc_obj_t near =
        hwloc_get_numanode_obj_by_os_index(topology, hwloc_bitmap_first(cpu->nodeset));
    return near ? near : hwloc_get_obj_by_type(topology, HWLOC_OBJ_NUMANODE, 0);
}

hwloc_obj_t memory_home_of(const struct machine *machine, hwloc_obj_t cpu)
{
    return home_in(machine->topology, cpu);
}

int memory_common_home(hwloc_topology_t topology, hwloc_const_cpuset_t cpus)
{
    hwloc_obj_t common = NULL;
    for (hwloc_obj_t cpu = NULL; (cpu = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_PU, cpu));) {
        if (!hwloc_bitmap_isset(cpus, cpu->os_index))
            continue;
        if (common && common != home_in(topology, cpu))
            return -1;
        common = home_in(topology, cpu);
    }
    return common ? (int)common->os_index : -1;
}

static hwloc_uint64_t bandwidth(const struct machine *machine, hwloc_obj_t numa)
{
    struct hwloc_location from = {HWLOC_LOCATION_TYPE_CPUSET, {.cpuset = numa->cpuset}};
    hwloc_uint64_t value;
    int status = hwloc_memattr_get_value(machine->topology, HWLOC_MEMATTR_ID_BANDWIDTH, numa, &from,
                                         0, &value);
    return status == 0 ? value : 0;
}

static enum memory_kind kind_of(const struct machine *machine, hwloc_obj_t numa,
                                hwloc_const_nodeset_t homes)
{
    if (hwloc_bitmap_isset(homes, numa->os_index))
        return MEMORY_MAIN;
    /* POWER9 numbers its GPUs' nodes down from 255. Any other that is near no CPU belongs to CPUs
     * that were left out of the export. */
    enum { LOWEST_POWER9_GPU_NODE = 248 };
    bool near_no_cpu = hwloc_bitmap_iszero(numa->cpuset),
         ordinary = !numa->subtype || has_subtype(numa, "DRAM");
    if (has_subtype(numa, "GPUMemory") || (near_no_cpu && numa->os_index >= LOWEST_POWER9_GPU_NODE))
        return MEMORY_GPU;
    if (has_subtype(numa, "HBM") || has_subtype(numa, "MCDRAM"))
        return MEMORY_HIGH_BANDWIDTH;
    if (near_no_cpu)
        return ordinary ? MEMORY_MAIN : MEMORY_EXPANSION;

    hwloc_obj_t home = memory_home_of(
        machine, hwloc_get_pu_obj_by_os_index(machine->topology, hwloc_bitmap_first(numa->cpuset)));
    /* Some firmware gives the CPUs one node, and their memory another. */
    if (ordinary && home->attr->numanode.local_memory == 0 && home->parent == numa->parent &&
        numa->attr->numanode.local_memory > 0)
        return MEMORY_MAIN;
    hwloc_uint64_t main_bandwidth = bandwidth(machine, home);
    if (main_bandwidth > 0 && bandwidth(machine, numa) > main_bandwidth)
        return MEMORY_HIGH_BANDWIDTH;
    return MEMORY_EXPANSION;
}

struct memory memory_find(const struct machine *machine)
{
    hwloc_nodeset_t homes = set_new();
    FOR_EACH_OBJECT (cpu, machine, HWLOC_OBJ_PU)
        hwloc_bitmap_set(homes, memory_home_of(machine, cpu)->os_index);

    struct memory memory = {0};
    bool sizes_known = hwloc_get_root_obj(machine->topology)->total_memory > 0;
    FOR_EACH_ID (id, machine->allowed_memory) {
        hwloc_obj_t numa = hwloc_get_numanode_obj_by_os_index(machine->topology, id);
        if (!numa || (sizes_known && numa->attr->numanode.local_memory == 0))
            continue;
        struct memory_node node = {.id = id,
                                   .kind = kind_of(machine, numa, homes),
                                   .mib = (long long)(numa->attr->numanode.local_memory >> 20),
                                   .address = memory.mib,
                                   .object = numa};
        APPEND(memory.nodes, memory.count, node);
        memory.mib += node.mib;
    }
    hwloc_bitmap_free(homes);
    return memory;
}

const struct memory_node *memory_node(const struct memory *memory, int id)
{
    for (int i = 0; i < memory->count; i++)
        if (memory->nodes[i].id == id)
            return &memory->nodes[i];
    return NULL;
}

const char *memory_kind_name(enum memory_kind kind)
{
    static const char *const names[] = {[MEMORY_MAIN] = "main",
                                        [MEMORY_HIGH_BANDWIDTH] = "high-bandwidth",
                                        [MEMORY_EXPANSION] = "expansion",
                                        [MEMORY_GPU] = "GPU"};
    return names[kind];
}

/* The firmware's figure where there is one, else how far up the tree the two meet. */
static long long distance(struct hwloc_distances_s *latencies, hwloc_obj_t from, hwloc_obj_t to)
{
    hwloc_uint64_t there, back;
    if (latencies && hwloc_distances_obj_pair_values(latencies, from, to, &there, &back) == 0)
        return (long long)there;

    long long levels = 0;
    for (; from->parent && !hwloc_bitmap_isset(from->nodeset, to->os_index); from = from->parent)
        levels++;
    return levels;
}

int memory_nearest(const struct memory *memory, const struct machine *machine, hwloc_obj_t home,
                   enum memory_kind kind)
{
    struct hwloc_distances_s *latencies = NULL;
    unsigned matrices = 1;
    hwloc_distances_get_by_type(machine->topology, HWLOC_OBJ_NUMANODE, &matrices, &latencies,
                                HWLOC_DISTANCES_KIND_MEANS_LATENCY, 0);

    int nearest = -1;
    long long shortest = 0;
    for (const struct memory_node *node = memory->nodes; node != memory->nodes + memory->count;
         node++) {
        if (node->kind != kind)
            continue;
        /* Firmware puts high-bandwidth nodes further away than they are, to keep first touch off
         * them. */
        bool beside = node->object->parent == home->parent;
        long long length = beside ? -1 : distance(latencies, home, node->object);
        if (nearest < 0 || length < shortest) {
            nearest = node->id;
            shortest = length;
        }
    }
    if (latencies)
        hwloc_distances_release(machine->topology, latencies);
    return nearest;
}
