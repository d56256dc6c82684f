/* The agent from within. agent_start.c readies and forks the rank, and agent.c watches it. */
#ifndef ENGINE_AGENT_H
#define ENGINE_AGENT_H

#include <stdbool.h>
#include <sys/types.h>

#include "base/error.h"
#include "launcher/backends/engine/frames.h"
#include "launcher/usage/sampler.h"

struct agent {
    char **argv;
    const struct engine_ops *engine;
    int rank;
    char *step; /* see engine_ops */

    pid_t child; /* 0 once it is reaped */
    int listener, outputs[2];
    struct sampler sampler;
};

/* Returns FRAME_STARTED, or the kind of frame that goes with the error. */
enum frame_kind agent_start_rank(struct agent *agent, struct error *error);

#endif
