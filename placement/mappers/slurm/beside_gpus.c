/* Splits a node into a part for each group of ranks whose GPUs have the same locality, and lays
 * each group out in its part as if that were the node. */
#include <stdlib.h>

#include "base/sets.h"
#include "placement/mappers/gpu/share.h"
#include "placement/mappers/slurm/capacity.h"
#include "placement/mappers/slurm/layout.h"

struct group {
    hwloc_const_bitmap_t gpus; /* of its first rank */
    hwloc_cpuset_t near;
    int ranks;
    bool yields; /* it has another group's cores near it too, and starts from the far end */

    enum gpu_reach reach; /* the nearest at which the job has any CPU */
    hwloc_cpuset_t part;
    int cores, cpus;
};

struct split {
    const struct step *step;
    const struct node *node;
    struct group *groups;
    int group_count;
    hwloc_bitmap_t free_cores;
    bool core_each; /* or else ranks make do with threads */
};

static int group_of(struct split *split, hwloc_const_bitmap_t gpus)
{
    hwloc_cpuset_t near = set_new();
    FOR_EACH_ID (gpu, gpus)
        hwloc_bitmap_or(near, near, split->node->machine->gpus.list[gpu].reach[REACH_NEXT_TO]);
    for (int i = 0; i < split->group_count; i++) {
        if (hwloc_bitmap_isequal(split->groups[i].near, near)) {
            hwloc_bitmap_free(near);
            return i;
        }
    }
    enum gpu_reach reach = REACH_NEXT_TO;
    while (reach < REACH_ANYWHERE && !gpus_reach(split->node, gpus, reach, split->node->cpus))
        reach++;
    APPEND(split->groups, split->group_count,
           (struct group){.gpus = gpus,
                          .near = near,
                          .reach = reach,
                          .yields = reach != REACH_NEXT_TO,
                          .part = set_new()});
    return split->group_count - 1;
}

static bool take_core(struct split *split, struct group *group, enum gpu_reach reach)
{
    int chosen = -1;
    FOR_EACH_ID (core, split->free_cores) {
        bool suits = reach == REACH_ANYWHERE ||
                     gpus_reach(split->node, group->gpus, reach, split->node->cores[core].cpus);
        if (suits && (chosen < 0 || group->yields))
            chosen = core;
    }
    if (chosen < 0)
        return false;
    hwloc_bitmap_clr(split->free_cores, chosen);
    hwloc_bitmap_or(group->part, group->part, split->node->cores[chosen].cpus);
    group->cores++;
    group->cpus += step_core_cpus(split->step, &split->node->cores[chosen]);
    return true;
}

static bool provided(const struct split *split, const struct group *group)
{
    return group->cpus >= (long long)group->ranks * step_width(split->step) &&
           (!split->core_each || group->cores >= group->ranks);
}

/* First what each group must have, from as near as there is any; then the near cores left over. */
static bool divide_cores(struct split *split)
{
    bool enough = false;
    for (int reach = 0; reach < REACH_COUNT && !enough; reach++) {
        enough = true;
        for (struct group *group = split->groups; group != split->groups + split->group_count;
             group++) {
            while (!provided(split, group) && take_core(split, group, reach))
                ;
            enough &= provided(split, group);
        }
    }
    for (bool taking = enough; taking;) {
        taking = false;
        for (struct group *group = split->groups; group != split->groups + split->group_count;
             group++)
            for (int i = 0; i < group->ranks && take_core(split, group, group->reach); i++)
                taking = true;
    }
    return enough;
}

static void lay_out_group(const struct split *split, int group, const int *groups, int ranks,
                          struct set_pool *pool, hwloc_const_cpuset_t *cpus)
{
    hwloc_const_cpuset_t *members = NEW(hwloc_const_cpuset_t, split->groups[group].ranks);
    struct node *part = node_part(split->node, split->groups[group].part);
    layout_by_rule(split->step, part, split->groups[group].ranks, pool, members);
    for (int rank = 0, member = 0; rank < ranks; rank++)
        if (groups[rank] == group)
            cpus[rank] = members[member++];
    node_destroy(part);
    free(members);
}

bool layout_beside_gpus(const struct step *step, const struct node *node, int ranks,
                        const hwloc_bitmap_t *gpus, struct set_pool *pool,
                        hwloc_const_cpuset_t *cpus)
{
    struct split split = {.step = step,
                          .node = node,
                          .free_cores = set_new(),
                          .core_each = (!step->cpus_per_rank || step->ranks_per_core == 1) &&
                                       ranks <= node->core_count};
    hwloc_bitmap_set_range(split.free_cores, 0, node->core_count - 1);
    int *groups = NEW(int, ranks);
    for (int rank = 0; rank < ranks; rank++) {
        groups[rank] = group_of(&split, gpus[rank]);
        split.groups[groups[rank]].ranks++;
    }
    for (int i = 0; i < split.group_count; i++)
        for (int j = 0; j < split.group_count; j++)
            split.groups[i].yields |=
                i != j && !hwloc_bitmap_iszero(split.groups[j].near) &&
                hwloc_bitmap_isincluded(split.groups[j].near, split.groups[i].near);

    bool divided = divide_cores(&split);
    for (int i = 0; i < split.group_count; i++) {
        if (divided)
            lay_out_group(&split, i, groups, ranks, pool, cpus);
        hwloc_bitmap_free(split.groups[i].near);
        hwloc_bitmap_free(split.groups[i].part);
    }
    free(split.groups);
    free(groups);
    hwloc_bitmap_free(split.free_cores);
    return divided;
}
