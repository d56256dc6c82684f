/* A plan that is to be carried out, on this machine or through an engine. */
#ifndef LAUNCHER_LAUNCH_H
#define LAUNCHER_LAUNCH_H

#include "launcher/options/invocation.h"

struct launch {
    const struct invocation *invocation;
    const struct plan *plan;
    const struct machine *machine; /* this one, whatever the plan was made for */
    bool may_use_cgroup;
};

/* The MiB that the ranks may use together, or 0 for no limit. */
long long launch_memory_limit(const struct launch *launch);
void launch_raise_descriptor_limit(void);

/* A name that nobody can guess. */
enum { UNIQUE_NAME_SIZE = 48 };
int launch_unique_name(char name[UNIQUE_NAME_SIZE], struct error *error);

#endif
