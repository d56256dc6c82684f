/* The mapper for a plan that is only reserved, for a command that runs many plans within it. */
#include "placement/mappers/mappers.h"
#include "placement/model/draft.h"

static int map(struct plan *plan, const struct request *request, struct warnings *warnings,
               struct error *error)
{
    (void)warnings;
    const struct words *names = &request->hosts.wanted;
    if (draft_set_size(plan, names->count, error) < 0)
        return -1;
    hwloc_bitmap_t gpus = set_new();
    for (int i = 0; i < names->count; i++) {
        int host = cluster_find(plan->cluster, names->list[i]);
        const struct node *node = cluster_node(plan->cluster, host);
        hwloc_bitmap_zero(gpus);
        for (int gpu = 0; request->gpus.stated && gpu < node->machine->gpus.count; gpu++)
            hwloc_bitmap_set(gpus, gpu);
        const struct binding *binding =
            draft_share(plan, node, (struct binding){.cpus = node->cpus, .gpus = gpus});
        plan->seats[i] = (struct seat){binding, host, .resource_set = i};
    }
    hwloc_bitmap_free(gpus);
    return 0;
}

static bool names_cpus(const struct request *request)
{
    (void)request;
    return true;
}

const struct mapper_ops whole_hosts_mapper = {
    .map = map, .names_cpus = names_cpus, .names_gpus = true};
