/* A plan that is to be carried out, on this machine or through an engine. */
#ifndef LAUNCHER_LAUNCH_H
#define LAUNCHER_LAUNCH_H

#include "launcher/job/options.h"
#include "placement/model/request.h"

struct launch {
    const struct job_options *options;
    const struct plan *plan;
    const struct machine *machine; /* this one, whatever the plan was made for */
    bool may_use_cgroup;
    bool topology_given; /* so the plan may be for other hardware than the hosts have */
};

void launch_raise_descriptor_limit(void);

/* A name that nobody can guess. */
enum { UNIQUE_NAME_SIZE = 48 };
int launch_unique_name(char name[UNIQUE_NAME_SIZE], struct error *error);

#endif
