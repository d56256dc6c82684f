/* The nodes that Moab may use, and what the store knows of them. */
#ifndef STORE_NODES_H
#define STORE_NODES_H

#include "moab/inventory.h"
#include "moab/moab.h"

/* As compute hosts, without hardware: those of the site file, or else this machine; and then those
 * of resource-create. Returns NULL for too many. */
struct cluster *nodes_list(struct moab *moab);
/* The node's name as the list spells it, or NULL with an error. */
const char *nodes_find(struct moab *moab, const struct cluster *nodes, const char *name);

/* Asks the nodes all at once, and returns a message for each: their facts, or "failed" with a
 * reason. No transaction may be open, since this can take the whole timeout. */
struct words *nodes_query(struct moab *moab, const struct words *names);

/* Remembers the inventory in a node's facts. */
void nodes_keep_inventory(struct moab *moab, const char *name, const struct words *facts);
/* It has no processors if the node has never answered. */
struct inventory nodes_inventory(struct moab *moab, const char *name);

/* Adds what the node's jobs hold, leaving out one job's serial, and returns how many they are. */
int nodes_usage(struct moab *moab, const char *name, long long but, struct usage *held);

#endif
