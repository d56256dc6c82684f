#include "placement/draft.h"

#include <search.h>
#include <stdlib.h>

#include "placement/base/bounds.h"

int draft_set_size(struct plan *plan, long long size, struct error *error)
{
    if (size > MAX_RANKS)
        return error_set(error, "%lld ranks are past the limit of %d", size, MAX_RANKS);
    plan->size = (int)size;
    free(plan->seats);
    plan->seats = NEW(struct seat, size);
    return 0;
}

static int compare_bindings(const void *a, const void *b)
{
    const struct binding *left = a, *right = b;
    int order = compare_pointers(
        (const void *[]){left->cpus, left->set_cpus, left->gpus, left->memory},
        (const void *[]){right->cpus, right->set_cpus, right->gpus, right->memory}, 4);
    return order ? order : (int)left->policy - (int)right->policy;
}

const struct binding *draft_share(struct plan *plan, const struct node *node,
                                  struct binding binding)
{
    struct set_pool *sets = &plan->sets;
    binding.cpus = set_pool_share(sets, binding.cpus);
    binding.set_cpus = binding.set_cpus ? set_pool_share(sets, binding.set_cpus) : binding.cpus;
    binding.gpus = binding.gpus ? set_pool_share(sets, binding.gpus) : NULL;
    binding.memory = set_pool_share(sets, binding.memory ? binding.memory : node->default_memory);

    const struct binding *const *known = tfind(&binding, &plan->bindings, compare_bindings);
    if (!known) {
        struct binding *copy = NEW(struct binding, 1);
        *copy = binding;
        known = alloc_checked(tsearch(copy, &plan->bindings, compare_bindings));
    }
    return *known;
}
