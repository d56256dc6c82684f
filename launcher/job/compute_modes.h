/* mode=exclusive_process: switches the job's GPUs, and switches them back. */
#ifndef LAUNCHER_COMPUTE_MODES_H
#define LAUNCHER_COMPUTE_MODES_H

#include "placement/plan.h"

struct switched_gpu {
    const struct gpu *gpu;
    int mode_before;
};

/* Starts zeroed. */
struct compute_modes {
    struct switched_gpu *switched;
    int count;
};

/* Warns where it is not permitted. */
void compute_modes_set(struct compute_modes *modes, const struct plan *plan,
                       struct warnings *warnings);
void compute_modes_restore(const struct compute_modes *modes);
void compute_modes_clear(struct compute_modes *modes);

#endif
