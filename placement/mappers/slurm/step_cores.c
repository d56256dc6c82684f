#include "placement/mappers/slurm/step_cores.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/sets.h"
#include "placement/mappers/slurm/capacity.h"

static long long cores_needed(const struct step *step, const struct node *node, int ranks)
{
    int threads = step_core_cpus(step, &node->cores[0]), width = step_width(step);
    bool own_cores = step->bind == BIND_CORES || step->ranks_per_core == 1 ||
                     (width > threads && step->defaults == DEFAULTS_RUN);
    if (own_cores)
        return (long long)ranks * howmany(width, threads);
    return howmany((long long)ranks * width, threads);
}

static bool cores_alike(const struct step *step, const struct node *node)
{
    for (int i = 1; i < node->core_count; i++)
        if (step_core_cpus(step, &node->cores[i]) != step_core_cpus(step, &node->cores[0]))
            return false;
    return true;
}

enum spread step_socket_spread(const struct step *step, const struct node *node)
{
    if (step->distribution.sockets)
        return step->distribution.sockets;
    return node->fills_sockets ? SPREAD_BLOCK : SPREAD_CYCLIC;
}

/* The order in which Slurm tries sockets. */
enum nearness { NEAR_ALL_GPUS, NEAR_SOME_GPU, NEAR_NO_GPU };

static enum nearness nearness_of(const struct step *step, const struct node *node, int socket)
{
    if (!step->host_gpus)
        return NEAR_ALL_GPUS;
    int near = 0;
    FOR_EACH_ID (gpu, step->host_gpus)
        near += node_gpu_on_socket(node, gpu, socket);
    if (near == hwloc_bitmap_weight(step->host_gpus))
        return NEAR_ALL_GPUS;
    return near ? NEAR_SOME_GPU : NEAR_NO_GPU;
}

int step_check_near_cores(const struct step *step, const struct node *node, int ranks,
                          struct error *error)
{
    int near = 0;
    for (int socket = 0; socket < node->socket_count; socket++)
        if (nearness_of(step, node, socket) != NEAR_NO_GPU)
            near += node->sockets[socket].core_count;
    long long needed = cores_needed(step, node, ranks);
    if (needed <= near || step->overcommit)
        return 0;
    return error_shortage(error,
                          "the ranks need %lld cores, but --gres-flags=enforce-binding allows only "
                          "the %d on the sockets of their GPUs",
                          needed, near);
}

/* Each socket of that nearness in turn gives up to `turn` cores. Returns how many are still
 * needed. */
static long long take_cores(const struct step *step, const struct node *node,
                            enum nearness nearness, long long turn, long long needed,
                            hwloc_bitmap_t cores)
{
    int *taken = NEW(int, node->socket_count);
    long long in_turn = 0;
    for (long long before = 0; needed > 0 && needed != before;) {
        before = needed;
        for (int i = 0; i < node->socket_count; i++) {
            const struct package *socket = &node->sockets[i];
            bool giving = nearness_of(step, node, i) == nearness;
            for (; giving && needed > 0 && taken[i] < socket->core_count; needed--) {
                hwloc_bitmap_set(cores, socket->first_core + taken[i]++);
                giving = ++in_turn % turn != 0;
            }
        }
    }
    free(taken);
    return needed;
}

hwloc_bitmap_t step_cores(const struct step *step, const struct node *node, int ranks)
{
    hwloc_bitmap_t cores = set_new();
    long long needed = cores_needed(step, node, ranks);
    if (!step->exact || ranks == node->core_count || needed >= node->core_count ||
        !cores_alike(step, node)) {
        hwloc_bitmap_set_range(cores, 0, node->core_count - 1);
        return cores;
    }

    /* Only -m counts here: Slurm applies the site's default to the ranks, not to the step. */
    enum spread spread = step->distribution.sockets;
    long long turn = spread == SPREAD_BLOCK     ? needed
                     : spread == SPREAD_FCYCLIC ? 1
                                                : howmany(needed, ranks);
    for (enum nearness nearness = NEAR_ALL_GPUS; nearness <= NEAR_NO_GPU; nearness++)
        needed = take_cores(step, node, nearness, turn, needed, cores);
    return cores;
}
