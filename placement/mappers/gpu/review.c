#include "placement/mappers/gpu/review.h"

#include "placement/mappers/gpu/by_local_rank.h"
#include "placement/mappers/gpu/share.h"
#include "placement/model/draft.h"
#include "placement/model/gpu_visibility.h"
#include "placement/model/request.h"

/* Returns a rank that shares a GPU with an earlier one, or -1. */
static int gather_host_gpus(struct plan *plan)
{
    int sharer = -1;
    hwloc_bitmap_t joined = set_new();
    plan->gpus_on_host = NEW(hwloc_const_bitmap_t, cluster_host_count(plan->cluster));
    for (int rank = 0; rank < plan->size; rank++) {
        hwloc_const_bitmap_t own = plan->seats[rank].binding->gpus,
                             *all = &plan->gpus_on_host[plan->seats[rank].host];
        if (own && *all && sharer < 0 && hwloc_bitmap_intersects(own, *all))
            sharer = rank;
        if (!*all) {
            *all = own;
        } else if (own && !hwloc_bitmap_isincluded(own, *all)) {
            hwloc_bitmap_or(joined, own, *all);
            *all = set_pool_share(&plan->sets, joined);
        }
    }
    hwloc_bitmap_free(joined);
    return sharer;
}

static int check_mps(const struct plan *plan, int rank, bool *sees_more, struct error *error)
{
    hwloc_bitmap_t served = gpus_of_mps_daemon(plan, rank);
    *sees_more |= plan->request->gpus.mps_alone_hides &&
                  !hwloc_bitmap_isincluded(served, plan->seats[rank].binding->gpus);
    bool one_daemon = hwloc_bitmap_iszero(served) ||
                      hwloc_bitmap_isincluded(plan->seats[rank].binding->gpus, served);
    hwloc_bitmap_free(served);
    return one_daemon ? 0
                      : error_set(error,
                                  "the GPUs of rank %d, %s, would belong to several MPS daemons, "
                                  "but a process uses one; write mps=yes",
                                  rank, set_brief(plan->seats[rank].binding->gpus).text);
}

static int refuse_distance(const struct plan *plan, int rank, struct error *error)
{
    const struct seat *seat = &plan->seats[rank];
    error_set(error, "rank %d on %s has CPUs %s, but its GPU %s is on another NUMA node", rank,
              plan_host_name(plan, rank), set_brief(seat->binding->cpus).text,
              set_brief(seat->binding->gpus).text);
    return error_add(error, "aff=yes forbids that; leave it out, or ask for fewer CPUs");
}

/* Judges by the first host on which the job has one of its GPUs. */
static void warn_of_intels_runtime(const struct plan *plan, struct warnings *warnings)
{
    const struct gpu *intel = NULL;
    for (int host = 0; host < cluster_host_count(plan->cluster) && !intel; host++) {
        if (!plan->gpus_on_host[host])
            continue;
        const struct gpus *gpus = &cluster_node(plan->cluster, host)->machine->gpus;
        FOR_EACH_ID (gpu, plan->gpus_on_host[host])
            intel = gpus->list[gpu].vendor == GPU_INTEL ? &gpus->list[gpu] : intel;
    }
    if (intel && plan->request->gpus.reordered)
        error_set(warnings_add(warnings),
                  "--gpu-visibility reordered has no effect on Intel's GPUs, whose runtime ignores "
                  "the order of a mask; each rank sees only its own");
    if (intel && plan->request->gpus.hierarchy == HIERARCHY_TILES && intel->tiles == 0 &&
        intel->number >= 0)
        error_set(warnings_add(warnings),
                  "ZE_FLAT_DEVICE_HIERARCHY counts tiles, and GPU %d is taken to have one; give "
                  "its tiles= in the site file",
                  intel->number);
}

int gpus_review(struct plan *plan, struct warnings *warnings, struct error *error)
{
    const struct gpu_request *request = &plan->request->gpus;
    int sharer = gather_host_gpus(plan);
    if (request->by_local_rank && gpus_pick_by_local_rank(plan, error) < 0)
        return -1;
    if (sharer >= 0 && request->exclusive_process && !request->mps)
        error_set(
            warnings_add(warnings),
            "rank %d shares a GPU, which mode=exclusive_process lets one process open; add mps=yes",
            sharer);

    bool sees_more = false;
    for (int rank = 0; rank < plan->size; rank++) {
        const struct binding *binding = plan->seats[rank].binding;
        const struct node *node = plan_node(plan, rank);
        if (!binding->gpus || hwloc_bitmap_iszero(binding->gpus))
            continue;
        if (request->mps && check_mps(plan, rank, &sees_more, error) < 0)
            return -1;
        if (request->affinity == AFFINITY_REQUIRED &&
            !gpus_reach(node, binding->gpus, REACH_NUMA_NODE, binding->cpus))
            return refuse_distance(plan, rank, error);
    }
    warn_of_intels_runtime(plan, warnings);
    if (sees_more)
        error_set(warnings_add(warnings), "under nocvd a rank sees all the GPUs of its MPS daemon, "
                                          "and must choose its own by RANKSEAT_GPUS");
    return 0;
}
