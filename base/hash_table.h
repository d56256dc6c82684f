/* Pointers to things that the caller can hash and compare. Nothing is ever taken out. */
#ifndef BASE_HASH_TABLE_H
#define BASE_HASH_TABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Starts zeroed. */
struct hash_table {
    struct hash_slot *slots;
    size_t size, count;
};

struct hash_key {
    uint64_t hash;
    const void *key;
    bool (*matches)(const void *item, const void *key);
};

/* NULL when no item matches. */
void *hash_table_find(const struct hash_table *table, struct hash_key key);
void hash_table_add(struct hash_table *table, uint64_t hash, void *item);
/* free_item may be NULL. */
void hash_table_clear(struct hash_table *table, void (*free_item)(void *item));

/* Start from 0. */
static inline uint64_t hash_mix(uint64_t hash, uint64_t word)
{
    hash = (hash + word + 1) * 0x9E3779B97F4A7C15u;
    return hash ^ hash >> 32;
}

static inline uint64_t hash_pointers(const void *const *pointers, int count)
{
    uint64_t hash = 0;
    for (int i = 0; i < count; i++)
        hash = hash_mix(hash, (uintptr_t)pointers[i]);
    return hash;
}

#endif
