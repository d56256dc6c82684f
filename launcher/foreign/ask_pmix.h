/* What only the other launcher's PMIx server can tell. */
#ifndef LAUNCHER_ASK_PMIX_H
#define LAUNCHER_ASK_PMIX_H

#include "launcher/foreign/world.h"

/* Fills in the sizes, the local rank, the peers and the hosts. */
int world_ask_pmix(struct world *world, struct error *error);

/* From a list such as "0,4,8", which must hold the rank at its local rank. */
int world_set_peers(struct world *world, const char *list, struct error *error);

#endif
