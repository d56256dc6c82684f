#include "placement/model/gpu_description.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/bounds.h"
#include "base/numbers.h"
#include "base/sets.h"
#include "base/text.h"
#include "base/words.h"

static int read_fact(struct gpu_description *description, char *word, struct error *error)
{
    struct gpu *facts = &description->facts;
    const char *key = strsep(&word, "=");
    if (word && strcasecmp(key, "vendor") == 0) {
        description->has_vendor = true;
        return gpu_vendor_parse(word, &facts->vendor, error);
    }
    if (word && strcasecmp(key, "cpus") == 0) {
        description->cpus = description->cpus ? description->cpus : set_new();
        return number_parse_set(word, description->cpus, error);
    }
    if (word && strcasecmp(key, "memory") == 0)
        return number_parse_mib(word, &facts->mib, error);
    if (word && strcasecmp(key, "link") == 0)
        return number_parse(word, 1, MAX_GPUS, &facts->fabric, error);
    if (word && strcasecmp(key, "tiles") == 0)
        return number_parse(word, 1, MAX_TILES, &facts->tiles, error);
    if (word && strcasecmp(key, "model") == 0)
        SET_TEXT(facts->model, word);
    else if (word && strcasecmp(key, "uuid") == 0)
        SET_TEXT(facts->uuid, word);
    else
        return error_set(
            error,
            "expected vendor=, model=, memory=, cpus=, link=, tiles= or uuid=, not \"%s\"; "
            "put quotes round a value with spaces",
            key);
    text_force_utf8(facts->model);
    text_force_utf8(facts->uuid);
    return 0;
}

int gpu_descriptions_add(struct gpu_descriptions *descriptions, const char *numbers,
                         const char *facts, struct error *error)
{
    APPEND(descriptions->list, descriptions->count, (struct gpu_description){.numbers = set_new()});
    struct gpu_description *description = &descriptions->list[descriptions->count - 1];
    if (number_parse_set(numbers, description->numbers, error) < 0)
        return -1;
    if (hwloc_bitmap_last(description->numbers) >= MAX_GPUS)
        return error_set(error, "a node has at most %d GPUs", MAX_GPUS);

    struct source source;
    struct words words = {0};
    int status = source_from_text(&source, "", facts, error);
    if (status == 0 && words_parse(&words, &source, source.text, error) < 0)
        status = error_set(error, "a quote is never closed");
    for (int i = 0; i < words.count && status == 0; i++)
        status = read_fact(description, words.list[i], error);
    words_clear(&words);
    source_clear(&source);
    return status;
}

void gpu_descriptions_clear(struct gpu_descriptions *descriptions)
{
    for (int i = 0; i < descriptions->count; i++) {
        hwloc_bitmap_free(descriptions->list[i].numbers);
        hwloc_bitmap_free(descriptions->list[i].cpus);
    }
    free(descriptions->list);
    *descriptions = (struct gpu_descriptions){0};
}

static int describe(const struct gpu_description *description, int number, struct gpus *gpus,
                    hwloc_topology_t topology, struct error *error)
{
    const struct gpu *facts = &description->facts;
    if (number > gpus->count)
        return error_set(error,
                         "the site file describes GPU%d, but nothing describes GPU%d before it",
                         number, gpus->count);
    if (number == gpus->count && !description->has_vendor)
        return error_set(
            error,
            "the site file describes GPU%d, which the topology lacks; give its vendor=", number);
    if (description->cpus &&
        !hwloc_bitmap_isincluded(description->cpus, hwloc_get_root_obj(topology)->cpuset))
        return error_set(error, "the site file puts GPU%d next to CPUs %s, but the node has %s",
                         number, set_brief(description->cpus).text,
                         set_brief(hwloc_get_root_obj(topology)->cpuset).text);

    if (number == gpus->count)
        APPEND(gpus->list, gpus->count, (struct gpu){.vendor = facts->vendor});
    struct gpu *gpu = &gpus->list[number];
    if (description->cpus || !gpu->reach[REACH_NEXT_TO])
        gpu_locate(gpu, topology, description->cpus);
    if (description->has_vendor)
        gpu->vendor = facts->vendor;
    if (*facts->model)
        SET_TEXT(gpu->model, facts->model);
    if (*facts->uuid)
        SET_TEXT(gpu->uuid, facts->uuid);
    gpu->mib = facts->mib ? facts->mib : gpu->mib;
    gpu->tiles = facts->tiles ? facts->tiles : gpu->tiles;
    gpu->fabric = facts->fabric ? facts->fabric : gpu->fabric;
    return 0;
}

int gpu_descriptions_apply(const struct gpu_descriptions *descriptions, struct gpus *gpus,
                           hwloc_topology_t topology, struct error *error)
{
    for (int i = 0; i < descriptions->count; i++)
        FOR_EACH_ID (number, descriptions->list[i].numbers)
            if (describe(&descriptions->list[i], number, gpus, topology, error) < 0)
                return -1;
    gpus_number(gpus);
    return 0;
}
