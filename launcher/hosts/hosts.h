/* Which hosts a job may use: those that it names, else its allocation's, else this machine. */
#ifndef HOSTS_HOSTS_H
#define HOSTS_HOSTS_H

#include "launcher/hosts/scheduler.h"
#include "launcher/options/invocation.h"

/* Without their nodes. Returns NULL and fills error when they cannot be told. */
struct cluster *hosts_find(const struct invocation *invocation, const char *own_name,
                           struct warnings *warnings, struct error *error);

#endif
