#include "placement/mappers/slurm/step_cores.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/sets.h"
#include "placement/mappers/slurm/capacity.h"

static long long cores_needed(const struct step *step, const struct node *node, int ranks)
{
    int threads = step_core_cpus(step, &node->cores[0]), width = step_width(step);
    if (width > threads || step->bind == BIND_CORES)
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

hwloc_bitmap_t step_cores(const struct step *step, const struct node *node, int ranks)
{
    hwloc_bitmap_t cores = set_new();
    long long needed = cores_needed(step, node, ranks);
    if (!step->exact || ranks == node->core_count || needed >= node->core_count ||
        !cores_alike(step, node)) {
        hwloc_bitmap_set_range(cores, 0, node->core_count - 1);
        return cores;
    }

    /* Each socket in turn gives a rank's worth. Ranks narrower than a core fill them in order. */
    long long turn = needed / ranks;
    if (step->distribution.sockets == SPREAD_FCYCLIC)
        turn = 1;
    else if (step->distribution.sockets == SPREAD_BLOCK || turn == 0)
        turn = needed;

    int *taken = NEW(int, node->package_count);
    for (int socket = 0, in_turn = 0; needed > 0;) {
        const struct package *package = &node->packages[socket];
        bool exhausted = taken[socket] == package->core_count;
        if (!exhausted) {
            hwloc_bitmap_set(cores, package->first_core + taken[socket]++);
            needed--;
            in_turn = (int)((in_turn + 1) % turn);
        }
        if (exhausted || in_turn == 0)
            socket = (socket + 1) % node->package_count;
    }
    free(taken);
    return cores;
}
