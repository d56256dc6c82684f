/* What the shim does around the calls that start and end MPI. */
#ifndef SHIM_CHECKS_H
#define SHIM_CHECKS_H

#include "shim/seat.h"

struct checks {
    bool seated, audited;
    struct own_seat seat;
    struct observation observation;
    int threads_before;
};

/* Before, so that MPI's buffers and threads start in the seat; and after, since an MPI library may
 * bind the process itself. */
void checks_before_init(struct checks *checks);
void checks_after_init(struct checks *checks, bool has_world);

void checks_before_finalize(void);
void checks_before_abort(int code);

#endif
