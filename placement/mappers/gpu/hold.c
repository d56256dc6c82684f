#include "placement/mappers/gpu/hold.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/sets.h"
#include "base/text.h"
#include "placement/model/gpu_model.h"

enum likeness { SAME_MODEL = 1, SAME_FABRIC = 2, SAME_SOCKET = 4 };

/* "volta" or "h100-80" need not be part of any model's name, and then it rules out no GPU. */
static bool model_counts(const struct gpu_need *need, const struct gpus *gpus)
{
    bool known = !need->model_is_label;
    for (int i = 0; i < gpus->count && *need->model && !known; i++)
        known = gpu_is_model(&gpus->list[i], need->model);
    return *need->model && known;
}

hwloc_bitmap_t gpus_eligible(const struct gpu_need *need, const struct node *node,
                             hwloc_const_bitmap_t taken)
{
    const struct gpus *gpus = &node->machine->gpus;
    hwloc_bitmap_t eligible = set_new();
    bool by_model = model_counts(need, gpus);
    for (int i = 0; i < gpus->count; i++) {
        const struct gpu *gpu = &gpus->list[i];
        struct gpu_use use = node_gpu_use(node, i);
        if ((!need->vendors || need->vendors & 1U << gpu->vendor) && !use.closed &&
            (!need->mib || gpu->mib - use.reserved_mib >= need->mib) &&
            (!by_model || gpu_is_model(gpu, need->model)) &&
            !(taken && hwloc_bitmap_isset(taken, i)))
            hwloc_bitmap_set(eligible, i);
    }
    return eligible;
}

int gpus_count_eligible(const struct gpu_need *need, const struct node *node)
{
    hwloc_bitmap_t eligible = gpus_eligible(need, node, NULL);
    int count = hwloc_bitmap_weight(eligible);
    hwloc_bitmap_free(eligible);
    return count;
}

static hwloc_bitmap_t like(const struct gpus *gpus, int seed, unsigned likeness,
                           hwloc_const_bitmap_t among)
{
    const struct gpu *first = &gpus->list[seed];
    hwloc_bitmap_t group = set_new();
    FOR_EACH_ID (i, among) {
        const struct gpu *gpu = &gpus->list[i];
        bool model = gpu->vendor == first->vendor && strcmp(gpu->model, first->model) == 0;
        bool fabric = i == seed || (gpu->fabric && gpu->fabric == first->fabric);
        unsigned shared = (model ? SAME_MODEL : 0) | (fabric ? SAME_FABRIC : 0) |
                          (gpu->socket == first->socket ? SAME_SOCKET : 0);
        if ((shared & likeness) == likeness)
            hwloc_bitmap_set(group, i);
    }
    return group;
}

/* `tile` from each socket that has so many or, evenly, one from each socket in turn. */
static void pick_tiled(const struct gpus *gpus, hwloc_const_bitmap_t group, int tile, int count,
                       hwloc_bitmap_t picked)
{
    hwloc_bitmap_t left = set_copy(group), unvisited = set_copy(group);
    while (count > 0 && !hwloc_bitmap_iszero(unvisited)) {
        hwloc_bitmap_t socket = like(gpus, hwloc_bitmap_first(unvisited), SAME_SOCKET, left);
        int wanted = tile == TILE_EVENLY ? 1 : MIN(tile, count);
        hwloc_bitmap_andnot(unvisited, unvisited, socket);
        for (int gpu = -1, enough = hwloc_bitmap_weight(socket) >= wanted; enough && wanted > 0;
             wanted--, count--) {
            gpu = hwloc_bitmap_next(socket, gpu);
            hwloc_bitmap_set(picked, gpu);
            hwloc_bitmap_clr(left, gpu);
        }
        if (tile == TILE_EVENLY && hwloc_bitmap_iszero(unvisited))
            hwloc_bitmap_copy(unvisited, left);
        hwloc_bitmap_free(socket);
    }
    hwloc_bitmap_free(left);
    hwloc_bitmap_free(unvisited);
}

static hwloc_bitmap_t pick_alike(const struct gpu_need *need, int count,
                                 const struct gpu_takers *takers, hwloc_const_bitmap_t eligible,
                                 unsigned likeness)
{
    const struct gpus *gpus = &takers->node->machine->gpus;
    FOR_EACH_ID (seed, eligible) {
        hwloc_bitmap_t group = like(gpus, seed, likeness, eligible), picked = set_new();
        if (need->tile)
            pick_tiled(gpus, group, need->tile, count, picked);
        else if (hwloc_bitmap_weight(group) >= count)
            gpus_pick_nearest(takers, group, count, picked);
        hwloc_bitmap_free(group);
        if (hwloc_bitmap_weight(picked) == count)
            return picked;
        hwloc_bitmap_free(picked);
    }
    return NULL;
}

/* Under a cpuset, a GPU with no usable CPU on its socket is the last resort. */
static void prefer_reachable(const struct node *node, int count, hwloc_bitmap_t eligible)
{
    hwloc_bitmap_t reachable = set_new();
    FOR_EACH_ID (gpu, eligible)
        if (hwloc_bitmap_intersects(node->machine->gpus.list[gpu].reach[REACH_SOCKET], node->cpus))
            hwloc_bitmap_set(reachable, gpu);
    if (hwloc_bitmap_weight(reachable) >= count)
        hwloc_bitmap_copy(eligible, reachable);
    hwloc_bitmap_free(reachable);
}

static hwloc_bitmap_t pick(const struct gpu_need *need, int count, const struct gpu_takers *takers,
                           hwloc_const_bitmap_t among)
{
    static const unsigned best_first[] = {SAME_MODEL | SAME_FABRIC | SAME_SOCKET,
                                          SAME_MODEL | SAME_FABRIC,
                                          SAME_MODEL | SAME_SOCKET,
                                          SAME_MODEL,
                                          SAME_FABRIC,
                                          0};
    hwloc_bitmap_t eligible = set_copy(among), held = NULL;
    if (!need->tile && !need->linked)
        prefer_reachable(takers->node, count, eligible);

    /* Where the ranks' CPUs are settled, nearness to them outranks being together. */
    unsigned required = need->linked ? SAME_FABRIC : 0, preferred = 0;
    if (need->together)
        preferred =
            takers->cpus || need->tile ? SAME_MODEL : SAME_MODEL | SAME_FABRIC | SAME_SOCKET;
    for (int i = 0; i < LENGTH(best_first) && !held; i++)
        if ((best_first[i] & required) == required &&
            (best_first[i] & ~(required | preferred)) == 0)
            held = pick_alike(need, count, takers, eligible, best_first[i]);
    hwloc_bitmap_free(eligible);
    return held;
}

/* Moves the cheapest of `rest` to `tier`. */
static void take_cheapest(const struct node *node, hwloc_bitmap_t rest, hwloc_bitmap_t tier)
{
    int least = INT_MAX;
    FOR_EACH_ID (gpu, rest) {
        int cost = node_gpu_use(node, gpu).cost;
        if (cost < least)
            hwloc_bitmap_zero(tier);
        if (cost <= least) {
            hwloc_bitmap_set(tier, gpu);
            least = cost;
        }
    }
    hwloc_bitmap_andnot(rest, rest, tier);
}

hwloc_bitmap_t gpus_hold(const struct gpu_need *need, int count, const struct gpu_takers *takers,
                         hwloc_const_bitmap_t taken)
{
    if (count == 0)
        return set_new();
    hwloc_bitmap_t rest = gpus_eligible(need, takers->node, taken), cheaper = set_new(),
                   tier = set_new(), held = NULL;
    /* A pattern of sockets or links may have to pass over a cheap GPU. Any other need has it. */
    bool patterned = need->tile || need->linked;
    while (!held && !hwloc_bitmap_iszero(rest)) {
        take_cheapest(takers->node, rest, tier);
        if (!patterned && (held = pick(need, count - hwloc_bitmap_weight(cheaper), takers, tier)))
            hwloc_bitmap_or(held, held, cheaper);
        hwloc_bitmap_or(cheaper, cheaper, tier);
        if (patterned)
            held = pick(need, count, takers, cheaper);
    }
    hwloc_bitmap_free(rest);
    hwloc_bitmap_free(cheaper);
    hwloc_bitmap_free(tier);
    return held;
}

int gpus_explain_shortage(const struct gpu_need *need, long long count, const struct node *node,
                          const char *host, struct error *error)
{
    struct text kind;
    FILE *out = text_open(&kind);
    for (int vendor = 0; vendor < GPU_VENDOR_COUNT; vendor++)
        if (need->vendors & 1U << vendor)
            fprintf(out, " from %s", gpu_vendor_name(vendor));
    if (model_counts(need, &node->machine->gpus))
        fprintf(out, " of the model %s", need->model);
    if (need->mib)
        fprintf(out, " with %lld MiB", need->mib);
    if (need->tile > 0)
        fprintf(out, " at %d a socket", need->tile);
    if (need->linked)
        fputs(" in one link group", out);
    char *words = text_close(&kind);
    error_shortage(error, "%s cannot give %lld GPU%s%s", host, count, plural(count), words);
    free(words);

    gpus_add_inventory(&node->machine->gpus, host, error);
    if ((node->machine->gpus.count == 0 && !node->machine->gpus.narrowed_by) || need->linked ||
        need->mib || *need->model)
        error_add(error, "the site file can describe what the topology does not");
    return -1;
}

long long gpus_wanted(const struct gpu_request *request, const struct gpu_need *need,
                      const struct node *node, int ranks, int index, int host_count)
{
    int eligible = gpus_count_eligible(need, node);
    if (need->per_host)
        return need->counts_shares && eligible > 0 ? MIN(eligible, need->per_host) : need->per_host;
    if (need->per_rank)
        return (long long)need->per_rank * ranks;
    if (request->ranks_per_gpu)
        return howmany(ranks, request->ranks_per_gpu);
    if (need->per_job)
        return need->per_job / host_count + (index < need->per_job % host_count);
    /* --gpu-bind by itself is about all the GPUs there are. */
    if (!request->counted)
        return eligible ? eligible : 1;
    return 0;
}
