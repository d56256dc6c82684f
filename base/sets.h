/* Sets of CPUs, GPUs and NUMA nodes: what hwloc's bitmaps lack. */
#ifndef BASE_SETS_H
#define BASE_SETS_H

#include <hwloc.h>

#include "base/hash_table.h"

#define FOR_EACH_ID(id, set)                                                                       \
    for (int id = hwloc_bitmap_first(set); (id) >= 0; (id) = hwloc_bitmap_next(set, id))

hwloc_bitmap_t set_new(void);
hwloc_bitmap_t set_copy(hwloc_const_bitmap_t set);
hwloc_bitmap_t set_common(hwloc_const_bitmap_t a, hwloc_const_bitmap_t b);
/* The lowest member of both sets, or -1. */
int set_first_common(hwloc_const_bitmap_t a, hwloc_const_bitmap_t b);

/* "0-3,8", for the caller to free. */
char *set_list(hwloc_const_bitmap_t set);
/* "0,1,2,3,8", as lists of GPUs are written. NULL gives "". */
char *set_spell_out(hwloc_const_bitmap_t set);

/* As set_list, for a message: "none" when empty, and cut short when long. */
struct set_brief {
    char text[96];
};
struct set_brief set_brief(hwloc_const_bitmap_t set);

/* Keeps one copy of each distinct set, so that equal sets have equal pointers. Starts zeroed. */
struct set_pool {
    struct hash_table sets;
};
hwloc_const_bitmap_t set_pool_share(struct set_pool *pool, hwloc_const_bitmap_t set);
void set_pool_clear(struct set_pool *pool);

#endif
