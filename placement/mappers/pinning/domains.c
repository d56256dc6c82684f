/* Intel MPI's domains, as 2021.17 lays them out. The order gives each rank a share of the host. A
 * domain of a stated size is then packed into the rank's package, or starts where its share does.
 */
#include <stdlib.h>
#include <sys/param.h>

#include "placement/mappers/pinning/rules.h"

/* A host, and the objects that its domains are counted in. */
struct layout {
    struct pin_host host;
    hwloc_obj_type_t cell;
    int width; /* cells in a domain; 0 for an even share */
    struct cpusets *seats;
};

/* Of `total` things for `parts` takers, how many go to those before `part`. The first get more. */
static int taken_before(int part, int total, int parts)
{
    return part * (total / parts) + MIN(part, total % parts);
}

static int taken_by(int part, int total, int parts)
{
    return total / parts + (part < total % parts);
}

static void cut(const struct cpusets *objects, int ranks, struct cpusets *seats)
{
    for (int rank = 0; rank < ranks; rank++)
        cpusets_add(seats, cpusets_join(objects, taken_before(rank, objects->count, ranks),
                                        MAX(taken_by(rank, objects->count, ranks), 1)));
}

/* In whole cores. Where there are too few, the last are split first. */
static void share_out(const struct layout *layout, hwloc_const_cpuset_t cpus, int ranks)
{
    const struct machine *machine = layout->host.machine;
    struct cpusets cores = cpusets_of_type(machine, HWLOC_OBJ_CORE, cpus);
    if (ranks <= cores.count)
        cut(&cores, ranks, layout->seats);
    for (int i = 0; i < cores.count && ranks > cores.count; i++) {
        struct cpusets threads = cpusets_of_type(machine, HWLOC_OBJ_PU, cores.list[i]);
        cut(&threads, taken_by(cores.count - 1 - i, ranks, cores.count), layout->seats);
        cpusets_clear(&threads);
    }
    cpusets_clear(&cores);
}

static void pack(const struct layout *layout, hwloc_const_cpuset_t cpus, int ranks)
{
    if (!layout->width) {
        share_out(layout, cpus, ranks);
        return;
    }
    struct cpusets cells = cpusets_of_type(layout->host.machine, layout->cell, cpus);
    for (long long rank = 0; rank < ranks && rank < cells.count; rank++)
        cpusets_add(layout->seats, cpusets_join(&cells, rank * layout->width, layout->width));
    /* A part that is smaller than the others may get more ranks than it has cells. */
    for (int rank = cells.count; rank < ranks && ranks < layout->host.ranks; rank++)
        cpusets_add(layout->seats,
                    cpusets_join(&cells, (long long)rank * layout->width, layout->width));
    cpusets_clear(&cells);
}

/* NUMA nodes count only where the ranks' even share of CPUs divides them. */
static void bunch_in_package(const struct layout *layout, hwloc_const_cpuset_t package, int ranks)
{
    struct cpusets nodes = cpusets_of_type(layout->host.machine, HWLOC_OBJ_NUMANODE, package);
    int share = hwloc_bitmap_weight(layout->host.cpus) / layout->host.ranks;
    if (nodes.count > 1 && ranks >= nodes.count &&
        hwloc_bitmap_weight(nodes.list[0]) % share == 0) {
        for (int i = 0; i < nodes.count; i++)
            pack(layout, nodes.list[i], taken_by(i, ranks, nodes.count));
    } else {
        pack(layout, package, ranks);
    }
    cpusets_clear(&nodes);
}

static void bunch(const struct layout *layout)
{
    struct pin_host host = layout->host;
    struct cpusets packages = cpusets_of_type(host.machine, HWLOC_OBJ_PACKAGE, host.cpus);
    if (!layout->width && host.ranks < packages.count)
        cut(&packages, host.ranks, layout->seats);
    else
        for (int i = 0; i < MIN(packages.count, host.ranks); i++)
            bunch_in_package(layout, packages.list[i], taken_by(i, host.ranks, packages.count));
    cpusets_clear(&packages);
}

static int weight_within(hwloc_obj_t object, hwloc_const_cpuset_t cpus)
{
    hwloc_cpuset_t common = set_common(object->cpuset, cpus);
    int weight = hwloc_bitmap_weight(common);
    hwloc_bitmap_free(common);
    return weight;
}

/* hwloc_distrib, over some of the CPUs: each child takes ranks by its weight, and one that gets
 * none joins the share before it. */
// NOLINTNEXTLINE(misc-no-recursion): as deep as the topology
static void distribute(hwloc_obj_t object, hwloc_const_cpuset_t cpus, int ranks,
                       struct cpusets *shares)
{
    if (ranks == 1 || object->arity == 0) {
        while (ranks-- > 0)
            cpusets_add(shares, set_common(object->cpuset, cpus));
        return;
    }
    long long total = weight_within(object, cpus), before = 0;
    for (hwloc_obj_t child = object->first_child; child; child = child->next_sibling) {
        int weight = weight_within(child, cpus);
        int own = (int)(howmany((before + weight) * ranks, total) - howmany(before * ranks, total));
        before += weight;
        if (own > 0) {
            distribute(child, cpus, own, shares);
        } else if (weight > 0) {
            hwloc_cpuset_t last = shares->list[shares->count - 1];
            hwloc_bitmap_or(last, last, child->cpuset);
            hwloc_bitmap_and(last, last, cpus);
        }
    }
}

static void spread(const struct layout *layout)
{
    struct pin_host host = layout->host;
    struct cpusets *seats = layout->seats;
    distribute(hwloc_get_root_obj(host.machine->topology), host.cpus, host.ranks, seats);
    struct cpusets cells = cpusets_of_type(host.machine, layout->cell, host.cpus);
    for (int rank = 0, first = 0; rank < seats->count && layout->width; rank++) {
        while (first < cells.count - 1 &&
               !hwloc_bitmap_intersects(cells.list[first], seats->list[rank]))
            first++;
        hwloc_bitmap_free(seats->list[rank]);
        seats->list[rank] = cpusets_join(&cells, first, layout->width);
    }
    cpusets_clear(&cells);
}

/* Reorders the seats: one of each package in turn. */
static void alternate_packages(const struct layout *layout)
{
    struct cpusets *seats = layout->seats, ordered = {0};
    struct cpusets packages =
        cpusets_of_type(layout->host.machine, HWLOC_OBJ_PACKAGE, layout->host.cpus);
    while (ordered.count < seats->count) {
        for (int package = 0; package < packages.count; package++) {
            int i = 0;
            while (i < seats->count &&
                   !(seats->list[i] && hwloc_bitmap_isset(packages.list[package],
                                                          hwloc_bitmap_first(seats->list[i]))))
                i++;
            if (i < seats->count) {
                cpusets_add(&ordered, seats->list[i]);
                seats->list[i] = NULL;
            }
        }
    }
    cpusets_clear(&packages);
    cpusets_clear(seats);
    *seats = ordered;
}

static int count_of(struct pin_host host, hwloc_obj_type_t type)
{
    struct cpusets objects = cpusets_of_type(host.machine, type, host.cpus);
    int count = objects.count;
    cpusets_clear(&objects);
    return count;
}

static bool fits(const struct layout *layout, hwloc_obj_type_t cell)
{
    return (long long)layout->host.ranks * MAX(layout->width, 1) <= count_of(layout->host, cell);
}

int pin_to_domains(const struct pinning *pinning, struct pin_host host, struct cpusets *seats,
                   struct error *error)
{
    struct layout layout = {host, pinning->bind.count ? pinning->bind.type : HWLOC_OBJ_PU,
                            pinning->bind.count, seats};
    if (count_of(host, layout.cell) == 0)
        return error_set(error, "the job's CPUs have no %s; use numa, socket or core",
                         hwloc_obj_type_string(layout.cell));
    if (pinning->cores_if_they_fit && fits(&layout, HWLOC_OBJ_CORE))
        layout.cell = HWLOC_OBJ_CORE;

    /* With too few domains, ranks go round them whatever the order. */
    enum pin_order order = fits(&layout, layout.cell) ? pinning->order : ORDER_COMPACT;
    if (!layout.width && !fits(&layout, HWLOC_OBJ_PU))
        layout = (struct layout){host, HWLOC_OBJ_CORE, 1, seats};

    if (order == ORDER_COMPACT)
        pack(&layout, host.cpus, host.ranks);
    else if (order == ORDER_BUNCH)
        bunch(&layout);
    else
        spread(&layout);
    if (order == ORDER_SCATTER)
        alternate_packages(&layout);
    return 0;
}
