/* The socket at which observations arrive from the ranks of this host. */
#ifndef LAUNCHER_LISTENER_H
#define LAUNCHER_LISTENER_H

#include <stdbool.h>

#include "base/error.h"
#include "shim/observation.h"

/* On the abstract socket `name`. Leaves errno at EADDRINUSE when another process listens there. */
int listener_open(const char *name, struct error *error);

/* False when there is no more for now. sender may be NULL. */
bool listener_receive(int listener, struct observation *observation, pid_t *sender);

#endif
