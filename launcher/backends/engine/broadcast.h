/* The seat map of a job on other hosts, and its way there without a shared file system. */
#ifndef ENGINE_BROADCAST_H
#define ENGINE_BROADCAST_H

#include "launcher/backends/engine/engine.h"
#include "launcher/job/launch.h"
#include "shim/seat_map.h"

/* A small seat map travels in a variable, which the agent removes. A large one is a file, which the
 * engine copies; or several variables, if the engine has no way to. */
struct broadcast {
    struct seat_map *seat_map;
    struct words variables; /* NAME=VALUE */
    char *file;             /* here; or NULL */
    char *destination;      /* as the agents name it */
    const char *scratch;
    bool sent;
};

/* It needs clearing also after failure. */
int broadcast_pack(struct broadcast *broadcast, const struct launch *launch,
                   const struct engine *engine, const char *scratch, struct error *error);
/* Each runs the engine, if the seat map travels as a file. */
int broadcast_deliver(struct broadcast *broadcast, const struct engine *engine,
                      const struct plan *plan, struct error *error);
void broadcast_recall(const struct broadcast *broadcast, const struct engine *engine,
                      const struct plan *plan);
void broadcast_clear(struct broadcast *broadcast);

#endif
