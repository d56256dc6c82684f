/* The lines of an ERF that land on one host: which of them make one resource set, and where they
 * overlap or oversubscribe. */
#ifndef ERF_HOST_USAGE_H
#define ERF_HOST_USAGE_H

#include "placement/mappers/erf/resources.h"

struct host_usage;

struct host_usage *host_usage_create(const char *host, const struct node *node,
                                     struct findings *findings);
void host_usage_destroy(struct host_usage *usage);

/* Adds a line, in the file's order. Returns the name of the set that it joins, which is `name`
 * for a new set; or -1 when a check fails. */
int host_usage_add(struct host_usage *usage, const struct resources *resources, int name);

/* The checks that need all of the host's lines. */
int host_usage_finish(struct host_usage *usage);

#endif
