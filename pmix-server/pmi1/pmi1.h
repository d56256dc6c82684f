/* A PMI-1 server (versions 1.1 and 1.2) for one namespace of MPICH or its kin. */
#ifndef PMI1_PMI1_H
#define PMI1_PMI1_H

#include <event2/event.h>

#include "pmix-server/node/nspace.h"

/* Runs on base, and borrows nspace. For a spawned job, first is the server of the launch's own
 * ranks, with which it shares published names; otherwise NULL. */
struct pmi1 *pmi1_start(struct event_base *base, struct nspace *nspace, struct pmi1 *first,
                        struct error *error);
void pmi1_stop(struct pmi1 *pmi1);

/* See server_adopt_singleton. */
int pmi1_adopt(struct pmi1 *pmi1, int port, struct error *error);

/* Adds the NAME=VALUE strings that Hydra would give the rank. */
void pmi1_rank_variables(const struct pmi1 *pmi1, int rank, struct words *variables);
/* Answers the requests that have arrived, without waiting for the event loop. */
void pmi1_drain(struct pmi1 *pmi1);

#endif
