/* The lines of an ERF that land on one host: which of them make one resource set, and where they
 * overlap or oversubscribe. */
#ifndef ERF_TENANCY_H
#define ERF_TENANCY_H

#include "placement/mappers/erf/resources.h"

struct tenancy;

struct tenancy *tenancy_create(const char *host, const struct node *node,
                               struct findings *findings);
void tenancy_destroy(struct tenancy *tenancy);

/* Adds a line, in the file's order. Returns the name of the set that it joins, which is `name`
 * for a new set; or -1 when a check fails. */
int tenancy_add(struct tenancy *tenancy, const struct resources *resources, int name);

/* The checks that need all of the host's lines. */
int tenancy_finish(struct tenancy *tenancy);

#endif
