/* What a command line says about sharing hosts with other launches. */
#ifndef LAUNCHER_SHARING_H
#define LAUNCHER_SHARING_H

enum when_busy { BUSY_UNSTATED, BUSY_SHARE, BUSY_WAIT, BUSY_FAIL };

struct sharing {
    enum when_busy when_busy;
};

#endif
