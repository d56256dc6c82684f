#include "placement/mappers/gpu/seated.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "placement/mappers/gpu/hold.h"
#include "placement/model/draft.h"

/* A host with ranks, and its place among those. */
struct seated_host {
    struct seat **seats;
    int count, index, host_count;
};

/* NULL for a request that would choose the hosts, too. */
static const struct gpu_need *need_of(const struct gpu_request *request)
{
    if (request->choice_count == 0)
        return &request->need;
    const struct gpu_term *term = request->choices[0].terms;
    bool plain = request->choice_count == 1 && request->choices[0].count == 1 && !term->ranks &&
                 !term->selection && !term->ranks_per_host && !term->one_host && !term->host_mib;
    return plain ? &term->need : NULL;
}

static struct gpu_sharing sharing_of(const struct gpu_request *request, const struct gpu_need *need)
{
    if (request->bind == GPU_BIND_UNSTATED && request->ranks_per_gpu)
        return (struct gpu_sharing){GPU_BIND_SINGLE, request->ranks_per_gpu, NULL};
    bool by_need = request->bind == GPU_BIND_UNSTATED || request->bind == GPU_BIND_ROUND_ROBIN;
    return (struct gpu_sharing){request->bind, by_need ? need->per_rank : request->bind_count,
                                &request->bind_map};
}

/* A card whose tiles are unknown is taken at the user's word, unless they have to be counted. */
static int check_tiles(const struct gpu_request *request, const struct gpus *gpus,
                       hwloc_const_bitmap_t chosen, int local_rank, struct error *error)
{
    int last = request->bind_tiles.count > 0
                   ? hwloc_bitmap_last(id_map_at(&request->bind_tiles, local_rank))
                   : -1;
    bool counted = request->hierarchy ? request->hierarchy == HIERARCHY_TILES : gpus->counts_tiles;
    FOR_EACH_ID (number, chosen) {
        const struct gpu *gpu = &gpus->list[number];
        bool is_card =
            gpu->vendor == GPU_INTEL && !strchr(gpu->device, '.') && !strchr(gpu->other_name, '.');
        if (last >= 0 && (!is_card || ((gpu->tiles || counted) && last >= gpu->tiles)))
            return error_set(
                error,
                "GPU %d has no tile %d; name whole GPUs, or give its tiles= in the site file",
                number, last);
    }
    return 0;
}

static int give_on_host(struct plan *plan, const struct gpu_request *request,
                        struct seated_host host, struct error *error)
{
    const struct gpu_need *need = need_of(request);
    const struct node *node = cluster_node(plan->cluster, host.seats[0]->host);
    const char *name = cluster_name(plan->cluster, host.seats[0]->host);
    long long wanted = gpus_wanted(request, need, node, host.count, host.index, host.host_count);
    if ((long long)host.count * need->per_rank > wanted ||
        (request->ranks_per_gpu && host.count > wanted * request->ranks_per_gpu))
        return error_shortage(error,
                              "the %d ranks on %s need more GPUs than the %lld asked for the host",
                              host.count, name, wanted);

    hwloc_cpuset_t *cpus = NEW(hwloc_cpuset_t, host.count);
    hwloc_bitmap_t *gpus = NEW(hwloc_bitmap_t, host.count);
    for (int i = 0; i < host.count; i++) {
        cpus[i] = set_copy(host.seats[i]->binding->cpus);
        gpus[i] = set_new();
    }
    struct gpu_sharing sharing = sharing_of(request, need);
    struct gpu_takers takers = {node, host.count, request->affinity == AFFINITY_NONE ? NULL : cpus};
    struct gpu_takers choosers = {node, host.count,
                                  sharing.bind == GPU_BIND_MAP ? NULL : takers.cpus};
    hwloc_bitmap_t held =
        wanted <= node->machine->gpus.count ? gpus_hold(need, (int)wanted, &choosers, NULL) : NULL;
    int status = held ? 0 : gpus_explain_shortage(need, wanted, node, name, error);
    if (held && gpus_share(&sharing, held, &takers, gpus, error) < 0)
        status = error_prefix(error, "%s", name);
    for (int i = 0; i < host.count && status == 0; i++)
        if (check_tiles(request, &node->machine->gpus, gpus[i], i, error) < 0)
            status = error_prefix(error, "%s", name);

    for (int i = 0; i < host.count; i++) {
        struct binding binding = *host.seats[i]->binding;
        binding.gpus = gpus[i];
        host.seats[i]->binding = draft_share(plan, node, binding);
        hwloc_bitmap_free(cpus[i]);
        hwloc_bitmap_free(gpus[i]);
    }
    if (held)
        draft_hold_gpus(plan, host.seats[0]->host, held);
    hwloc_bitmap_free(held);
    free(cpus);
    free(gpus);
    return status;
}

int gpus_give_to_seated(struct plan *plan, const struct gpu_request *request, struct error *error)
{
    if (!need_of(request))
        return error_set(error,
                         "this GPU request chooses hosts or has alternatives, but here the mapping "
                         "places the ranks; ask for GPUs alone, or use \"rankseat run\"");
    if (!request->stated)
        return 0;
    int known = cluster_host_count(plan->cluster), used = 0, status = 0;
    struct seated_host *hosts = NEW(struct seated_host, known);
    for (struct seat *seat = plan->seats; seat != plan->seats + plan->size; seat++) {
        struct seated_host *host = &hosts[seat->host];
        if (host->count == 0)
            host->index = used++;
        APPEND(host->seats, host->count, seat);
    }
    for (struct seated_host *host = hosts; host != hosts + known; host++) {
        host->host_count = used;
        if (host->seats && status == 0)
            status = give_on_host(plan, request, *host, error);
        free(host->seats);
    }
    free(hosts);
    return status;
}
