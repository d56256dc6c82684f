/* The backend on other hosts: an engine starts an agent for each rank, and the agents tell what
 * happens. */
#ifndef ENGINE_BACKEND_H
#define ENGINE_BACKEND_H

#include "launcher/backends/engine/dispatch.h"
#include "launcher/backends/engine/engine.h"
#include "launcher/job/supervisor.h"

struct remote_rank {
    struct client_status client_status;
    bool started, ended, alive, told_to_end;
};

struct engine_backend {
    struct backend backend;
    /* For the owner to fill in before the job is supervised. */
    const struct engine *engine;
    struct dispatch *dispatch;
    pid_t pid; /* 0 once it is reaped */

    struct remote_rank *ranks;
    char *step; /* NULL until an agent has started */
    struct event *ping_timeout, *overdue, *deadline;
    int wait_status, cleared;
    bool output_ended;
    bool output_cut;  /* the engine was ended while it held output for a slow reader */
    bool anyone_held; /* an agent stays until the engine ends it */
    bool muted;       /* what the engine says of a job that we end would only mislead */
    bool stopping;    /* the engine is ending, because we told it to or by itself */
    bool mismatched, host_lost;
};

struct engine_backend engine_backend_create(int ranks);
void engine_backend_clear(struct engine_backend *remote);

#endif
