#include <stdlib.h>
#include <string.h>

#include "base/sets.h"
#include "placement/audit/rules.h"

static bool placed_alike(const void *a, const void *b)
{
    const struct rank_group *left = a, *right = b;
    return left->cpus == right->cpus && left->gpus == right->gpus &&
           left->threads == right->threads;
}

void layout_add_rank(struct host_layout *layout, int number, struct rank_group placement)
{
    const void *sets[] = {placement.cpus, placement.gpus};
    struct hash_key key = {hash_mix(hash_pointers(sets, LENGTH(sets)), placement.threads),
                           &placement, placed_alike};
    struct rank_group *group = hash_table_find(&layout->known_groups, key);
    if (!group) {
        group = NEW(struct rank_group, 1);
        *group = (struct rank_group){placement.cpus, placement.gpus, placement.threads,
                                     .index = layout->group_count};
        hash_table_add(&layout->known_groups, key.hash, group);
        APPEND(layout->groups, layout->group_count, group);
    }
    group->ranks++;
    APPEND(layout->ranks, layout->rank_count, (struct layout_rank){number, group});
}

void layout_clear(struct host_layout *layout)
{
    hash_table_clear(&layout->known_groups, free);
    free(layout->groups);
    free(layout->ranks);
    *layout = (struct host_layout){0};
}

void inquiry_record(struct inquiry *inquiry, enum fault_kind kind, struct fault fault)
{
    const struct host_layout *layout = inquiry->layout;
    hwloc_bitmap_t ranks = set_new();
    for (int i = 0; i < layout->rank_count; i++)
        if (inquiry->blamed[layout->ranks[i].group->index] && layout->ranks[i].number >= 0)
            hwloc_bitmap_set(ranks, layout->ranks[i].number);
    memset(inquiry->blamed, 0, layout->group_count * sizeof *inquiry->blamed);

    if (!hwloc_bitmap_iszero(ranks)) {
        char *bare = fault.fact;
        fault.fact = alloc_printf("rank%s %s: %s", plural(hwloc_bitmap_weight(ranks)),
                                  set_brief(ranks).text, bare);
        free(bare);
    }
    hwloc_bitmap_free(ranks);
    inquiry->faults.of_kind[kind] = fault;
}

struct faults audit_host(const struct host_layout *layout)
{
    if (layout->rank_count == 0)
        return (struct faults){0};
    struct inquiry inquiry = {layout, NEW(bool, layout->group_count),
                              .figures = {.ranks = layout->rank_count,
                                          .cores = layout->node->core_count,
                                          .cpus = layout->node->cpu_count,
                                          .host_gpus = layout->node->machine->gpus.count,
                                          .rank_width = layout->rank_width,
                                          .quota = (int)layout->allotment.cpu_quota}};
    audit_cpus(&inquiry);
    audit_gpus(&inquiry);
    for (int kind = 0; kind < FAULT_KINDS; kind++)
        inquiry.faults.of_kind[kind].figures = inquiry.figures;
    free(inquiry.blamed);
    return inquiry.faults;
}
