#include "placement/mappers/memory_binding.h"

#include "placement/model/draft.h"

static int choose_high_bandwidth(const struct node *node, hwloc_const_cpuset_t cpus,
                                 hwloc_nodeset_t nodes, struct error *error)
{
    for (int i = 0; i < node->domain_count; i++) {
        const struct domain *domain = &node->domains[i];
        if (domain->high_bandwidth_memory < 0)
            return error_set(error, "there is no high-bandwidth memory; --mem-bind=local binds to "
                                    "the nearest main memory");
        if (hwloc_bitmap_intersects(domain->cpus, cpus))
            hwloc_bitmap_set(nodes, domain->high_bandwidth_memory);
    }
    return 0;
}

static int choose_mapped(const struct node *node, hwloc_const_bitmap_t mapped,
                         hwloc_nodeset_t nodes, struct error *error)
{
    FOR_EACH_ID (id, mapped)
        if (!memory_node(&node->memory, id))
            return error_set(error,
                             "NUMA node %d has no memory that the job may use; choose among %s", id,
                             set_brief(node->default_memory).text);
    hwloc_bitmap_copy(nodes, mapped);
    return 0;
}

static int choose_nodes(const struct memory_binding *request, const struct node *node,
                        const struct seat *seat, hwloc_nodeset_t nodes, struct error *error)
{
    hwloc_bitmap_zero(nodes);
    switch (request->target) {
    case TARGET_HIGH_BANDWIDTH:
        return choose_high_bandwidth(node, seat->binding->cpus, nodes, error);
    case TARGET_MAP:
        return choose_mapped(node, id_map_at(&request->map, seat->local_rank), nodes, error);
    case TARGET_RANK:
        hwloc_bitmap_set(nodes, node->domains[seat->local_rank % node->domain_count].memory);
        return 0;
    case TARGET_ALL_MAIN:
        node_memory_near(node, node->cpus, nodes);
        for (int i = 0; i < node->memory.count; i++)
            if (node->memory.nodes[i].kind == MEMORY_MAIN)
                hwloc_bitmap_set(nodes, node->memory.nodes[i].id);
        return 0;
    default:
        node_memory_near(node, seat->binding->cpus, nodes);
        return 0;
    }
}

int memory_binding_apply(struct plan *plan, const struct memory_binding *request,
                         struct error *error)
{
    if (request->target == TARGET_NONE)
        return 0;

    int status = 0;
    hwloc_nodeset_t nodes = set_new();
    for (struct seat *seat = plan->seats; seat != plan->seats + plan->size; seat++) {
        const struct node *node = cluster_node(plan->cluster, seat->host);
        struct binding binding = *seat->binding;
        if (binding.policy != POLICY_DEFAULT)
            continue;
        if (choose_nodes(request, node, seat, nodes, error) < 0) {
            status =
                error_prefix(error, "--mem-bind on %s", cluster_name(plan->cluster, seat->host));
            break;
        }
        /* The kernel prefers one node. */
        if (request->policy == POLICY_PREFERRED)
            hwloc_bitmap_singlify(nodes);
        binding.policy = request->policy;
        binding.memory = nodes;
        seat->binding = draft_share(plan, node, binding);
    }
    hwloc_bitmap_free(nodes);
    return status;
}
