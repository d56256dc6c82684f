#include "pmix-server/pmi1/store.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "placement/base/alloc.h"

/* An entry is a key and then its value, each with its NUL, so it compares as its key does. */
static int compare_keys(const void *a, const void *b)
{
    return strcmp(a, b);
}

static char *find(const struct store *store, const char *key)
{
    char **node = tfind(key, &store->tree, compare_keys);
    return node ? *node : NULL;
}

void store_put(struct store *store, const char *key, const char *value)
{
    store_remove(store, key);
    alloc_checked(tsearch(alloc_printf("%s%c%s", key, '\0', value), &store->tree, compare_keys));
}

const char *store_get(const struct store *store, const char *key)
{
    const char *entry = find(store, key);
    return entry ? entry + strlen(entry) + 1 : NULL;
}

bool store_remove(struct store *store, const char *key)
{
    char *entry = find(store, key);
    if (!entry)
        return false;
    tdelete(key, &store->tree, compare_keys);
    free(entry);
    return true;
}

void store_clear(struct store *store)
{
    tdestroy(store->tree, free);
    store->tree = NULL;
}
