/* --framework: the variables through which the processes of PyTorch or JAX find each other. */
#ifndef RANK_FRAMEWORK_H
#define RANK_FRAMEWORK_H

#include "launcher/rank/variables.h"

/* As a personality's hooks. They add nothing for a job without a framework. */
void framework_variables_of_job(const struct seat_map_terms *terms, struct words *edits);
void framework_variables_of_host(const struct host_ranks *host, struct words *edits);
void framework_variables_of_rank(const struct host_ranks *host, int local_rank,
                                 struct words *edits);

/* Finds a free TCP port of this host for rank 0 to listen on. Returns a socket, or -1. While that
 * is open, no other call gets the port. */
int framework_reserve_port(int *port, struct error *error);

#endif
