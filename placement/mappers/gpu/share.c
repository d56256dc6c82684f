#include "placement/mappers/gpu/share.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/sets.h"

/* The ranks want `total` places on GPUs between them, in nearly equal parts. */
struct demand {
    int total;
    int base_load;  /* places on each GPU */
    int extra_load; /* GPUs that offer one more */
};

static bool within(const struct gpu_takers *takers, int rank, int gpu, enum gpu_reach reach)
{
    return !takers->cpus ||
           hwloc_bitmap_intersects(takers->node->machine->gpus.list[gpu].reach[reach],
                                   takers->cpus[rank]);
}

/* Every rank takes what is next to it before any looks further, and the lowest GPU fills first. */
static void match(const struct gpu_takers *takers, hwloc_const_bitmap_t held, struct demand demand,
                  hwloc_bitmap_t *gpus)
{
    int *loads = NEW(int, takers->node->machine->gpus.count);
    for (int reach = 0; reach < REACH_COUNT; reach++) {
        for (int rank = 0; rank < takers->count; rank++) {
            int wanted = demand.total / takers->count + (rank < demand.total % takers->count);
            FOR_EACH_ID (gpu, held) {
                if (hwloc_bitmap_weight(gpus[rank]) == wanted)
                    break;
                bool room = loads[gpu] < demand.base_load + (demand.extra_load > 0);
                if (!room || hwloc_bitmap_isset(gpus[rank], gpu) ||
                    !within(takers, rank, gpu, reach))
                    continue;
                demand.extra_load -= ++loads[gpu] > demand.base_load;
                hwloc_bitmap_set(gpus[rank], gpu);
            }
        }
    }
    free(loads);
}

void gpus_pick_nearest(const struct gpu_takers *takers, hwloc_const_bitmap_t group, int count,
                       hwloc_bitmap_t picked)
{
    /* Where ranks outnumber the GPUs, some from all along their order choose for the rest. */
    int choosers = MIN(takers->count, count);
    hwloc_cpuset_t *cpus = NEW(hwloc_cpuset_t, choosers);
    hwloc_bitmap_t *choices = NEW(hwloc_bitmap_t, choosers);
    for (int i = 0; i < choosers; i++) {
        cpus[i] = takers->cpus ? takers->cpus[(long long)i * takers->count / choosers]
                               : takers->node->cpus;
        choices[i] = set_new();
    }
    match(&(struct gpu_takers){takers->node, choosers, cpus}, group, (struct demand){count, 1, 0},
          choices);
    for (int i = 0; i < choosers; i++) {
        hwloc_bitmap_or(picked, picked, choices[i]);
        hwloc_bitmap_free(choices[i]);
    }
    free(choices);
    free(cpus);
}

static int nth(hwloc_const_bitmap_t set, long long index)
{
    int id = hwloc_bitmap_first(set);
    for (index %= hwloc_bitmap_weight(set); index > 0; index--)
        id = hwloc_bitmap_next(set, id);
    return id;
}

static void take_closest(const struct gpu_takers *takers, int rank, hwloc_const_bitmap_t held,
                         hwloc_bitmap_t gpus)
{
    for (int reach = 0; reach < REACH_COUNT && hwloc_bitmap_iszero(gpus); reach++)
        FOR_EACH_ID (gpu, held)
            if (within(takers, rank, gpu, reach))
                hwloc_bitmap_set(gpus, gpu);
}

/* As under Slurm's device cgroup, a map counts among the GPUs that the job holds. */
static int take_mapped(hwloc_const_bitmap_t listed, hwloc_const_bitmap_t held, hwloc_bitmap_t gpus,
                       struct error *error)
{
    if (hwloc_bitmap_last(listed) >= hwloc_bitmap_weight(held))
        return error_set(
            error,
            "--gpu-bind names GPU %d, but the job holds %d there, numbered from 0; ask for "
            "more with --gpus-per-node",
            hwloc_bitmap_last(listed), hwloc_bitmap_weight(held));
    FOR_EACH_ID (index, listed)
        hwloc_bitmap_set(gpus, nth(held, index));
    return 0;
}

static int take_own(const struct gpu_sharing *sharing, hwloc_const_bitmap_t held,
                    const struct gpu_takers *takers, int rank, hwloc_bitmap_t gpus,
                    struct error *error)
{
    switch (sharing->bind) {
    case GPU_BIND_MAP:
        return take_mapped(id_map_at(sharing->map, rank), held, gpus, error);
    case GPU_BIND_CLOSEST:
        take_closest(takers, rank, held, gpus);
        return 0;
    case GPU_BIND_PER_RANK:
        if (sharing->count > hwloc_bitmap_weight(held))
            return error_set(error,
                             "--gpu-bind gives each rank %d GPUs, but the job holds %d there",
                             sharing->count, hwloc_bitmap_weight(held));
        for (int i = 0; i < sharing->count; i++)
            hwloc_bitmap_set(gpus, nth(held, (long long)rank * sharing->count + i));
        return 0;
    case GPU_BIND_ROUND_ROBIN:
        hwloc_bitmap_set(gpus, nth(held, rank));
        return 0;
    default:
        hwloc_bitmap_copy(gpus, held);
        return 0;
    }
}

static struct demand demand_of(const struct gpu_sharing *sharing, int held, int ranks)
{
    if (sharing->bind == GPU_BIND_SINGLE && ranks <= (long long)held * sharing->count)
        return (struct demand){ranks, sharing->count, 0};
    if (ranks > held || sharing->bind == GPU_BIND_SINGLE)
        return (struct demand){ranks, ranks / held, ranks % held};
    return (struct demand){sharing->count ? ranks * sharing->count : held, 1, 0};
}

int gpus_share(const struct gpu_sharing *sharing, hwloc_const_bitmap_t held,
               const struct gpu_takers *takers, hwloc_bitmap_t *gpus, struct error *error)
{
    for (int rank = 0; rank < takers->count; rank++)
        hwloc_bitmap_zero(gpus[rank]);
    int held_count = hwloc_bitmap_weight(held);
    if (held_count == 0)
        return 0;

    bool matched = sharing->bind == GPU_BIND_UNSTATED || sharing->bind == GPU_BIND_SINGLE ||
                   (sharing->bind == GPU_BIND_ROUND_ROBIN && takers->count <= held_count);
    if (matched)
        match(takers, held, demand_of(sharing, held_count, takers->count), gpus);
    for (int rank = 0; rank < takers->count && !matched; rank++)
        if (take_own(sharing, held, takers, rank, gpus[rank], error) < 0)
            return -1;
    return 0;
}

bool gpus_reach(const struct node *node, hwloc_const_bitmap_t gpus, enum gpu_reach reach,
                hwloc_const_cpuset_t cpus)
{
    FOR_EACH_ID (gpu, gpus)
        if (hwloc_bitmap_intersects(node->machine->gpus.list[gpu].reach[reach], cpus))
            return true;
    return false;
}
