#include "placement/model/id_map.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/bounds.h"
#include "base/numbers.h"
#include "base/sets.h"

static bool read_ids(const char *text, enum id_map_form form, hwloc_bitmap_t ids)
{
    bool prefixed = strncasecmp(text, "0x", 2) == 0;
    bool hexadecimal = prefixed || form == ID_MAP_MASKS;
    const char *digits = prefixed ? text + 2 : text;
    if (!*digits || digits[strspn(digits, hexadecimal ? "0123456789abcdefABCDEF" : "0123456789")])
        return false;
    if (form == ID_MAP_MASKS)
        return hwloc_bitmap_taskset_sscanf(ids, digits) == 0 && !hwloc_bitmap_iszero(ids);
    unsigned long id = strtoul(digits, NULL, hexadecimal ? 16 : 10);
    return id < MAX_CPUS && hwloc_bitmap_only(ids, id) == 0;
}

int id_map_add(struct id_map *map, const char *entry, enum id_map_form form, struct error *error)
{
    char *value = alloc_string(entry), *star = strchr(value, '*');
    if (star)
        *star = '\0';
    int repeats = 1;
    hwloc_bitmap_t ids = set_new();
    bool valid = read_ids(value, form, ids) &&
                 (!star || number_parse(star + 1, 1, MAX_RANKS, &repeats, error) == 0);
    free(value);
    if (valid)
        id_map_add_set(map, ids, repeats);
    hwloc_bitmap_free(ids);
    if (!valid)
        return error_set(error, "expected %s, with \"*N\" to repeat it, not \"%s\"",
                         form == ID_MAP_MASKS ? "a non-zero hexadecimal mask such as 0xf0"
                                              : "a number below 65536",
                         entry);
    return 0;
}

void id_map_add_set(struct id_map *map, hwloc_const_bitmap_t ids, int repeats)
{
    long long start = map->count ? map->entries[map->count - 1].end : 0;
    APPEND(map->entries, map->count, (struct id_map_entry){set_copy(ids), start + repeats});
}

hwloc_const_bitmap_t id_map_at(const struct id_map *map, int local_rank)
{
    const struct id_map_entry *entry = map->entries;
    while (entry->end <= local_rank % map->entries[map->count - 1].end)
        entry++;
    return entry->ids;
}

void id_map_clear(struct id_map *map)
{
    for (int i = 0; i < map->count; i++)
        hwloc_bitmap_free(map->entries[i].ids);
    free(map->entries);
    *map = (struct id_map){0};
}
