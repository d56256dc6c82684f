/* Asks rank 0's host for a free port, with a short job of the engine. */
#ifndef ENGINE_PORT_QUERY_H
#define ENGINE_PORT_QUERY_H

#include "launcher/backends/engine/engine.h"

/* Returns the port, or -1. The engine's files go into a new folder in scratch. */
int port_query_run(const struct engine *engine, const struct plan *plan, const char *scratch,
                   struct error *error);

#endif
