#include "placement/model/draft.h"

#include <stdlib.h>

#include "placement/model/request.h"

int draft_set_size(struct plan *plan, long long size, struct error *error)
{
    if (cluster_check_size(plan->cluster, size, error) < 0)
        return -1;
    plan->size = (int)size;
    free(plan->seats);
    plan->seats = NEW(struct seat, size);
    return 0;
}

static bool bindings_equal(const void *a, const void *b)
{
    const struct binding *left = a, *right = b;
    return left->cpus == right->cpus && left->set_cpus == right->set_cpus &&
           left->gpus == right->gpus && left->memory == right->memory &&
           left->policy == right->policy && left->card == right->card &&
           left->card_is_near == right->card_is_near;
}

const struct binding *draft_share(struct plan *plan, const struct node *node,
                                  struct binding binding)
{
    struct set_pool *sets = &plan->sets;
    binding.cpus = set_pool_share(sets, binding.cpus);
    binding.set_cpus = binding.set_cpus ? set_pool_share(sets, binding.set_cpus) : binding.cpus;
    binding.gpus = binding.gpus ? set_pool_share(sets, binding.gpus) : NULL;
    binding.memory = set_pool_share(sets, binding.memory ? binding.memory : node->default_memory);

    const void *parts[] = {binding.cpus, binding.set_cpus, binding.gpus, binding.memory};
    struct hash_key key = {hash_pointers(parts, LENGTH(parts)), &binding, bindings_equal};
    struct binding *known = hash_table_find(&plan->bindings, key);
    if (!known) {
        known = NEW(struct binding, 1);
        *known = binding;
        hash_table_add(&plan->bindings, key.hash, known);
    }
    return known;
}

void draft_hold_gpus(struct plan *plan, int host, hwloc_const_bitmap_t gpus)
{
    if (!plan->gpus_held)
        plan->gpus_held = NEW(hwloc_const_bitmap_t, cluster_host_count(plan->cluster));
    plan->gpus_held[host] = set_pool_share(&plan->sets, gpus);
}

int draft_assign_apps(struct plan *plan, struct error *error)
{
    const struct request *request = plan->request;
    for (int rank = 0; rank < plan->size; rank++)
        plan->seats[rank].app = request->other_ranks_app;
    for (int i = 0; i < request->span_count; i++) {
        const struct app_span *span = &request->spans[i];
        if (span->last >= plan->size)
            return error_set(error, "a program is given for rank %d, but the job has %d rank%s",
                             span->last, plan->size, plural(plan->size));
        for (int rank = span->first; rank <= span->last; rank++)
            plan->seats[rank].app = span->app;
    }
    for (int rank = 0; rank < plan->size; rank++)
        if (plan->seats[rank].app < 0)
            return error_set(error,
                             "no program is given for rank %d; name it, or \"*\" for all "
                             "other ranks",
                             rank);
    return 0;
}
