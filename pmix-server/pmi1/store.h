/* Strings by key. Starts zeroed. */
#ifndef PMIX_SERVER_PMI1_STORE_H
#define PMIX_SERVER_PMI1_STORE_H

#include <stdbool.h>

struct store {
    void *tree;
};

/* Copies both, and replaces an earlier value. */
void store_put(struct store *store, const char *key, const char *value);
/* NULL when there is none. */
const char *store_get(const struct store *store, const char *key);
/* False when there was none. */
bool store_remove(struct store *store, const char *key);
void store_clear(struct store *store);

#endif
