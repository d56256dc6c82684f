#include "placement/output/totals.h"

struct totals plan_totals(const struct plan *plan)
{
    const struct cluster *cluster = plan_cluster(plan);
    struct totals totals = {0};
    for (int host = 0; host < cluster_host_count(cluster); host++) {
        const struct node *node = cluster_node(cluster, host);
        if (plan_ranks_on(plan, host) == 0)
            continue;
        totals.usable_cpus += node->cpu_count;
        totals.charged_cpus += node->charged_cpus;
        totals.reserved_cpus += hwloc_bitmap_weight(node->reserved);
    }
    return totals;
}
