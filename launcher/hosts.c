#include "launcher/hosts.h"

#include <stdlib.h>

#include "placement/cluster/hostlist.h"

enum scheduler hosts_scheduler(void)
{
    if (getenv("RANKSEAT_RANK"))
        return SCHEDULER_NONE;
    if (getenv("SLURM_JOB_NODELIST"))
        return SCHEDULER_SLURM;
    if (getenv("LSB_DJOB_HOSTFILE") || getenv("LSB_MCPU_HOSTS"))
        return SCHEDULER_LSF;
    return getenv("PBS_NODEFILE") ? SCHEDULER_PBS : SCHEDULER_NONE;
}

struct cluster *hosts_find(const struct invocation *invocation, const char *own_name,
                           struct warnings *warnings, struct error *error)
{
    (void)warnings, (void)error;
    struct words names = {0};
    for (int i = 0; i < invocation->hosts.count; i++) {
        const char *name = invocation->hosts.list[i];
        words_add(&names, alloc_string(host_name_same(name, "localhost") ? own_name : name));
    }
    if (names.count == 0)
        words_add(&names, alloc_string(own_name));
    struct cluster *cluster =
        cluster_create(&names, invocation->launch_host ? invocation->launch_host : own_name);
    words_clear(&names);
    return cluster;
}
