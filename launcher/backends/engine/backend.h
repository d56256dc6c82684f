/* The backend on other hosts: an engine starts an agent for each rank, and the agents tell what
 * happens. */
#ifndef ENGINE_BACKEND_H
#define ENGINE_BACKEND_H

#include "launcher/backends/engine/dispatch.h"
#include "launcher/backends/engine/engine.h"
#include "launcher/job/supervision.h"

struct remote_rank {
    struct attendance attendance;
    bool started, ended, present, dismissed;
};

struct engine_backend {
    struct backend backend;
    /* For the owner to fill in before the job is supervised. */
    const struct engine *engine;
    struct dispatch *dispatch;
    pid_t pid; /* 0 once it is reaped */

    struct remote_rank *ranks;
    char *step; /* NULL until an agent has started */
    struct event *roll_call, *overdue, *deadline;
    int wait_status, cleared;
    bool silent; /* the engine's stderr has ended */
    bool anyone_held;
    bool muted;     /* what the engine says of a job that we end would only mislead */
    bool dismissed; /* the engine is ending, at our word or by itself */
    bool mismatched, host_lost;
};

struct engine_backend engine_backend_create(int ranks);
void engine_backend_clear(struct engine_backend *remote);

#endif
