/* What a node says of itself. */
#ifndef NODE_FACTS_H
#define NODE_FACTS_H

#include "launcher/hosts/site.h"

/* This machine as "rankseat topo" sees it, under the site's settings for the name. */
struct machine *facts_machine(const struct site *site, const char *name, struct core_spec *spec,
                              struct error *error);

/* Adds the inventory as "stock", and Moab's attributes under their own names, in capitals. */
int facts_gather(struct words *facts, const struct site *site, const char *name,
                 struct error *error);

#endif
