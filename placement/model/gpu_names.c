#include "placement/model/gpu_names.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/numbers.h"
#include "base/sets.h"
#include "base/words.h"

void gpus_name_intel(struct gpus *gpus, int first)
{
    hwloc_bitmap_t tiles = set_new();
    for (int i = 0, card = first, tile = first; i < gpus->count; i++) {
        struct gpu *gpu = &gpus->list[i];
        if (gpu->vendor != GPU_INTEL)
            continue;
        gpu_set_index(gpu, card++);
        gpu->first_tile = tile;
        tile += MAX(gpu->tiles, 1);
        hwloc_bitmap_zero(tiles);
        hwloc_bitmap_set_range(tiles, gpu->first_tile, tile - 1);
        char *list = set_spell_out(tiles);
        if (gpus->counts_tiles) {
            snprintf(gpu->other_name, sizeof gpu->other_name, "%d", gpu->index);
            SET_TEXT(gpu->device, list);
        } else if (gpu->tiles) {
            SET_TEXT(gpu->other_name, list);
        }
        free(list);
    }
    hwloc_bitmap_free(tiles);
}

/* What the list names but the machine cannot place. */
static struct gpu unknown_gpu(hwloc_topology_t topology, enum gpu_vendor vendor, const char *name)
{
    struct gpu gpu = {.vendor = vendor, .number = -1};
    SET_TEXT(gpu.device, name);
    gpu_locate(&gpu, topology, NULL);
    gpu_identify(&gpu);
    return gpu;
}

static struct gpu tile_of(const struct gpu *card, int tile, const char *name)
{
    struct gpu gpu = *card;
    SET_TEXT(gpu.device, name);
    if (card->tiles == 1)
        return gpu;
    if (strchr(name, '.'))
        snprintf(gpu.other_name, sizeof gpu.other_name, "%d", card->first_tile + tile);
    else
        snprintf(gpu.other_name, sizeof gpu.other_name, "%d.%d", card->index, tile);
    gpu.number = -1;
    gpu.partition = tile;
    gpu.mib /= MAX(card->tiles, 1);
    gpu_identify(&gpu);
    return gpu;
}

/* An entry is a tile where tiles are counted, and else CARD or CARD.TILE. */
static bool find_intel(const struct gpus *gpus, hwloc_topology_t topology, const char *name,
                       struct gpu *found)
{
    const char *rest = name;
    long long number = number_scan(&rest);
    long long dotted = source_accept(&rest, ".") ? number_scan(&rest) : -1;
    bool is_tile = gpus->counts_tiles;
    if (number < 0 || dotted >= (is_tile ? 0 : MAX_TILES))
        return false;
    for (const struct gpu *card = gpus->list; card != gpus->list + gpus->count; card++) {
        if (card->vendor != GPU_INTEL)
            continue;
        long long tile = is_tile ? number - card->first_tile : dotted;
        if (is_tile && card->tiles == 0)
            *found = unknown_gpu(topology, GPU_INTEL, name);
        else if (is_tile ? tile >= 0 && tile < card->tiles : number == card->index)
            *found = tile < 0 ? *card : tile_of(card, (int)tile, name);
        else
            continue;
        return true;
    }
    return false;
}

static bool is_uuid(const char *name)
{
    return strncasecmp(name, "GPU-", 4) == 0 || strncmp(name, "MIG-", 4) == 0;
}

/* The start of a UUID will do. AMD's lack the "GPU-" that ROCr wants. */
static bool has_uuid(const struct gpu *gpu, const char *name)
{
    name += gpu->vendor == GPU_AMD && !is_uuid(gpu->uuid) ? strlen("GPU-") : 0;
    return *name && strncasecmp(gpu->uuid, name, strlen(name)) == 0;
}

static bool find_by_index_or_uuid(const struct gpus *gpus, hwloc_topology_t topology,
                                  enum gpu_vendor vendor, const char *name, struct gpu *found)
{
    const char *rest = name;
    long long index = number_scan(&rest);
    for (const struct gpu *gpu = gpus->list; gpu != gpus->list + gpus->count; gpu++) {
        if (gpu->vendor != vendor ||
            !(is_uuid(name) ? has_uuid(gpu, name) : index >= 0 && index == gpu->index))
            continue;
        *found = *gpu;
        /* The list's own spelling stays wherever it is surer than ours. */
        bool has_index = isdigit((unsigned char)*gpu->device);
        if (vendor == GPU_NVIDIA ? !has_index || (is_uuid(name) && !gpus->from_drivers)
                                 : is_uuid(name)) {
            snprintf(found->other_name, sizeof found->other_name, "%.23s",
                     has_index ? gpu->device : "");
            SET_TEXT(found->device, name);
        }
        return true;
    }
    if (is_uuid(name))
        *found = unknown_gpu(topology, vendor, name);
    return is_uuid(name);
}

void gpus_narrow(struct gpus *gpus, hwloc_topology_t topology, enum gpu_vendor vendor,
                 const char *visible)
{
    struct gpus kept = *gpus;
    kept.list = NULL;
    kept.count = 0;
    for (int i = 0; i < gpus->count; i++)
        if (gpus->list[i].vendor != vendor)
            APPEND(kept.list, kept.count, gpus->list[i]);
    int others = kept.count;

    struct words names = {0};
    words_split(&names, visible, ',');
    for (int i = 0; others < gpus->count && i < names.count; i++) {
        const char *name = words_trim(names.list[i]);
        struct gpu gpu;
        if (vendor == GPU_INTEL ? find_intel(gpus, topology, name, &gpu)
                                : find_by_index_or_uuid(gpus, topology, vendor, name, &gpu)) {
            gpu.index = kept.count - others;
            APPEND(kept.list, kept.count, gpu);
        } else if (vendor != GPU_INTEL) {
            /* Intel's runtime skips an entry that names nothing. The others stop there. */
            break;
        }
    }
    words_clear(&names);
    free(gpus->list);
    *gpus = kept;
}
