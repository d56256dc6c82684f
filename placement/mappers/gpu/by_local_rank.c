#include "placement/mappers/gpu/by_local_rank.h"

#include "placement/model/draft.h"
#include "placement/model/request.h"

/* The first of own that is not among the earlier picks; or -1. */
static int first_free(hwloc_const_bitmap_t own, const int *picks, int count)
{
    FOR_EACH_ID (gpu, own) {
        int earlier = 0;
        while (earlier < count && picks[earlier] != gpu)
            earlier++;
        if (earlier == count)
            return gpu;
    }
    return -1;
}

/* Returns what is in the way, or NULL. */
static const char *pick(struct plan *plan, int rank)
{
    const struct seat *seat = &plan->seats[rank];
    const struct gpu *gpus = plan_node(plan, rank)->machine->gpus.list;
    int **picks = &plan->picked_gpus[seat->host], place = seat->local_rank;
    if (!*picks)
        *picks = NEW(int, plan->ranks_on_host[seat->host]);
    hwloc_const_bitmap_t own = seat->binding->gpus;
    bool has_gpus = own && !hwloc_bitmap_iszero(own);
    int gpu = (*picks)[place] = has_gpus ? first_free(own, *picks, place) : -1;
    if (!has_gpus)
        return NULL;
    if (gpu < 0)
        return "it shares its GPU with an earlier rank";
    if (place > 0 && (*picks)[place - 1] < 0)
        return "an earlier rank has no GPU";
    if (gpus[gpu].vendor != gpus[**picks].vendor)
        return "an earlier rank has another vendor's GPU";
    if (gpus[gpu].vendor == GPU_INTEL)
        return "Intel's runtime ignores the order of its devices";
    return plan->request->gpus.mps ? "MPS numbers the devices itself" : NULL;
}

int gpus_pick_by_local_rank(struct plan *plan, struct error *error)
{
    plan->picked_host_count = cluster_host_count(plan->cluster);
    plan->picked_gpus = NEW(int *, plan->picked_host_count);
    for (int rank = 0; rank < plan->size; rank++) {
        const char *obstacle = pick(plan, rank);
        if (!obstacle)
            continue;
        error_set(error, "rank %d on %s cannot find its GPU by its local rank: %s", rank,
                  plan_host_name(plan, rank), obstacle);
        return error_add(error, "add --gpu-visibility assigned, and have the script use device 0");
    }
    return 0;
}
