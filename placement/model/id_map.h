/* Slurm's lists with an entry for each local rank: "0,8*2" as a map, "0xf,0xf0*2" as masks. */
#ifndef MODEL_ID_MAP_H
#define MODEL_ID_MAP_H

#include <hwloc.h>

#include "base/error.h"

struct id_map_entry {
    hwloc_bitmap_t ids;
    long long end; /* the local rank after its last repeat */
};

/* Starts zeroed. */
struct id_map {
    struct id_map_entry *entries;
    int count;
};

enum id_map_form { ID_MAP_NUMBERS, ID_MAP_MASKS };

int id_map_add(struct id_map *map, const char *entry, enum id_map_form form, struct error *error);
void id_map_add_set(struct id_map *map, hwloc_const_bitmap_t ids, int repeats);
/* The list starts again when it runs out. */
hwloc_const_bitmap_t id_map_at(const struct id_map *map, int local_rank);
void id_map_clear(struct id_map *map);

#endif
