/* What a command line says about sharing hosts with other launches. */
#ifndef LAUNCHER_SHARING_H
#define LAUNCHER_SHARING_H

#include <stdbool.h>

enum when_busy { BUSY_UNSTATED, BUSY_SHARE, BUSY_WAIT, BUSY_FAIL };

struct sharing {
    enum when_busy when_busy;
    bool overlaps;               /* srun --overlap: it may use others' seats, and they its own */
    long long wait_limit_ms;     /* 0 for none */
    bool time_limit_spares_wait; /* if false, the job's time limit also limits the wait */
};

#endif
