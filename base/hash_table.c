#include "base/hash_table.h"

#include <stdlib.h>

#include "base/alloc.h"

struct hash_slot {
    uint64_t hash;
    void *item;
};

static size_t first_index(const struct hash_table *table, uint64_t hash)
{
    return hash_mix(hash, 0) & (table->size - 1);
}

static size_t next_index(const struct hash_table *table, size_t index)
{
    return (index + 1) & (table->size - 1);
}

void *hash_table_find(const struct hash_table *table, struct hash_key key)
{
    if (table->count == 0)
        return NULL;
    for (size_t i = first_index(table, key.hash); table->slots[i].item; i = next_index(table, i))
        if (table->slots[i].hash == key.hash && key.matches(table->slots[i].item, key.key))
            return table->slots[i].item;
    return NULL;
}

static void put(struct hash_table *table, struct hash_slot slot)
{
    size_t i = first_index(table, slot.hash);
    while (table->slots[i].item)
        i = next_index(table, i);
    table->slots[i] = slot;
}

void hash_table_add(struct hash_table *table, uint64_t hash, void *item)
{
    if (2 * ++table->count > table->size) {
        struct hash_table old = *table;
        table->size = old.size ? 2 * old.size : 16;
        table->slots = NEW(struct hash_slot, table->size);
        for (size_t i = 0; i < old.size; i++)
            if (old.slots[i].item)
                put(table, old.slots[i]);
        free(old.slots);
    }
    put(table, (struct hash_slot){hash, item});
}

void hash_table_clear(struct hash_table *table, void (*free_item)(void *item))
{
    for (size_t i = 0; free_item && i < table->size; i++)
        if (table->slots[i].item)
            free_item(table->slots[i].item);
    free(table->slots);
    *table = (struct hash_table){0};
}
