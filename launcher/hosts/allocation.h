/* The job's hosts and their hardware, from the command line, the site's settings, this machine and
 * what other hosts say of themselves.
 */
#ifndef HOSTS_ALLOCATION_H
#define HOSTS_ALLOCATION_H

#include "launcher/backends/engine/topology_query.h"

struct allocation;

struct allocation *allocation_create(const struct invocation *invocation, const struct site *site,
                                     enum machine_detail detail, struct warnings *warnings,
                                     struct error *error);
void allocation_destroy(struct allocation *allocation);

const struct cluster *allocation_cluster(const struct allocation *allocation);

bool allocation_needs_engine(const struct allocation *allocation, const struct plan *plan);
const struct engine *allocation_engine(struct allocation *allocation, struct error *error);
const struct topology_query *allocation_topology_query(const struct allocation *allocation);

/* Whether this machine allows every seat, whatever host it is planned for. */
int allocation_check_seats(struct allocation *allocation, const struct plan *plan,
                           struct error *error);
/* This machine, once it is sure that the plan can be carried out on it. */
const struct machine *allocation_carrier(struct allocation *allocation, const struct plan *plan,
                                         struct error *error);

#endif
