/* Which hosts a job may use. */
#ifndef LAUNCHER_HOSTS_H
#define LAUNCHER_HOSTS_H

#include "launcher/invocation.h"

/* Without their nodes. Returns NULL and fills error when they cannot be told. */
struct cluster *hosts_find(const struct invocation *invocation, const char *own_name,
                           struct warnings *warnings, struct error *error);

#endif
