/* The faults that concern cores, caches, NUMA nodes, threads and the CPU quota. */
#include <stdlib.h>
#include <sys/param.h>

#include "base/sets.h"
#include "placement/audit/rules.h"

/* What a group's CPUs touch. */
struct extent {
    int cpus, cores, domains, caches;
    int domain_cores, cache_cores; /* all of those domains' and caches' */
    bool shares_core, overlaps_group;
};

/* A core, a NUMA node or a cache. */
struct part {
    int cores, ranks, groups;
    const struct rank_group *last; /* that was counted */
};

struct usage {
    struct inquiry *inquiry;
    const struct host_layout *layout;
    struct extent *extents; /* by group */
    struct part *cores, *domains, *caches;
    int *core_of; /* by the kernel's CPU number, for the node's CPUs */
    hwloc_cpuset_t used;
};

#define FOR_EACH_GROUP(index, usage)                                                               \
    for (int index = 0; (index) < (usage)->layout->group_count; (index)++)

/* False when the group has been counted there already. */
static bool count_in(struct part *part, const struct rank_group *group)
{
    if (part->last == group)
        return false;
    *part = (struct part){part->cores, part->ranks + group->ranks, part->groups + 1, group};
    return true;
}

static void measure_group(struct usage *usage, const struct rank_group *group)
{
    const struct node *node = usage->layout->node;
    struct extent *extent = &usage->extents[group->index];
    extent->cpus = hwloc_bitmap_weight(group->cpus);
    hwloc_bitmap_or(usage->used, usage->used, group->cpus);
    FOR_EACH_ID (cpu, group->cpus) {
        if (!hwloc_bitmap_isset(node->cpus, cpu) ||
            !count_in(&usage->cores[usage->core_of[cpu]], group))
            continue;
        const struct core *core = &node->cores[usage->core_of[cpu]];
        extent->cores++;
        if (count_in(&usage->domains[core->domain], group)) {
            extent->domains++;
            extent->domain_cores += usage->domains[core->domain].cores;
        }
        if (core->l3 >= 0 && count_in(&usage->caches[core->l3], group)) {
            extent->caches++;
            extent->cache_cores += usage->caches[core->l3].cores;
        }
    }
}

static void measure(struct usage *usage)
{
    const struct node *node = usage->layout->node;
    struct fault_figures *figures = &usage->inquiry->figures;
    for (int i = 0; i < node->core_count; i++) {
        const struct core *core = &node->cores[i];
        FOR_EACH_ID (cpu, core->cpus)
            usage->core_of[cpu] = i;
        usage->domains[core->domain].cores++;
        if (core->l3 >= 0 && ++usage->caches[core->l3].cores > figures->cache_cores)
            figures->cache_cores++;
    }
    FOR_EACH_GROUP (i, usage)
        measure_group(usage, usage->layout->groups[i]);
    FOR_EACH_GROUP (i, usage) {
        struct extent *extent = &usage->extents[i];
        FOR_EACH_ID (cpu, usage->layout->groups[i]->cpus) {
            if (!hwloc_bitmap_isset(node->cpus, cpu))
                continue;
            extent->shares_core |= usage->cores[usage->core_of[cpu]].ranks > 1;
            extent->overlaps_group |= usage->cores[usage->core_of[cpu]].groups > 1;
        }
        figures->seat_cores = MAX(figures->seat_cores, extent->cores);
        figures->threads = MAX(figures->threads, usage->layout->groups[i]->threads);
    }
}

/* What runs on a group's CPUs and can go nowhere else. */
struct load {
    long long ranks, threads;
    long long cpus; /* that those ranks are meant to have */
};

static void add_load(struct load *load, const struct usage *usage, int index)
{
    const struct rank_group *group = usage->layout->groups[index];
    int cpus = usage->extents[index].cpus;
    int width = usage->layout->own_seats ? cpus : MIN(MAX(usage->layout->rank_width, 1), cpus);
    load->ranks += group->ranks;
    load->threads += (long long)group->ranks * MAX(group->threads, 1);
    load->cpus += (long long)group->ranks * width;
}

static struct load load_within(const struct usage *usage, int index)
{
    struct rank_group *const *groups = usage->layout->groups;
    struct load load = {0};
    add_load(&load, usage, index);
    if (usage->extents[index].overlaps_group)
        FOR_EACH_GROUP (other, usage)
            if (other != index && hwloc_bitmap_isincluded(groups[other]->cpus, groups[index]->cpus))
                add_load(&load, usage, other);
    return load;
}

static void look_at_sharing(struct usage *usage, const struct load *loads)
{
    const struct node *node = usage->layout->node;
    hwloc_cpuset_t shared = set_new();
    for (int core = 0; core < node->core_count; core++)
        if (usage->cores[core].ranks > 1)
            hwloc_bitmap_or(shared, shared, node->cores[core].cpus);

    struct load total = {0};
    bool overloaded = false;
    FOR_EACH_GROUP (i, usage) {
        usage->inquiry->blamed[i] = usage->extents[i].shares_core;
        overloaded |= loads[i].cpus > usage->extents[i].cpus;
        add_load(&total, usage, i);
    }
    overloaded |= total.cpus > hwloc_bitmap_weight(usage->used);
    if (!hwloc_bitmap_iszero(shared))
        inquiry_record(
            usage->inquiry, FAULT_SHARED_CORE,
            (struct fault){
                alloc_printf("they share the cores of CPUs %s%s", set_brief(shared).text,
                             overloaded ? ", which are too few for them" : ""),
                alloc_printf("give each rank cores of its own, and start at most %d on the host",
                             node->core_count),
                .serious = overloaded});
    hwloc_bitmap_free(shared);
}

static void look_at_threads(struct usage *usage, const struct load *loads)
{
    int worst = -1, fitting = usage->layout->node->cpu_count;
    FOR_EACH_GROUP (i, usage) {
        int cpus = usage->extents[i].cpus;
        fitting = (int)MIN(fitting, MAX(cpus / loads[i].ranks, 1));
        usage->inquiry->blamed[i] = loads[i].threads > MAX(cpus, loads[i].ranks);
        if (usage->inquiry->blamed[i] &&
            (worst < 0 ||
             loads[i].threads / cpus > loads[worst].threads / usage->extents[worst].cpus))
            worst = i;
    }
    usage->inquiry->figures.fitting_threads = fitting;
    if (worst < 0)
        return;
    int cpus = usage->extents[worst].cpus;
    inquiry_record(
        usage->inquiry, FAULT_THREADS,
        (struct fault){alloc_printf("more threads than CPUs, up to %lld on %d CPU%s",
                                    loads[worst].threads, cpus, plural(cpus)),
                       alloc_printf("give each rank a CPU for each thread, or run %d thread%s in "
                                    "each",
                                    fitting, plural(fitting)),
                       .serious = true});
}

/* A plan may leave out slower cores, and those that are far from all its GPUs. */
static hwloc_cpuset_t cpus_worth_using(const struct host_layout *layout)
{
    hwloc_cpuset_t near = set_new(), worth = set_new();
    for (int i = 0; layout->planned && i < layout->group_count; i++)
        if (layout->groups[i]->gpus)
            FOR_EACH_ID (gpu, layout->groups[i]->gpus)
                hwloc_bitmap_or(near, near,
                                layout->node->machine->gpus.list[gpu].reach[REACH_NEXT_TO]);
    const struct node *node = layout->node;
    for (const struct core *core = node->cores; core != node->cores + node->core_count; core++)
        if ((core->performance || !layout->planned) &&
            (hwloc_bitmap_iszero(near) || hwloc_bitmap_intersects(near, core->cpus)))
            hwloc_bitmap_or(worth, worth, core->cpus);
    hwloc_bitmap_free(near);
    return worth;
}

static bool uses_its_allotment(const struct usage *usage)
{
    const struct allotment *allotment = &usage->layout->allotment;
    int used = hwloc_bitmap_weight(usage->used);
    return (allotment->slots && used >= allotment->slots) ||
           (allotment->cpus && used >= allotment->cpus) ||
           (allotment->cpu_quota > 0 && used >= (int)allotment->cpu_quota);
}

static void look_at_idle_cores(struct usage *usage)
{
    const struct host_layout *layout = usage->layout;
    if (layout->incomplete || uses_its_allotment(usage))
        return;
    hwloc_cpuset_t worth = cpus_worth_using(layout), idle = set_new();
    int count = 0;
    for (int core = 0; core < layout->node->core_count; core++) {
        hwloc_const_cpuset_t cpus = layout->node->cores[core].cpus;
        if (usage->cores[core].ranks == 0 && hwloc_bitmap_intersects(cpus, worth)) {
            hwloc_bitmap_or(idle, idle, cpus);
            count++;
        }
    }
    /* Equal seats leave a remainder. */
    if (count >= (layout->planned ? layout->rank_count : 1))
        inquiry_record(usage->inquiry, FAULT_IDLE_CORES,
                       (struct fault){alloc_printf("%d of %d cores %s idle: CPUs %s", count,
                                                   layout->node->core_count,
                                                   count == 1 ? "is" : "are", set_brief(idle).text),
                                      alloc_string("start more ranks, or give each more cores")});
    hwloc_bitmap_free(idle);
    hwloc_bitmap_free(worth);
}

static void look_at_numa_nodes(struct usage *usage)
{
    const struct host_layout *layout = usage->layout;
    bool few_ranks = layout->planned && layout->rank_count < layout->node->domain_count;
    bool found = false;
    FOR_EACH_GROUP (i, usage) {
        const struct extent *extent = &usage->extents[i];
        bool whole_nodes = few_ranks && extent->cores == extent->domain_cores;
        found |= usage->inquiry->blamed[i] = extent->domains > 1 && !whole_nodes;
    }
    if (found)
        inquiry_record(usage->inquiry, FAULT_ACROSS_NUMA,
                       (struct fault){alloc_string("the seat reaches across NUMA nodes"),
                                      alloc_string("keep each rank's CPUs within one NUMA node")});
}

/* Whether seats of these sizes could each lie on as few caches as hold it. The widest go first. */
static bool seats_fit_caches(const struct usage *usage)
{
    const struct fault_figures *figures = &usage->inquiry->figures;
    int caches = usage->layout->node->l3_count, *taken = NEW(int, caches);
    int *seats = NEW(int, figures->seat_cores + 1);
    FOR_EACH_GROUP (i, usage)
        seats[usage->extents[i].cores]++;

    int cache = 0;
    for (int width = figures->seat_cores; width > 0 && cache < caches; width--) {
        for (int left = width * seats[width], of_seat = width; left > 0 && cache < caches;) {
            int piece = MIN(of_seat, figures->cache_cores);
            for (cache = 0; cache < caches && taken[cache] + piece > usage->caches[cache].cores;)
                cache++;
            if (cache < caches)
                taken[cache] += piece;
            left -= piece;
            of_seat = of_seat > piece ? of_seat - piece : width;
        }
    }
    free(seats);
    free(taken);
    return cache < caches;
}

/* A seat that is wider than two caches loses little to one more. */
static bool straddles_caches(const struct extent *extent, int cache_cores)
{
    return extent->domains == 1 && extent->cores <= 2 * cache_cores &&
           extent->cores < extent->cache_cores &&
           extent->caches > howmany(extent->cores, cache_cores);
}

static void look_at_caches(struct usage *usage)
{
    int cache_cores = usage->inquiry->figures.cache_cores;
    bool found = false;
    FOR_EACH_GROUP (i, usage)
        found |= straddles_caches(&usage->extents[i], cache_cores);
    if (!found || !seats_fit_caches(usage))
        return;
    FOR_EACH_GROUP (i, usage)
        usage->inquiry->blamed[i] = straddles_caches(&usage->extents[i], cache_cores);
    inquiry_record(
        usage->inquiry, FAULT_ACROSS_CACHES,
        (struct fault){alloc_string("the seat lies on more L3 caches than it needs"),
                       alloc_printf("keep each seat within the %d cores of a cache", cache_cores)});
}

/* Threads beyond the CPUs in use take no more time, and one thread cannot be made fewer. */
static void look_at_quota(struct usage *usage)
{
    const struct host_layout *layout = usage->layout;
    double quota = layout->allotment.cpu_quota;
    long long threads = 0;
    FOR_EACH_GROUP (i, usage) {
        const struct rank_group *group = layout->groups[i];
        threads +=
            (long long)group->ranks * MAX(group->threads ? group->threads : layout->rank_width, 1);
    }
    if (quota <= 0 || (double)MIN(threads, hwloc_bitmap_weight(usage->used)) <= MAX(quota, 1))
        return;
    int whole = MAX((int)quota, 1);
    inquiry_record(
        usage->inquiry, FAULT_CPU_QUOTA,
        (struct fault){alloc_printf("%d rank%s with %lld threads in all will be throttled by a "
                                    "cgroup's quota of %.4g CPU%s",
                                    layout->rank_count, plural(layout->rank_count), threads, quota,
                                    quota == 1 ? "" : "s"),
                       alloc_printf("raise the quota, or run at most %d thread%s on the host",
                                    whole, plural(whole)),
                       .serious = true});
}

void audit_cpus(struct inquiry *inquiry)
{
    const struct host_layout *layout = inquiry->layout;
    const struct node *node = layout->node;
    struct usage usage = {inquiry,
                          layout,
                          NEW(struct extent, layout->group_count),
                          NEW(struct part, node->core_count),
                          NEW(struct part, node->domain_count),
                          NEW(struct part, node->l3_count),
                          NEW(int, hwloc_bitmap_last(node->cpus) + 1),
                          set_new()};
    measure(&usage);
    struct load *loads = NEW(struct load, layout->group_count);
    FOR_EACH_GROUP (i, &usage)
        loads[i] = load_within(&usage, i);

    look_at_sharing(&usage, loads);
    look_at_threads(&usage, loads);
    look_at_idle_cores(&usage);
    look_at_numa_nodes(&usage);
    look_at_caches(&usage);
    look_at_quota(&usage);

    free(loads);
    free(usage.extents);
    free(usage.cores);
    free(usage.domains);
    free(usage.caches);
    free(usage.core_of);
    hwloc_bitmap_free(usage.used);
}
