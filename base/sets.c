#include "base/sets.h"

#include <string.h>

#include "base/alloc.h"
#include "base/text.h"

hwloc_bitmap_t set_new(void)
{
    return alloc_checked(hwloc_bitmap_alloc());
}

hwloc_bitmap_t set_copy(hwloc_const_bitmap_t set)
{
    return alloc_checked(hwloc_bitmap_dup(set));
}

hwloc_bitmap_t set_common(hwloc_const_bitmap_t a, hwloc_const_bitmap_t b)
{
    hwloc_bitmap_t common = set_new();
    hwloc_bitmap_and(common, a, b);
    return common;
}

int set_first_common(hwloc_const_bitmap_t a, hwloc_const_bitmap_t b)
{
    if (hwloc_bitmap_intersects(a, b))
        FOR_EACH_ID (id, a)
            if (hwloc_bitmap_isset(b, id))
                return id;
    return -1;
}

char *set_list(hwloc_const_bitmap_t set)
{
    char *list = NULL;
    hwloc_bitmap_list_asprintf(&list, set);
    return alloc_checked(list);
}

char *set_spell_out(hwloc_const_bitmap_t set)
{
    struct text built;
    FILE *stream = text_open(&built);
    if (set)
        FOR_EACH_ID (id, set)
            fprintf(stream, id == hwloc_bitmap_first(set) ? "%d" : ",%d", id);
    return text_close(&built);
}

struct set_brief set_brief(hwloc_const_bitmap_t set)
{
    struct set_brief brief = {"none"};
    const int room = sizeof brief.text - sizeof ",...";
    if (!hwloc_bitmap_iszero(set) && hwloc_bitmap_list_snprintf(brief.text, room, set) >= room)
        memcpy(strrchr(brief.text, ','), ",...", sizeof ",...");
    return brief;
}

static bool sets_equal(const void *a, const void *b)
{
    return hwloc_bitmap_isequal(a, b);
}

hwloc_const_bitmap_t set_pool_share(struct set_pool *pool, hwloc_const_bitmap_t set)
{
    uint64_t hash = 0;
    for (int i = hwloc_bitmap_nr_ulongs(set) - 1; i >= 0; i--)
        hash = hash_mix(hash, hwloc_bitmap_to_ith_ulong(set, i));
    hwloc_bitmap_t known = hash_table_find(&pool->sets, (struct hash_key){hash, set, sets_equal});
    if (!known) {
        known = set_copy(set);
        hash_table_add(&pool->sets, hash, known);
    }
    return known;
}

static void free_set(void *set)
{
    hwloc_bitmap_free(set);
}

void set_pool_clear(struct set_pool *pool)
{
    hash_table_clear(&pool->sets, free_set);
}
