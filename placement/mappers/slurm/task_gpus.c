#include "placement/mappers/slurm/task_gpus.h"

#include <stdlib.h>

#include "base/sets.h"

enum overlap { OVERLAP_NONE, OVERLAP_PART, OVERLAP_WHOLE };

/* How much of a task's CPUs is on the GPU's sockets. */
static enum overlap overlap_of(const struct node *node, int gpu, hwloc_const_cpuset_t cpus)
{
    bool near = false, far = false;
    for (int socket = 0; socket < node->socket_count; socket++)
        if (hwloc_bitmap_intersects(node->sockets[socket].cpus, cpus))
            *(node_gpu_on_socket(node, gpu, socket) ? &near : &far) = true;
    return !near ? OVERLAP_NONE : far ? OVERLAP_PART : OVERLAP_WHOLE;
}

/* The lowest of the GPUs that overlap most. More overlap than `enough` is no better. */
static int best_gpu(const struct node *node, hwloc_const_bitmap_t gpus, hwloc_const_cpuset_t cpus,
                    enum overlap enough)
{
    for (enum overlap least = enough; least > OVERLAP_NONE; least--)
        FOR_EACH_ID (gpu, gpus)
            if (overlap_of(node, gpu, cpus) >= least)
                return gpu;
    return hwloc_bitmap_first(gpus);
}

/* Each task takes the lowest free GPUs on its socket, and then any. When none is free, all are
 * dealt again. */
static void share_per_task(int count, hwloc_const_bitmap_t held, const struct gpu_takers *takers,
                           hwloc_bitmap_t *gpus)
{
    hwloc_bitmap_t left = set_new();
    for (int task = 0; task < takers->count; task++) {
        for (int i = 0; i < count; i++) {
            if (hwloc_bitmap_iszero(left))
                hwloc_bitmap_andnot(left, held, gpus[task]);
            int gpu = best_gpu(takers->node, left, takers->cpus[task], OVERLAP_PART);
            hwloc_bitmap_set(gpus[task], gpu);
            hwloc_bitmap_clr(left, gpu);
        }
    }
    hwloc_bitmap_free(left);
}

/* Each GPU takes `sharers` tasks. Any further tasks go round the GPUs in order. */
static void share_single(int sharers, hwloc_const_bitmap_t held, const struct gpu_takers *takers,
                         hwloc_bitmap_t *gpus)
{
    int *loads = NEW(int, takers->node->machine->gpus.count);
    hwloc_bitmap_t open = set_copy(held);
    for (int task = 0, in_turn = -1; task < takers->count; task++) {
        in_turn = hwloc_bitmap_next(held, in_turn == hwloc_bitmap_last(held) ? -1 : in_turn);
        int gpu = hwloc_bitmap_iszero(open)
                      ? in_turn
                      : best_gpu(takers->node, open, takers->cpus[task], OVERLAP_WHOLE);
        hwloc_bitmap_set(gpus[task], gpu);
        if (++loads[gpu] == sharers)
            hwloc_bitmap_clr(open, gpu);
    }
    hwloc_bitmap_free(open);
    free(loads);
}

/* Under "closest", a task with no GPU on its socket gets the step's first. */
static void replace_far_gpus(hwloc_const_bitmap_t held, const struct gpu_takers *takers,
                             hwloc_bitmap_t *gpus)
{
    for (int task = 0; task < takers->count; task++)
        if (!overlap_of(takers->node, hwloc_bitmap_first(gpus[task]), takers->cpus[task]))
            hwloc_bitmap_only(gpus[task], hwloc_bitmap_first(held));
}

int task_gpus_share(const struct gpu_sharing *sharing, hwloc_const_bitmap_t held,
                    const struct gpu_takers *takers, hwloc_bitmap_t *gpus, struct error *error)
{
    /* This also checks the binding against the GPUs that are held. */
    if (gpus_share(sharing, held, takers, gpus, error) < 0)
        return -1;
    if (!takers->cpus || hwloc_bitmap_iszero(held))
        return 0;
    if (sharing->bind == GPU_BIND_CLOSEST)
        replace_far_gpus(held, takers, gpus);
    if (sharing->bind != GPU_BIND_PER_RANK && sharing->bind != GPU_BIND_SINGLE)
        return 0;

    for (int task = 0; task < takers->count; task++)
        hwloc_bitmap_zero(gpus[task]);
    if (sharing->bind == GPU_BIND_SINGLE)
        share_single(sharing->count, held, takers, gpus);
    else
        share_per_task(sharing->count, held, takers, gpus);
    return 0;
}
