#include "shim/masks.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

bool mask_add_list(struct bitmask *mask, const char *list)
{
    while (*list) {
        char *end;
        unsigned long first = strtoul(list, &end, 10), last = first;
        if (end != list && *end == '-')
            last = strtoul(end + 1, &end, 10);
        if (end == list || last < first || last >= mask->size || (*end && *end != ','))
            return false;
        for (unsigned long bit = first; bit <= last; bit++)
            numa_bitmask_setbit(mask, bit);
        list = *end ? end + 1 : end;
    }
    return true;
}

char *mask_list(const struct bitmask *mask)
{
    char *list = NULL;
    size_t length;
    FILE *stream = open_memstream(&list, &length);
    if (!stream)
        return NULL;
    const char *before = "";
    for (unsigned bit = 0; bit < mask->size; bit++) {
        if (!numa_bitmask_isbitset(mask, bit))
            continue;
        fprintf(stream, "%s%u", before, bit);
        unsigned first = bit;
        while (numa_bitmask_isbitset(mask, bit + 1))
            bit++;
        if (bit > first)
            fprintf(stream, "-%u", bit);
        before = ",";
    }
    fclose(stream);
    return list;
}

static size_t word_count(const struct bitmask *mask)
{
    return (mask->size + LONG_WIDTH - 1) / LONG_WIDTH;
}

void mask_add(struct bitmask *mask, const struct bitmask *more)
{
    for (size_t i = 0; i < word_count(mask) && i < word_count(more); i++)
        mask->maskp[i] |= more->maskp[i];
}

bool mask_meets(const struct bitmask *mask, const struct bitmask *other)
{
    for (size_t i = 0; i < word_count(mask) && i < word_count(other); i++)
        if (mask->maskp[i] & other->maskp[i])
            return true;
    return false;
}

bool mask_within(const struct bitmask *mask, const struct bitmask *outer)
{
    for (size_t i = 0; i < word_count(mask); i++)
        if (mask->maskp[i] & ~(i < word_count(outer) ? outer->maskp[i] : 0))
            return false;
    return true;
}
