#include "placement/mappers/erf/claims.h"

#include <stdlib.h>

#include "base/alloc.h"

void claims_add(struct claims *claims, int first, int last, int owner, const struct erf_line *line)
{
    APPEND(claims->list, claims->count, (struct claim){first, last, owner, line});
}

void claims_clear(struct claims *claims)
{
    free(claims->list);
    *claims = (struct claims){0};
}

static int compare_claims(const void *a, const void *b)
{
    const struct claim *left = a, *right = b;
    if (left->first != right->first)
        return left->first - right->first;
    return left->last != right->last ? left->last - right->last : left->owner - right->owner;
}

static void sort(struct claims *claims)
{
    if (claims->list)
        qsort(claims->list, claims->count, sizeof *claims->list, compare_claims);
}

void claims_merge(struct claims *claims)
{
    sort(claims);
    int kept = 0;
    for (int i = 0; i < claims->count; i++) {
        struct claim claim = claims->list[i];
        if (kept == 0 || claim.first - 1 > claims->list[kept - 1].last)
            claims->list[kept++] = claim;
        else if (claim.last > claims->list[kept - 1].last)
            claims->list[kept - 1].last = claim.last;
    }
    claims->count = kept;
}

bool claims_equal(const struct claims *a, const struct claims *b)
{
    bool equal = a->count == b->count;
    for (int i = 0; equal && i < a->count; i++)
        equal = compare_claims(&a->list[i], &b->list[i]) == 0;
    return equal;
}

struct claims claims_clashes(struct claims *claims)
{
    sort(claims);
    struct claims clashes = {0};
    for (int i = 1, furthest = 0; i < claims->count; i++) {
        const struct claim *claim = &claims->list[i], *reach = &claims->list[furthest];
        if (claim->first <= reach->last && claim->owner != reach->owner)
            claims_add(&clashes, claim->first, claim->last, claim->owner,
                       claim->line > reach->line ? claim->line : reach->line);
        if (claim->last > reach->last)
            furthest = i;
    }
    return clashes;
}
