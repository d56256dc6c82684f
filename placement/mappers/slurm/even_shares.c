#include <stdlib.h>
#include <sys/param.h>

#include "placement/mappers/slurm/layout.h"

/* Things to share out (cores, or the threads of cores), in groups that a rank should not span
 * (NUMA nodes, or cores). */
struct group {
    hwloc_const_cpuset_t *items;
    int count;
    int ranks;
};

/* Where the index-th of `parts` nearly equal parts starts, the larger ones first. */
static int part_start(int index, int parts, int total)
{
    return index * (total / parts) + MIN(index, total % parts);
}

/* Each further rank goes where it leaves the largest share. */
static void apportion(struct group *groups, int group_count, int ranks)
{
    for (int i = 0; i < group_count; i++)
        groups[i].ranks = 1;
    for (int placed = group_count; placed < ranks; placed++) {
        struct group *best = groups;
        for (struct group *group = groups; group != groups + group_count; group++)
            if ((long long)group->count * (best->ranks + 1) >
                (long long)best->count * (group->ranks + 1))
                best = group;
        best->ranks++;
    }
}

static void add_items(const struct group *group, int first, int end, hwloc_cpuset_t cpus)
{
    for (int i = first; i < end; i++)
        hwloc_bitmap_or(cpus, cpus, group->items[i]);
}

static void share_out(struct group *groups, int group_count, int ranks, hwloc_cpuset_t *cpus)
{
    if (ranks <= group_count) {
        for (int rank = 0; rank < ranks; rank++)
            for (int i = part_start(rank, ranks, group_count);
                 i < part_start(rank + 1, ranks, group_count); i++)
                add_items(&groups[i], 0, groups[i].count, cpus[rank]);
        return;
    }
    apportion(groups, group_count, ranks);
    for (const struct group *group = groups; group != groups + group_count; group++)
        for (int i = 0; i < group->ranks; i++)
            add_items(group, part_start(i, group->ranks, group->count),
                      part_start(i + 1, group->ranks, group->count), *cpus++);
}

static int group_cores(const struct node *node, int ranks, struct group *groups)
{
    for (const struct core *core = node->cores; core != node->cores + node->core_count; core++)
        if (core->performance || ranks > node->performance_core_count)
            APPEND(groups[core->domain].items, groups[core->domain].count, core->cpus);

    int count = 0;
    for (int i = 0; i < node->domain_count; i++)
        if (groups[i].count > 0)
            groups[count++] = groups[i];
    return count;
}

static int group_threads(const struct node *node, struct group *groups)
{
    int core = 0;
    FOR_EACH_OBJECT (thread, node->machine, HWLOC_OBJ_PU) {
        if (!hwloc_bitmap_isset(node->cpus, thread->os_index))
            continue;
        APPEND(groups[core].items, groups[core].count, thread->cpuset);
        core += groups[core].count == node->cores[core].cpu_count;
    }
    return node->core_count;
}

void layout_even_shares(const struct node *node, int ranks, struct set_pool *pool,
                        hwloc_const_cpuset_t *cpus)
{
    int distinct = MIN(ranks, node->cpu_count);
    hwloc_cpuset_t *shares = NEW(hwloc_cpuset_t, distinct);
    for (int i = 0; i < distinct; i++)
        shares[i] = set_new();
    struct group *groups = NEW(struct group, node->core_count);
    int group_count =
        ranks <= node->core_count ? group_cores(node, ranks, groups) : group_threads(node, groups);
    share_out(groups, group_count, distinct, shares);
    for (int rank = 0; rank < ranks; rank++)
        cpus[rank] = rank < distinct ? set_pool_share(pool, shares[rank]) : cpus[rank - distinct];

    for (int i = 0; i < distinct; i++)
        hwloc_bitmap_free(shares[i]);
    free(shares);
    for (int i = 0; i < group_count; i++)
        free(groups[i].items);
    free(groups);
}
