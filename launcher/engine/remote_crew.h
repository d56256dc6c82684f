/* The crew on other hosts: an engine starts a steward for each rank, and the stewards tell what
 * happens. */
#ifndef LAUNCHER_REMOTE_CREW_H
#define LAUNCHER_REMOTE_CREW_H

#include "launcher/engine/dispatch.h"
#include "launcher/engine/engine.h"
#include "launcher/job/supervision.h"

struct remote_rank {
    struct attendance attendance;
    bool started, ended, present, dismissed;
};

struct remote_crew {
    struct crew crew;
    /* For the owner to fill in before the job is supervised. */
    const struct engine *engine;
    struct dispatch *dispatch;
    pid_t pid; /* 0 once it is reaped */

    struct remote_rank *ranks;
    char *step; /* NULL until a steward has started */
    struct event *roll_call, *overdue, *deadline;
    int wait_status, cleared;
    bool silent; /* the engine's stderr has ended */
    bool anyone_held;
    bool muted;     /* what the engine says of a job that we end would only mislead */
    bool dismissed; /* the engine is ending, at our word or by itself */
    bool mismatched, host_lost;
};

struct remote_crew remote_crew_create(int ranks);
void remote_crew_clear(struct remote_crew *remote);

#endif
