/* The faults that concern GPUs. */
#include <stdlib.h>

#include "base/sets.h"
#include "base/text.h"
#include "placement/audit/rules.h"
#include "placement/mappers/gpu/share.h"

enum { LONGEST_MAP = 128 };
static const double ROUNDING = 1e-6;

struct usage {
    struct inquiry *inquiry;
    const struct host_layout *layout;
    double *loads; /* ranks on each GPU; a rank with several has an equal part on each */
    hwloc_bitmap_t used;
};

static bool has_gpus(const struct rank_group *group)
{
    return group->gpus && !hwloc_bitmap_iszero(group->gpus);
}

static bool is_far(const struct usage *usage, const struct rank_group *group, enum gpu_reach reach)
{
    return has_gpus(group) && !gpus_reach(usage->layout->node, group->gpus, reach, group->cpus);
}

static void add_near_gpus(const struct usage *usage, const struct rank_group *group,
                          hwloc_bitmap_t gpus)
{
    const struct gpu *list = usage->layout->node->machine->gpus.list;
    FOR_EACH_ID (gpu, usage->layout->job_gpus)
        if (hwloc_bitmap_intersects(list[gpu].reach[REACH_NUMA_NODE], group->cpus))
            hwloc_bitmap_set(gpus, gpu);
}

/* A far rank can have a GPU on its NUMA node if that has a lighter load than its own, or has a rank
 * that is far too, or one that can move on to such a GPU and stay near. */
static bool could_be_nearer(const struct usage *usage, const struct rank_group *far,
                            hwloc_const_bitmap_t of_far_ranks)
{
    const struct host_layout *layout = usage->layout;
    hwloc_bitmap_t reached = set_new();
    add_near_gpus(usage, far, reached);
    for (int before = 0; hwloc_bitmap_weight(reached) > before;) {
        before = hwloc_bitmap_weight(reached);
        for (int i = 0; i < layout->group_count; i++)
            if (has_gpus(layout->groups[i]) &&
                hwloc_bitmap_intersects(layout->groups[i]->gpus, reached))
                add_near_gpus(usage, layout->groups[i], reached);
    }
    bool nearer = hwloc_bitmap_intersects(reached, of_far_ranks);
    FOR_EACH_ID (gpu, reached)
        nearer |= usage->loads[gpu] + ROUNDING < usage->loads[hwloc_bitmap_first(far->gpus)];
    hwloc_bitmap_free(reached);
    return nearer;
}

/* With each GPU numbered among the job's. */
static void write_map_entry(const struct usage *usage, hwloc_const_bitmap_t gpus, bool as_mask,
                            FILE *out)
{
    hwloc_bitmap_t numbers = set_new();
    int number = 0;
    FOR_EACH_ID (gpu, usage->layout->job_gpus) {
        if (hwloc_bitmap_isset(gpus, gpu))
            hwloc_bitmap_set(numbers, number);
        number++;
    }
    char *mask = NULL;
    if (as_mask && hwloc_bitmap_taskset_asprintf(&mask, numbers) >= 0)
        fputs(mask, out);
    else
        fprintf(out, "%d", hwloc_bitmap_first(numbers));
    free(mask);
    hwloc_bitmap_free(numbers);
}

static char *nearest_map(const struct usage *usage)
{
    const struct host_layout *layout = usage->layout;
    int count = layout->rank_count;
    if (count > LONGEST_MAP)
        return NULL;
    hwloc_cpuset_t cpus[LONGEST_MAP];
    hwloc_bitmap_t gpus[LONGEST_MAP];
    for (int i = 0; i < count; i++) {
        cpus[i] = (hwloc_cpuset_t)layout->ranks[i].group->cpus;
        gpus[i] = set_new();
    }
    struct error unused;
    gpus_share(&(struct gpu_sharing){GPU_BIND_UNSTATED}, layout->job_gpus,
               &(struct gpu_takers){layout->node, count, cpus}, gpus, &unused);

    struct text map;
    FILE *out = text_open(&map);
    bool as_masks = count < usage->inquiry->figures.gpus;
    for (int i = 0; i < count; i++) {
        fputs(i ? "," : as_masks ? "mask_gpu:" : "map_gpu:", out);
        write_map_entry(usage, gpus[i], as_masks, out);
        hwloc_bitmap_free(gpus[i]);
    }
    return text_close(&map);
}

static void record(const struct usage *usage, enum fault_kind kind, char *fact, const char *fix)
{
    inquiry_record(usage->inquiry, kind,
                   (struct fault){fact, alloc_string(fix), nearest_map(usage), .serious = true});
}

/* A GPU on another socket is always a fault. */
static void look_at_distances(const struct usage *usage)
{
    const struct host_layout *layout = usage->layout;
    hwloc_bitmap_t of_far_ranks = set_new();
    for (int i = 0; i < layout->group_count; i++) {
        if (is_far(usage, layout->groups[i], REACH_NUMA_NODE)) {
            hwloc_bitmap_or(of_far_ranks, of_far_ranks, layout->groups[i]->gpus);
            usage->inquiry->figures.far_ranks += layout->groups[i]->ranks;
        }
    }

    bool found = false, all_across_sockets = true;
    for (int i = 0; i < layout->group_count; i++) {
        const struct rank_group *group = layout->groups[i];
        bool across_sockets = is_far(usage, group, REACH_SOCKET);
        if (across_sockets || (is_far(usage, group, REACH_NUMA_NODE) &&
                               could_be_nearer(usage, group, of_far_ranks))) {
            found = usage->inquiry->blamed[i] = true;
            all_across_sockets &= across_sockets;
        }
    }
    if (found)
        record(usage, FAULT_FAR_GPU,
               alloc_printf("the GPU is on another %s than the CPUs",
                            all_across_sockets ? "socket" : "NUMA node"),
               "give each rank CPUs and a GPU of one NUMA node; \"rankseat topo\" lists them");
    hwloc_bitmap_free(of_far_ranks);
}

static void look_at_idle_gpus(const struct usage *usage)
{
    hwloc_bitmap_t idle = set_copy(usage->layout->job_gpus);
    hwloc_bitmap_andnot(idle, idle, usage->used);
    int count = hwloc_bitmap_weight(idle);
    if (count > 0)
        record(usage, FAULT_IDLE_GPUS,
               alloc_printf("%d of the job's %d GPUs %s idle: no rank has GPU%s %s", count,
                            usage->inquiry->figures.gpus, count == 1 ? "is" : "are", plural(count),
                            set_brief(idle).text),
               "give every GPU a rank, or ask for fewer");
    hwloc_bitmap_free(idle);
}

/* Where the ranks do not divide among the GPUs, some must have one more. */
static void look_at_loads(const struct usage *usage)
{
    int lightest = hwloc_bitmap_first(usage->used), heaviest = lightest;
    FOR_EACH_ID (gpu, usage->used) {
        lightest = usage->loads[gpu] < usage->loads[lightest] ? gpu : lightest;
        heaviest = usage->loads[gpu] > usage->loads[heaviest] ? gpu : heaviest;
    }
    if (usage->loads[heaviest] > usage->loads[lightest] + 1 + ROUNDING)
        record(usage, FAULT_UNEVEN_GPUS,
               alloc_printf("the GPUs are unevenly loaded: GPU %d has %.4g ranks, and GPU %d has "
                            "%.4g",
                            heaviest, usage->loads[heaviest], lightest, usage->loads[lightest]),
               "give every GPU as many ranks as the others");
}

void audit_gpus(struct inquiry *inquiry)
{
    const struct host_layout *layout = inquiry->layout;
    if (!layout->job_gpus)
        return;
    struct usage usage = {inquiry, layout, NEW(double, layout->node->machine->gpus.count),
                          set_new()};
    for (int i = 0; i < layout->group_count; i++) {
        const struct rank_group *group = layout->groups[i];
        if (!has_gpus(group))
            continue;
        FOR_EACH_ID (gpu, group->gpus)
            usage.loads[gpu] += (double)group->ranks / hwloc_bitmap_weight(group->gpus);
        hwloc_bitmap_or(usage.used, usage.used, group->gpus);
    }
    inquiry->figures.gpus = hwloc_bitmap_weight(layout->job_gpus);
    inquiry->figures.used_gpus = hwloc_bitmap_weight(usage.used);

    if (inquiry->figures.used_gpus > 0) {
        look_at_distances(&usage);
        if (layout->gpus_asked_for && !layout->incomplete)
            look_at_idle_gpus(&usage);
        if (!layout->incomplete)
            look_at_loads(&usage);
    }
    free(usage.loads);
    hwloc_bitmap_free(usage.used);
}
