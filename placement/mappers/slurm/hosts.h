/* Which hosts a step uses, and how many ranks each gets. */
#ifndef SLURM_HOSTS_H
#define SLURM_HOSTS_H

#include "placement/model/request.h"

struct host_loads {
    int *hosts, *sizes; /* for each host that has ranks, in the cluster's order */
    int count;
    int *ranks; /* the first host's, then the second's and so on */
    int rank_count;
};

/* step stands in for the request's own. */
int host_loads_find(struct host_loads *loads, const struct request *request,
                    const struct step *step, const struct cluster *cluster,
                    struct warnings *warnings, struct error *error);
void host_loads_clear(struct host_loads *loads);

#endif
