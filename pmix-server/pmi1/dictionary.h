/* Strings by key. Starts zeroed. */
#ifndef PMIX_SERVER_PMI1_DICTIONARY_H
#define PMIX_SERVER_PMI1_DICTIONARY_H

#include <stdbool.h>

struct dictionary {
    void *tree;
};

/* Copies both, and replaces an earlier value. */
void dictionary_put(struct dictionary *dictionary, const char *key, const char *value);
/* NULL when there is none. */
const char *dictionary_get(const struct dictionary *dictionary, const char *key);
/* False when there was none. */
bool dictionary_remove(struct dictionary *dictionary, const char *key);
void dictionary_clear(struct dictionary *dictionary);

#endif
