/* What a command line says about sharing hosts with other launches. */
#ifndef LAUNCHER_SHARING_H
#define LAUNCHER_SHARING_H

#include <stdbool.h>

enum when_busy { BUSY_UNSTATED, BUSY_SHARE, BUSY_WAIT, BUSY_FAIL };

struct sharing {
    enum when_busy when_busy;
    bool overlaps;               /* it minds nobody's seats, and nobody need mind its own */
    long long wait_limit_ms;     /* 0 for none */
    bool time_limit_spares_wait; /* or else it is the limit of the wait too */
};

#endif
