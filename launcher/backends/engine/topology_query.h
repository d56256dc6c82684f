/* Asks nodes for their hardware through the engine, and remembers their answers. */
#ifndef ENGINE_TOPOLOGY_QUERY_H
#define ENGINE_TOPOLOGY_QUERY_H

#include "launcher/backends/engine/cache.h"
#include "launcher/backends/engine/engine.h"

/* Starts zeroed. */
struct topology_query {
    struct cache answers; /* {"hosts": {NAME: INDEX}, "descriptions": [TEXT]} */
};

int topology_query_run(struct topology_query *topology_query, const struct engine *engine,
                       const struct cluster *cluster, const int *hosts, int count,
                       enum machine_detail detail, struct error *error);
void topology_query_clear(struct topology_query *topology_query);

/* See description.h. Like hosts get equal pointers, and one that was not asked gets NULL. */
const char *topology_query_answer(const struct topology_query *topology_query, const char *host);

#endif
