#include "launcher/ledger/occupancy.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/sets.h"

enum { CONFLICT_COST = 1 << 20 };
/* Seats with more launches than this on them count as equally crowded. */
enum { MAX_SHARERS = 32 };

struct gpu_load {
    int jobs;
    long long mib;
    bool conflicting;           /* a job there, or the viewer, does not share */
    const struct holding *peer; /* of a job whose MPS daemon the viewer would have to join */
};

struct host_load {
    hwloc_cpuset_t *held; /* held[n]: the CPUs that more than n launches hold */
    int depth;
    hwloc_cpuset_t spare;
    long long allotted; /* to other launches of the viewer's allocation */
    struct gpu_load *gpus;
};

struct occupancy {
    const struct cluster *cluster;
    const struct record *viewer;
    struct host_load **hosts; /* NULL where it is idle */
    struct crowding worst;
    bool has_spare, has_threads;
};

/* Returns -1 for a host on which the cluster puts no ranks. */
static int host_of(const struct cluster *cluster, const struct holding *holding)
{
    int host = cluster_find(cluster, holding->host);
    return host >= 0 && cluster_node(cluster, host) ? host : -1;
}

static int find_gpu(const struct node *node, const struct held_gpu *held)
{
    int gpu = node->machine->gpus.count - 1;
    while (gpu >= 0 && strcmp(node->machine->gpus.list[gpu].identity, held->identity) != 0)
        gpu--;
    return gpu;
}

static void add_held_cpus(struct host_load *load, hwloc_const_cpuset_t cpus)
{
    hwloc_cpuset_t carried = set_copy(cpus);
    for (int n = 0; n < MAX_SHARERS && !hwloc_bitmap_iszero(carried); n++) {
        if (n == load->depth)
            APPEND(load->held, load->depth, set_new());
        hwloc_cpuset_t again = set_common(load->held[n], carried);
        hwloc_bitmap_or(load->held[n], load->held[n], carried);
        hwloc_bitmap_free(carried);
        carried = again;
    }
    hwloc_bitmap_free(carried);
}

static void add_gpus(struct occupancy *occupancy, int host, const struct record *other,
                     const struct holding *holding)
{
    const struct record *viewer = occupancy->viewer;
    bool both_share = viewer->shares_gpus && other->shares_gpus;
    bool peers = *viewer->mps_group && strcmp(viewer->mps_group, other->mps_group) == 0 &&
                 viewer->author.uid == other->author.uid;
    for (int i = 0; i < holding->gpu_count; i++) {
        int gpu = find_gpu(cluster_node(occupancy->cluster, host), &holding->gpus[i]);
        if (gpu < 0)
            continue;
        struct gpu_load *load = &occupancy->hosts[host]->gpus[gpu];
        load->jobs++;
        load->mib += holding->gpus[i].mib;
        load->conflicting |= other->place.waiting || !(both_share || peers);
        load->peer = peers && !both_share ? holding : load->peer;
        occupancy->worst.gpus = MAX(occupancy->worst.gpus, MIN(load->jobs, MAX_SHARERS));
    }
}

static void add_holding(struct occupancy *occupancy, const struct record *other,
                        const struct holding *holding)
{
    int host = host_of(occupancy->cluster, holding);
    if (host < 0)
        return;
    const struct node *node = cluster_node(occupancy->cluster, host);
    struct host_load *load = occupancy->hosts[host];
    if (!load) {
        load = occupancy->hosts[host] = NEW(struct host_load, 1);
        load->spare = set_new();
        load->gpus = NEW(struct gpu_load, node->machine->gpus.count);
        APPEND(load->held, load->depth, set_new());
    }
    add_held_cpus(load, holding->cpus);
    /* If both launches wait rather than share, even spare CPUs count as held. */
    if (occupancy->viewer->waits && other->waits)
        add_held_cpus(load, holding->spare);
    else
        hwloc_bitmap_or(load->spare, load->spare, holding->spare);
    add_gpus(occupancy, host, other, holding);
    if (*other->allocation && strcmp(other->allocation, occupancy->viewer->allocation) == 0)
        load->allotted += holding->allotted;

    occupancy->worst.cpus = MAX(occupancy->worst.cpus, ON_SPARE_THREADS + load->depth);
    occupancy->has_spare |= !hwloc_bitmap_iszero(load->spare);
    occupancy->has_threads |= node->cpu_count > node->core_count;
}

struct occupancy *occupancy_create(const struct cluster *cluster, const struct record *viewer,
                                   const struct records *others)
{
    struct occupancy *occupancy = NEW(struct occupancy, 1);
    *occupancy = (struct occupancy){.cluster = cluster,
                                    .viewer = viewer,
                                    .hosts = NEW(struct host_load *, cluster_host_count(cluster))};
    for (int i = 0; i < others->count; i++)
        for (int host = 0; host < others->list[i]->claim.count; host++)
            add_holding(occupancy, others->list[i], &others->list[i]->claim.hosts[host]);
    return occupancy;
}

void occupancy_destroy(struct occupancy *occupancy)
{
    for (int host = 0; host < cluster_host_count(occupancy->cluster); host++) {
        struct host_load *load = occupancy->hosts[host];
        if (!load)
            continue;
        for (int n = 0; n < load->depth; n++)
            hwloc_bitmap_free(load->held[n]);
        hwloc_bitmap_free(load->spare);
        free(load->held);
        free(load->gpus);
        free(load);
    }
    free(occupancy->hosts);
    free(occupancy);
}

struct crowding occupancy_worst(const struct occupancy *occupancy)
{
    return occupancy->worst;
}

static bool splits_cores(int step)
{
    return step != ON_IDLE_CORES && step != ON_SPARE_CORES;
}

bool occupancy_step_matters(const struct occupancy *occupancy, int step)
{
    return step >= ON_HELD_CPUS || ((step < ON_SPARE_CORES || occupancy->has_spare) &&
                                    (!splits_cores(step) || occupancy->has_threads));
}

bool occupancy_touches(const struct occupancy *occupancy, int host)
{
    return occupancy->hosts[host] != NULL;
}

hwloc_cpuset_t occupancy_open_cpus(const struct occupancy *occupancy, int host, int step)
{
    const struct node *node = cluster_node(occupancy->cluster, host);
    const struct host_load *load = occupancy->hosts[host];
    hwloc_cpuset_t open = set_copy(node->cpus);
    int sharers = MAX(step - ON_SPARE_THREADS, 0);
    if (!load || sharers >= load->depth)
        return open;
    hwloc_bitmap_andnot(open, open, load->held[sharers]);
    if (step < ON_SPARE_CORES)
        hwloc_bitmap_andnot(open, open, load->spare);
    for (int i = 0; i < node->core_count && !splits_cores(step); i++)
        if (!hwloc_bitmap_isincluded(node->cores[i].cpus, open))
            hwloc_bitmap_andnot(open, open, node->cores[i].cpus);
    return open;
}

int occupancy_allotment_left(const struct occupancy *occupancy, int host, int step)
{
    struct allotment allotment = cluster_allotment(occupancy->cluster, host);
    int all = allotment.cpus ? allotment.cpus : allotment.slots;
    const struct host_load *load = occupancy->hosts[host];
    return all && load && load->allotted && step < ON_HELD_CPUS ? (int)MAX(all - load->allotted, 0)
                                                                : INT_MAX;
}

int occupancy_gpu_jobs(const struct occupancy *occupancy, int host, int gpu)
{
    return occupancy->hosts[host] ? occupancy->hosts[host]->gpus[gpu].jobs : 0;
}

struct gpu_use occupancy_gpu_use(const struct occupancy *occupancy, int host, int gpu, int crowd)
{
    if (!occupancy->hosts[host])
        return (struct gpu_use){0};
    const struct gpu_load *load = &occupancy->hosts[host]->gpus[gpu];
    bool open_anyway = MIN(load->jobs, MAX_SHARERS) <= crowd;
    return (struct gpu_use){.closed = load->conflicting && !open_anyway,
                            .cost = load->jobs + (load->conflicting ? CONFLICT_COST : 0),
                            .reserved_mib = open_anyway ? 0 : load->mib};
}

static bool admits_gpus(const struct occupancy *occupancy, int host, const struct holding *holding,
                        int crowd)
{
    const struct node *node = cluster_node(occupancy->cluster, host);
    const struct holding *peer = NULL;
    for (int i = 0; i < holding->gpu_count; i++) {
        int gpu = find_gpu(node, &holding->gpus[i]);
        struct gpu_use use = occupancy_gpu_use(occupancy, host, gpu, crowd);
        long long mib = holding->gpus[i].mib;
        if (use.closed || (mib > 0 && use.reserved_mib + mib > node->machine->gpus.list[gpu].mib))
            return false;

        /* An MPS daemon serves a fixed set of GPUs, so a launch that joins one must use exactly
         * that set. */
        const struct holding *here = occupancy->hosts[host]->gpus[gpu].peer;
        bool straddles = (i > 0 && here != peer) || (here && here->gpu_count != holding->gpu_count);
        if (straddles && crowd == 0)
            return false;
        peer = here;
    }
    return true;
}

bool occupancy_admits(const struct occupancy *occupancy, const struct claim *claim,
                      struct crowding crowding)
{
    bool admits = true;
    for (int i = 0; i < claim->count && admits; i++) {
        const struct holding *holding = &claim->hosts[i];
        int host = host_of(occupancy->cluster, holding);
        if (!occupancy->hosts[host])
            continue;
        hwloc_cpuset_t closed = occupancy_open_cpus(occupancy, host, crowding.cpus);
        hwloc_bitmap_andnot(closed, cluster_node(occupancy->cluster, host)->cpus, closed);
        admits = !hwloc_bitmap_intersects(holding->cpus, closed) &&
                 !hwloc_bitmap_intersects(holding->spare, closed) &&
                 holding->allotted <= occupancy_allotment_left(occupancy, host, crowding.cpus) &&
                 admits_gpus(occupancy, host, holding, crowding.gpus);
        hwloc_bitmap_free(closed);
    }
    return admits;
}

bool record_touches(const struct record *other, const struct cluster *cluster)
{
    for (int i = 0; i < other->claim.count; i++) {
        const struct holding *holding = &other->claim.hosts[i];
        int host = host_of(cluster, holding);
        const struct node *node = host < 0 ? NULL : cluster_node(cluster, host);
        if (node && (hwloc_bitmap_intersects(holding->cpus, node->cpus) ||
                     hwloc_bitmap_intersects(holding->spare, node->cpus)))
            return true;
        for (int gpu = 0; node && gpu < holding->gpu_count; gpu++)
            if (find_gpu(node, &holding->gpus[gpu]) >= 0)
                return true;
    }
    return false;
}

bool record_obstructs(const struct record *other, const struct record *viewer,
                      const struct cluster *cluster)
{
    struct occupancy *occupancy = occupancy_create(cluster, viewer, &(struct records){&other, 1});
    bool admits =
        occupancy_admits(occupancy, &viewer->claim, (struct crowding){.cpus = ON_SPARE_THREADS});
    occupancy_destroy(occupancy);
    return !admits;
}
