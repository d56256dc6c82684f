#include "pmix-server/pmi1/dictionary.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"

/* An entry is a key and then its value, each with its NUL, so it compares as its key does. */
static int compare_keys(const void *a, const void *b)
{
    return strcmp(a, b);
}

static char *find(const struct dictionary *dictionary, const char *key)
{
    char **node = tfind(key, &dictionary->tree, compare_keys);
    return node ? *node : NULL;
}

void dictionary_put(struct dictionary *dictionary, const char *key, const char *value)
{
    dictionary_remove(dictionary, key);
    alloc_checked(
        tsearch(alloc_printf("%s%c%s", key, '\0', value), &dictionary->tree, compare_keys));
}

const char *dictionary_get(const struct dictionary *dictionary, const char *key)
{
    const char *entry = find(dictionary, key);
    return entry ? entry + strlen(entry) + 1 : NULL;
}

bool dictionary_remove(struct dictionary *dictionary, const char *key)
{
    char *entry = find(dictionary, key);
    if (!entry)
        return false;
    tdelete(key, &dictionary->tree, compare_keys);
    free(entry);
    return true;
}

void dictionary_clear(struct dictionary *dictionary)
{
    tdestroy(dictionary->tree, free);
    dictionary->tree = NULL;
}
