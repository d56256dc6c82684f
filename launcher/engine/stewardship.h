/* The steward from within. steward_start.c readies and forks the rank, and steward.c watches it. */
#ifndef LAUNCHER_STEWARDSHIP_H
#define LAUNCHER_STEWARDSHIP_H

#include <stdbool.h>
#include <sys/types.h>

#include "launcher/engine/frames.h"
#include "placement/base/error.h"

struct steward {
    char **argv;
    bool under_slurm;
    int rank;
    char *step; /* as scancel takes it */

    pid_t child; /* 0 once it is reaped */
    int listener, outputs[2];
};

/* Returns FRAME_STARTED, or the kind of frame that goes with the error. */
enum frame_kind steward_start_rank(struct steward *steward, struct error *error);

#endif
