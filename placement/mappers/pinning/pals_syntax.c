/* The --cpu-bind, --mem-bind and --gpu-bind of Cray's PALS: [verbose,]KEYWORD[:ARGUMENTS]. */
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/bounds.h"
#include "base/numbers.h"
#include "base/sets.h"
#include "placement/mappers/pinning/syntax.h"

static bool skip(const char **at, const char *word)
{
    if (strncasecmp(*at, word, strlen(word)) != 0)
        return false;
    *at += strlen(word);
    return true;
}

static const char *after_verbose(const char *text, bool *verbose)
{
    *verbose |=
        skip(&text, "verbose,") || (strcasecmp(text, "verbose") == 0 && skip(&text, "verbose"));
    return text;
}

bool pals_is_list(const char *text)
{
    skip(&text, "verbose,");
    return skip(&text, "list:") || skip(&text, "mask:");
}

/* Colons part the ranks of a list, and commas those of masks. */
static int parse_list(struct id_map *map, const char *text, struct error *error)
{
    id_map_clear(map);
    bool masks = skip(&text, "mask:");
    skip(&text, "list:");
    struct words entries = {0};
    words_split(&entries, text, masks ? ',' : ':');
    hwloc_bitmap_t ids = set_new();
    int status = 0;
    for (int i = 0; i < entries.count && status == 0; i++) {
        if (masks)
            status = id_map_add(map, entries.list[i], ID_MAP_MASKS, error);
        else if (number_parse_set(entries.list[i], ids, error) == 0 && !hwloc_bitmap_iszero(ids))
            id_map_add_set(map, ids, 1);
        else
            status =
                error_set(error, "expected numbers for each rank, as in list:0-3:4,6, not \"%s\"",
                          entries.list[i]);
    }
    hwloc_bitmap_free(ids);
    words_clear(&entries);
    return status;
}

int pals_parse_cpu_bind(struct pinning *pinning, const char *text, int depth, bool *verbose,
                        struct error *error)
{
    text = after_verbose(text, verbose);
    pinning->rule = PIN_OBJECTS;
    if (pals_is_list(text)) {
        pinning->rule = PIN_LIST;
        return parse_list(&pinning->list, text, error);
    }
    if (!*text || strcasecmp(text, "depth") == 0 || strcasecmp(text, "thread") == 0 ||
        strcasecmp(text, "threads") == 0) {
        pinning->rule = PIN_KERNEL_ORDER;
        pinning->width = depth;
    } else if (strcasecmp(text, "core") == 0 || strcasecmp(text, "cores") == 0) {
        pinning->bind = (struct pin_objects){HWLOC_OBJ_CORE, depth};
    } else if (strcasecmp(text, "socket") == 0 || strcasecmp(text, "sockets") == 0) {
        pinning->bind = (struct pin_objects){HWLOC_OBJ_PACKAGE, 1};
    } else if (strcasecmp(text, "numa") == 0) {
        pinning->bind = (struct pin_objects){HWLOC_OBJ_NUMANODE, 1};
    } else if (strcasecmp(text, "none") == 0) {
        pinning->rule = PIN_NONE;
    } else {
        return error_set(error,
                         "expected none, numa, socket, core, thread, depth, list:CPUS:CPUS or "
                         "mask:MASK,MASK, not \"%s\"",
                         text);
    }
    return 0;
}

int pals_parse_mem_bind(struct memory_binding *memory, const char *text, bool *verbose,
                        struct error *error)
{
    memory->target = TARGET_MAP;
    memory->policy = POLICY_BIND;
    return parse_list(&memory->map, after_verbose(text, verbose), error);
}

/* "0-1,3", or tiles such as "0.0,0.1". */
static int parse_gpus(const char *text, hwloc_bitmap_t gpus, hwloc_bitmap_t tiles,
                      struct error *error)
{
    hwloc_bitmap_zero(tiles);
    if (!strchr(text, '.'))
        return number_parse_set(text, gpus, error);
    hwloc_bitmap_zero(gpus);
    int count = 0;
    const char *at = text;
    do {
        long long gpu = number_scan(&at), tile = skip(&at, ".") ? number_scan(&at) : -1;
        if (gpu < 0 || gpu >= MAX_GPUS || tile < 0 || tile >= MAX_TILES || (*at && *at != ','))
            return error_set(error, "expected GPU.TILE, as in list:0.0:0.1, not \"%s\"", text);
        hwloc_bitmap_set(gpus, gpu);
        hwloc_bitmap_set(tiles, tile);
        count++;
    } while (*at++);
    return count == hwloc_bitmap_weight(gpus) * hwloc_bitmap_weight(tiles)
               ? 0
               : error_set(
                     error,
                     "a rank must take the same tiles of each of its GPUs, but \"%s\" mixes them",
                     text);
}

int pals_parse_gpu_bind(struct gpu_request *gpus, const char *text, bool *verbose,
                        struct error *error)
{
    text = after_verbose(text, verbose);
    gpus->stated = true;
    gpus->bind = GPU_BIND_MAP;
    id_map_clear(&gpus->bind_tiles);
    if (!strchr(text, '.') || !skip(&text, "list:"))
        return parse_list(&gpus->bind_map, text, error);

    id_map_clear(&gpus->bind_map);
    struct words entries = {0};
    words_split(&entries, text, ':');
    hwloc_bitmap_t cards = set_new(), tiles = set_new();
    int status = 0;
    for (int i = 0; i < entries.count && status == 0; i++) {
        status = parse_gpus(entries.list[i], cards, tiles, error);
        id_map_add_set(&gpus->bind_map, cards, 1);
        id_map_add_set(&gpus->bind_tiles, tiles, 1);
    }
    hwloc_bitmap_free(cards);
    hwloc_bitmap_free(tiles);
    words_clear(&entries);
    return status;
}
