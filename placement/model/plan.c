#include "placement/model/plan.h"

#include <stdlib.h>

#include "placement/model/draft.h"
#include "placement/model/request.h"

void plan_destroy(struct plan *plan)
{
    if (!plan)
        return;
    plan_destroy(plan->universe);
    hash_table_clear(&plan->bindings, free);
    set_pool_clear(&plan->sets);
    free(plan->seats);
    free(plan->ranks_on_host);
    free(plan->gpus_on_host);
    free(plan->gpus_held);
    for (int host = 0; host < plan->picked_host_count; host++)
        free(plan->picked_gpus[host]);
    free(plan->picked_gpus);
    free(plan->apps);
    free(plan);
}

const struct request *plan_request(const struct plan *plan)
{
    return plan->request;
}

const struct cluster *plan_cluster(const struct plan *plan)
{
    return plan->cluster;
}

int plan_size(const struct plan *plan)
{
    return plan->size;
}

const struct seat *plan_seat(const struct plan *plan, int rank)
{
    return &plan->seats[rank];
}

const char *plan_host_name(const struct plan *plan, int rank)
{
    return cluster_name(plan->cluster, plan->seats[rank].host);
}

const struct node *plan_node(const struct plan *plan, int rank)
{
    return cluster_node(plan->cluster, plan->seats[rank].host);
}

int plan_ranks_on(const struct plan *plan, int host)
{
    return plan->ranks_on_host[host];
}

int *plan_ranks_by_host(const struct plan *plan)
{
    int host_count = cluster_host_count(plan->cluster);
    int *starts = NEW(int, host_count), *ranks = NEW(int, plan->size);
    for (int host = 1; host < host_count; host++)
        starts[host] = starts[host - 1] + plan->ranks_on_host[host - 1];
    for (int rank = 0; rank < plan->size; rank++)
        ranks[starts[plan->seats[rank].host] + plan->seats[rank].local_rank] = rank;
    free(starts);
    return ranks;
}

char *plan_numa_nodes(const struct plan *plan, int rank)
{
    const struct binding *binding = plan_seat(plan, rank)->binding;
    hwloc_nodeset_t nodes = set_copy(binding->memory);
    if (binding->policy == POLICY_DEFAULT)
        node_memory_near(plan_node(plan, rank), binding->cpus, nodes);
    char *list = set_list(nodes);
    hwloc_bitmap_free(nodes);
    return list;
}

struct card_variables plan_card_variables(const struct plan *plan, int rank)
{
    const struct binding *binding = plan_seat(plan, rank)->binding;
    return plan->request->nic_bind && binding->card_is_near ? card_variables_of(binding->card)
                                                            : (struct card_variables){0};
}

hwloc_const_bitmap_t plan_gpus_on(const struct plan *plan, int host)
{
    return plan->gpus_on_host[host];
}

hwloc_const_bitmap_t plan_gpus_held(const struct plan *plan, int host)
{
    return plan->gpus_held && plan->gpus_held[host] ? plan->gpus_held[host]
                                                    : plan->gpus_on_host[host];
}

const int *plan_picked_gpus(const struct plan *plan, int host)
{
    return plan->picked_gpus ? plan->picked_gpus[host] : NULL;
}

int plan_alternative(const struct plan *plan)
{
    return plan->alternative;
}

struct order_effect plan_order_effect(const struct plan *plan)
{
    return plan->order_effect;
}

long long plan_memory_limit(const struct plan *plan)
{
    const struct node *node = plan_node(plan, 0);
    return plan->asked_mib ? plan->asked_mib : node->reserved_mib ? node->usable_mib : 0;
}

const struct plan *plan_universe(const struct plan *plan)
{
    return plan->universe ? plan->universe : plan;
}

void plan_add_needed_cpus(const struct plan *plan, int rank, hwloc_cpuset_t needed)
{
    const struct seat *seat = plan_seat(plan, rank);
    const struct node *node = plan_node(plan, rank);
    int width = request_rank_width(plan->request);
    if (width == 0 || plan_ranks_on(plan, seat->host) >= node->core_count) {
        hwloc_bitmap_or(needed, needed, seat->binding->set_cpus);
        return;
    }
    for (int i = 0; i < node->core_count && width > 0; i++) {
        if (!hwloc_bitmap_intersects(node->cores[i].cpus, seat->binding->set_cpus))
            continue;
        hwloc_cpuset_t cpus = set_common(node->cores[i].cpus, seat->binding->set_cpus);
        hwloc_bitmap_andnot(cpus, cpus, needed);
        hwloc_bitmap_or(needed, needed, cpus);
        width -= hwloc_bitmap_weight(cpus);
        hwloc_bitmap_free(cpus);
    }
}

int plan_app_count(const struct plan *plan)
{
    return plan->app_count ? plan->app_count : 1;
}

const struct words *plan_app(const struct plan *plan, int app)
{
    static const struct words no_program;
    return app < plan->app_count ? plan->apps[app] : &no_program;
}

const struct app_setting *plan_app_setting(const struct plan *plan, int app)
{
    static const struct app_setting nothing;
    const struct request *request = plan->request;
    return request->settings && app < request->app_count ? &request->settings[app] : &nothing;
}

const char *memory_policy_name(enum memory_policy policy)
{
    static const char *const names[] = {[POLICY_DEFAULT] = "default",
                                        [POLICY_BIND] = "bind",
                                        [POLICY_PREFERRED] = "preferred",
                                        [POLICY_INTERLEAVE] = "interleave"};
    return names[policy];
}
