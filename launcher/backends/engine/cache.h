/* Files in which a user's launches share what they have learnt from an engine. */
#ifndef ENGINE_CACHE_H
#define ENGINE_CACHE_H

#include <jansson.h>
#include <stdbool.h>

struct cache {
    json_t *content; /* an object */
    char *path;      /* NULL for a user without a home */
    int lock;
};

/* Reads the file of that name for the scheduler's current job. Returns false, and starts it afresh,
 * if it is missing or has expired. Within a job, other launches wait until cache_release. */
bool cache_open(struct cache *cache, const char *name);
void cache_release(const struct cache *cache, bool save);
/* Removes the file, so that the next launch asks again. */
void cache_forget(const struct cache *cache);
void cache_clear(struct cache *cache);

#endif
