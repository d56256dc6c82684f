#include "placement/mappers/erf/ranges.h"

#include <stdlib.h>

#include "base/alloc.h"

void ranges_add(struct ranges *ranges, int first, int last, int owner, const struct erf_line *line)
{
    APPEND(ranges->list, ranges->count, (struct range){first, last, owner, line});
}

void ranges_clear(struct ranges *ranges)
{
    free(ranges->list);
    *ranges = (struct ranges){0};
}

static int compare_ranges(const void *a, const void *b)
{
    const struct range *left = a, *right = b;
    if (left->first != right->first)
        return left->first - right->first;
    return left->last != right->last ? left->last - right->last : left->owner - right->owner;
}

static void sort(struct ranges *ranges)
{
    if (ranges->list)
        qsort(ranges->list, ranges->count, sizeof *ranges->list, compare_ranges);
}

void ranges_merge(struct ranges *ranges)
{
    sort(ranges);
    int kept = 0;
    for (int i = 0; i < ranges->count; i++) {
        struct range range = ranges->list[i];
        if (kept == 0 || range.first - 1 > ranges->list[kept - 1].last)
            ranges->list[kept++] = range;
        else if (range.last > ranges->list[kept - 1].last)
            ranges->list[kept - 1].last = range.last;
    }
    ranges->count = kept;
}

bool ranges_equal(const struct ranges *a, const struct ranges *b)
{
    bool equal = a->count == b->count;
    for (int i = 0; equal && i < a->count; i++)
        equal = compare_ranges(&a->list[i], &b->list[i]) == 0;
    return equal;
}

struct ranges ranges_overlaps(struct ranges *ranges)
{
    sort(ranges);
    struct ranges overlaps = {0};
    for (int i = 1, furthest = 0; i < ranges->count; i++) {
        const struct range *range = &ranges->list[i], *reach = &ranges->list[furthest];
        if (range->first <= reach->last && range->owner != reach->owner)
            ranges_add(&overlaps, range->first, range->last, range->owner,
                       range->line > reach->line ? range->line : reach->line);
        if (range->last > reach->last)
            furthest = i;
    }
    return overlaps;
}
