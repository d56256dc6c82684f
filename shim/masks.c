#include "shim/masks.h"

#include <errno.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/bounds.h"

enum { FEWEST_CPUS = 1024, MOST_NODES = 1024 }; /* the second is the kernel's own limit */

struct mask {
    size_t size; /* in bits, and a whole number of words */
    unsigned long words[];
};

static size_t word_count(const struct mask *mask)
{
    return mask->size / LONG_WIDTH;
}

static struct mask *mask_create(size_t size)
{
    struct mask *mask = calloc(1, sizeof *mask + size / CHAR_BIT);
    if (!mask)
        abort();
    mask->size = size;
    return mask;
}

struct mask *mask_for_cpus(void)
{
    static atomic_size_t known_size;
    /* The kernel refuses a mask that is smaller than its own. */
    for (size_t size = FEWEST_CPUS; !known_size; size *= 2) {
        struct mask *trial = mask_create(size);
        if (mask_get_affinity(0, trial) == 0 || errno != EINVAL || size == MAX_CPUS)
            known_size = size;
        free(trial);
    }
    return mask_create(known_size);
}

struct mask *mask_for_nodes(void)
{
    return mask_create(MOST_NODES);
}

bool mask_add_list(struct mask *mask, const char *list)
{
    while (*list) {
        char *end;
        unsigned long first = strtoul(list, &end, 10), last = first;
        if (end != list && *end == '-')
            last = strtoul(end + 1, &end, 10);
        if (end == list || last < first || last >= mask->size || (*end && *end != ','))
            return false;
        for (unsigned long bit = first; bit <= last; bit++)
            mask_put(mask, bit);
        list = *end ? end + 1 : end;
    }
    return true;
}

char *mask_list(const struct mask *mask)
{
    char *list = NULL;
    size_t length;
    FILE *stream = open_memstream(&list, &length);
    if (!stream)
        return NULL;
    const char *before = "";
    for (size_t bit = 0; bit < mask->size; bit++) {
        if (!mask_holds(mask, bit))
            continue;
        fprintf(stream, "%s%zu", before, bit);
        size_t first = bit;
        while (mask_holds(mask, bit + 1))
            bit++;
        if (bit > first)
            fprintf(stream, "-%zu", bit);
        before = ",";
    }
    fclose(stream);
    return list;
}

void mask_put(struct mask *mask, size_t member)
{
    if (member < mask->size)
        mask->words[member / LONG_WIDTH] |= 1UL << member % LONG_WIDTH;
}

void mask_clear(struct mask *mask)
{
    memset(mask->words, 0, mask->size / CHAR_BIT);
}

void mask_fill(struct mask *mask)
{
    memset(mask->words, UCHAR_MAX, mask->size / CHAR_BIT);
}

bool mask_holds(const struct mask *mask, size_t member)
{
    return member < mask->size && mask->words[member / LONG_WIDTH] >> member % LONG_WIDTH & 1;
}

int mask_weight(const struct mask *mask)
{
    int weight = 0;
    for (size_t i = 0; i < word_count(mask); i++)
        weight += __builtin_popcountl(mask->words[i]);
    return weight;
}

void mask_add(struct mask *mask, const struct mask *more)
{
    for (size_t i = 0; i < word_count(mask); i++)
        mask->words[i] |= more->words[i];
}

bool mask_equal(const struct mask *mask, const struct mask *other)
{
    return memcmp(mask->words, other->words, mask->size / CHAR_BIT) == 0;
}

bool mask_meets(const struct mask *mask, const struct mask *other)
{
    for (size_t i = 0; i < word_count(mask); i++)
        if (mask->words[i] & other->words[i])
            return true;
    return false;
}

bool mask_within(const struct mask *mask, const struct mask *outer)
{
    for (size_t i = 0; i < word_count(mask); i++)
        if (mask->words[i] & ~outer->words[i])
            return false;
    return true;
}

int mask_get_affinity(pid_t thread, struct mask *cpus)
{
    mask_clear(cpus);
    return syscall(SYS_sched_getaffinity, (long)thread, cpus->size / CHAR_BIT, cpus->words) < 0 ? -1
                                                                                                : 0;
}

int mask_set_affinity(pid_t thread, const struct mask *cpus)
{
    return (int)syscall(SYS_sched_setaffinity, (long)thread, cpus->size / CHAR_BIT, cpus->words);
}

/* These calls take one more than the number of bits. */
static int get_nodes(int *policy, struct mask *nodes, unsigned long flags)
{
    mask_clear(nodes);
    return (int)syscall(SYS_get_mempolicy, policy, nodes->words, nodes->size + 1, NULL, flags);
}

int mask_get_policy(int *policy, struct mask *nodes)
{
    return get_nodes(policy, nodes, 0);
}

int mask_set_policy(int policy, const struct mask *nodes)
{
    return (int)syscall(SYS_set_mempolicy, (long)policy, nodes->words, nodes->size + 1);
}

int mask_get_allowed_nodes(struct mask *nodes)
{
    return get_nodes(NULL, nodes, MPOL_F_MEMS_ALLOWED);
}
