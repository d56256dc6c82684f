/* The job's private folder, for the files of PMIx and the MPI library. A lock on it shows that the
 * job lives, so that a later launch can clear what a crash left. */
#ifndef LAUNCHER_SCRATCH_H
#define LAUNCHER_SCRATCH_H

#include "base/error.h"

struct scratch {
    char *path;
    int lock;
};

/* In /dev/shm, or else TMPDIR or /tmp. Clears this user's abandoned folders beside it. */
int scratch_create(struct scratch *scratch, struct error *error);
/* Does nothing for a zeroed one, and may be called in several processes. */
void scratch_remove(struct scratch *scratch);
void scratch_remove_tree(const char *path);

#endif
