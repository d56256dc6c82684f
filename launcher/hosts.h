/* Which hosts a job may use: those that it names, else its allocation's, else this machine. */
#ifndef LAUNCHER_HOSTS_H
#define LAUNCHER_HOSTS_H

#include "launcher/invocation.h"
#include "launcher/scheduler.h"

/* Without their nodes. Returns NULL and fills error when they cannot be told. */
struct cluster *hosts_find(const struct invocation *invocation, const char *own_name,
                           struct warnings *warnings, struct error *error);

#endif
