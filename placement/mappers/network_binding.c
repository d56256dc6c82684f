#include "placement/mappers/network_binding.h"

#include <stdlib.h>

#include "placement/model/draft.h"
#include "placement/model/request.h"

static void bind_host(struct plan *plan, const struct node *node, const int *ranks, int count)
{
    const struct network *network = &node->machine->network;
    int *nearness = NEW(int, (size_t)count * network->count), *chosen = NEW(int, count);
    for (int i = 0, *cell = nearness; i < count; i++) {
        const struct binding *binding = plan->seats[ranks[i]].binding;
        for (int card = 0; card < network->count; card++)
            *cell++ =
                network_nearness(network, card, binding->cpus, &node->machine->gpus, binding->gpus);
    }
    if (!network_cards_share(network->cards, network->count, nearness, count, chosen))
        alloc_checked(NULL);
    for (int i = 0; i < count; i++) {
        struct binding binding = *plan->seats[ranks[i]].binding;
        binding.card = &network->cards[chosen[i]];
        binding.card_is_near = nearness[i * network->count + chosen[i]] != NEAR_NOTHING;
        plan->seats[ranks[i]].binding = draft_share(plan, node, binding);
    }
    free(nearness);
    free(chosen);
}

/* The last host that was worked out, with the bindings that its ranks had before. */
struct model_host {
    const struct node *node;
    const int *ranks;
    const struct binding **before;
    int count;
};

static bool is_like(const struct plan *plan, const struct node *node, const int *ranks, int count,
                    const struct model_host *model)
{
    bool like = node == model->node && count == model->count;
    for (int i = 0; like && i < count; i++)
        like = plan->seats[ranks[i]].binding == model->before[i];
    return like;
}

static void bind_hosts(struct plan *plan)
{
    int *all_ranks = plan_ranks_by_host(plan), *ranks = all_ranks;
    struct model_host model = {0};
    for (int host = 0; host < cluster_host_count(plan->cluster);
         ranks += plan->ranks_on_host[host++]) {
        const struct node *node = cluster_node(plan->cluster, host);
        int count = plan->ranks_on_host[host];
        if (count == 0 || node->machine->network.count == 0)
            continue;
        if (is_like(plan, node, ranks, count, &model)) {
            for (int i = 0; i < count; i++)
                plan->seats[ranks[i]].binding = plan->seats[model.ranks[i]].binding;
        } else {
            free(model.before);
            model = (struct model_host){node, ranks, NEW(const struct binding *, count), count};
            for (int i = 0; i < count; i++)
                model.before[i] = plan->seats[ranks[i]].binding;
            bind_host(plan, node, ranks, count);
        }
    }
    free(model.before);
    free(all_ranks);
}

static void warn_of_unset_variables(const struct plan *plan, struct warnings *warnings)
{
    int first = -1, count = 0;
    const struct network_card *nameless = NULL;
    for (int rank = 0; rank < plan->size; rank++) {
        const struct binding *binding = plan->seats[rank].binding;
        if (!binding->card_is_near && count++ == 0)
            first = rank;
        if (binding->card && binding->card->kind == CARD_SLINGSHOT && !*binding->card->cxi_name)
            nameless = binding->card;
    }
    if (count > 0)
        error_set(warnings_add(warnings),
                  "--nic-bind sets nothing for %d rank%s that no network card is near, such as "
                  "rank %d on %s",
                  count, plural(count), first, plan_host_name(plan, first));
    if (nameless)
        error_set(warnings_add(warnings),
                  "--nic-bind cannot set FI_CXI_DEVICE_NAME, since the topology file does not say "
                  "which cxi device %s is; without the file the kernel is asked",
                  nameless->name);
}

void network_binding_apply(struct plan *plan, struct warnings *warnings)
{
    bool any_card = false;
    for (int host = 0; host < cluster_host_count(plan->cluster) && !any_card; host++)
        any_card =
            plan->ranks_on_host[host] && cluster_node(plan->cluster, host)->machine->network.count;
    if (any_card)
        bind_hosts(plan);
    if (plan->request->nic_bind)
        warn_of_unset_variables(plan, warnings);
}
