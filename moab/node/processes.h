/* A job's processes on this node: all below the caller, which is a subreaper; and those of the
 * job's user that carry the job's mark in their environment, with all below them. The second kind
 * came by a remote shell, or have outlived an agent. */
#ifndef NODE_PROCESSES_H
#define NODE_PROCESSES_H

#include <sys/types.h>

/* mark is NAME=VALUE. Returns how many were found alive or, for SIGSTOP, not yet stopped. */
int processes_signal(uid_t user, const char *mark, int signal);

#endif
