/* The file in which a user's launches share what nodes have said of themselves. */
#ifndef ENGINE_TOPOLOGY_CACHE_H
#define ENGINE_TOPOLOGY_CACHE_H

#include "launcher/backends/engine/topology_query.h"

/* Sets the topology query's path and answers, which are empty when they have expired. Returns a
 * lock that has launches ask one at a time, for the caller to close; or -1, if nothing can be
 * remembered. */
int topology_cache_read(struct topology_query *topology_query, const struct engine *engine,
                        enum machine_detail detail);
void topology_cache_write(const struct topology_query *topology_query, int lock);

#endif
