/* A PMI-1 server (versions 1.1 and 1.2) for MPICH and its kin. It has no thread of its own. */
#ifndef PMIX_SERVER_PMI1_H
#define PMIX_SERVER_PMI1_H

#include "pmix-server/roll.h"

struct pmi1;

/* Borrows job and roll. */
struct pmi1 *pmi1_start(const struct server_job *job, struct roll *roll, struct error *error);
void pmi1_stop(struct pmi1 *pmi1);

/* Adds the NAME=VALUE strings through which a rank finds the server. */
void pmi1_invite(struct pmi1 *pmi1, int rank, struct words *variables);

/* Readable while pmi1_serve has work. */
int pmi1_fd(const struct pmi1 *pmi1);
/* Answers the requests that have arrived, and never waits. */
void pmi1_serve(struct pmi1 *pmi1);

#endif
