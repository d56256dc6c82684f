/* mode=exclusive_process: switches the job's GPUs, and switches them back. Of a user's launches
 * that overlap on a GPU, the last to end restores the mode that the first one found. */
#ifndef LOCAL_COMPUTE_MODES_H
#define LOCAL_COMPUTE_MODES_H

#include "launcher/hosts/nvml.h"
#include "launcher/job/runtime/entry.h"
#include "placement/model/plan.h"

/* Starts zeroed. */
struct compute_modes {
    struct gpu_mode *before; /* of the GPUs to restore */
    int count;
    struct entry entry; /* that tells other launches so */
};

/* Warns where it is not permitted. */
void compute_modes_set(struct compute_modes *modes, const struct plan *plan,
                       struct warnings *warnings);
void compute_modes_restore(const struct compute_modes *modes);
void compute_modes_clear(struct compute_modes *modes);

#endif
