#include <stdlib.h>
#include <sys/param.h>

#include "base/sets.h"
#include "placement/mappers/slurm/capacity.h"
#include "placement/mappers/slurm/layout.h"
#include "placement/mappers/slurm/step_cores.h"

struct slot {
    int cpu;
    const struct core *core;
    bool taken;
};

/* A socket's CPUs, in the order in which ranks take them. */
struct lane {
    struct slot *slots;
    int count, next;
    int ranks;
};

struct walk {
    const struct step *step;
    const struct node *node;
    struct lane *lanes;
    int current, untaken;
    enum spread sockets;
    enum cpu_bind unit;
};

static void add_slot(struct lane *lane, const struct walk *walk, int core_index, int thread)
{
    const struct core *core = &walk->node->cores[core_index];
    if (thread < step_core_cpus(walk->step, core))
        APPEND(lane->slots, lane->count,
               (struct slot){walk->node->logical_cpus[core->first_cpu + thread], core, false});
}

static void fill_lane(struct lane *lane, const struct walk *walk, const struct package *package,
                      hwloc_const_bitmap_t held)
{
    hwloc_bitmap_t cores = set_new();
    hwloc_bitmap_set_range(cores, package->first_core,
                           package->first_core + package->core_count - 1);
    hwloc_bitmap_and(cores, cores, held);
    int threads = 0;
    FOR_EACH_ID (core, cores)
        threads = MAX(threads, walk->node->cores[core].cpu_count);

    if (walk->step->distribution.cores == SPREAD_FCYCLIC && walk->unit != BIND_CORES) {
        for (int thread = 0; thread < threads; thread++)
            FOR_EACH_ID (core, cores)
                add_slot(lane, walk, core, thread);
    } else {
        FOR_EACH_ID (core, cores)
            for (int thread = 0; thread < threads; thread++)
                add_slot(lane, walk, core, thread);
    }
    hwloc_bitmap_free(cores);
}

static bool lane_open(const struct walk *walk, struct lane *lane)
{
    while (lane->next < lane->count && lane->slots[lane->next].taken)
        lane->next++;
    int limit = walk->sockets == SPREAD_BLOCK ? walk->step->ranks_per_socket : 0;
    return lane->next < lane->count && (!limit || lane->ranks < limit);
}

static void next_lane(struct walk *walk)
{
    walk->current = (walk->current + 1) % walk->node->socket_count;
}

/* A walk that goes round the cores comes back for the threads that it skipped. Any other has run
 * out of CPUs, and ranks share from here on. */
static void start_over(struct walk *walk)
{
    bool comes_back = walk->step->distribution.cores == SPREAD_CYCLIC && walk->untaken > 0;
    walk->untaken = 0;
    for (struct lane *lane = walk->lanes; lane != walk->lanes + walk->node->socket_count; lane++) {
        lane->next = lane->ranks = 0;
        for (int i = 0; i < lane->count; i++) {
            lane->slots[i].taken &= comes_back;
            walk->untaken += !lane->slots[i].taken;
        }
    }
    if (walk->sockets == SPREAD_BLOCK)
        walk->current = 0;
}

static struct slot take_slot(struct walk *walk)
{
    for (int tried = 1; !lane_open(walk, &walk->lanes[walk->current]); tried++) {
        next_lane(walk);
        if (tried == walk->node->socket_count)
            start_over(walk);
    }
    struct lane *lane = &walk->lanes[walk->current];
    lane->slots[lane->next].taken = true;
    walk->untaken--;
    return lane->slots[lane->next++];
}

static void skip_started_cores(struct walk *walk)
{
    for (struct lane *lane = walk->lanes; lane != walk->lanes + walk->node->socket_count; lane++)
        while (lane->next > 0 && lane->next < lane->count &&
               lane->slots[lane->next].core == lane->slots[lane->next - 1].core)
            lane->next++;
}

static void add_unit(const struct walk *walk, struct slot slot, hwloc_cpuset_t cpus)
{
    if (walk->unit == BIND_CORES)
        hwloc_bitmap_or(cpus, cpus, slot.core->cpus);
    else if (walk->unit == BIND_SOCKETS)
        hwloc_bitmap_or(cpus, cpus, walk->node->sockets[slot.core->socket].cpus);
    else if (walk->unit == BIND_DOMAINS)
        hwloc_bitmap_or(cpus, cpus, walk->node->domains[slot.core->domain].cpus);
    else
        hwloc_bitmap_set(cpus, slot.cpu);
}

static void seat_rank(struct walk *walk, int width, hwloc_cpuset_t cpus)
{
    const struct step *step = walk->step;
    bool even_fcyclic = false;
    for (int taken = 0; taken < width; taken++) {
        struct slot slot = take_slot(walk);
        add_unit(walk, slot, cpus);
        if (walk->sockets == SPREAD_FCYCLIC) {
            even_fcyclic = width % step_core_cpus(step, slot.core) == 0;
            next_lane(walk);
        }
    }
    walk->lanes[walk->current].ranks++;

    /* Slurm skips as many threads as the rank leaves of a core, which under fcyclic may be none. */
    bool cores_apart = walk->unit == BIND_CORES || step->ranks_per_core == 1 ||
                       step->distribution.cores == SPREAD_CYCLIC;
    if (cores_apart && !even_fcyclic)
        skip_started_cores(walk);
    if (walk->sockets == SPREAD_CYCLIC)
        next_lane(walk);
}

static hwloc_cpuset_t cpus_of(const struct node *node, hwloc_const_bitmap_t cores)
{
    hwloc_cpuset_t cpus = set_new();
    FOR_EACH_ID (core, cores)
        hwloc_bitmap_or(cpus, cpus, node->cores[core].cpus);
    return cpus;
}

/* 0 when the CPUs hold part of a socket. */
static int whole_sockets(const struct node *node, hwloc_const_cpuset_t cpus)
{
    int count = 0;
    for (int i = 0; i < node->socket_count; i++) {
        if (hwloc_bitmap_isincluded(node->sockets[i].cpus, cpus))
            count++;
        else if (hwloc_bitmap_intersects(node->sockets[i].cpus, cpus))
            return 0;
    }
    return count;
}

/* With no --cpu-bind, Slurm binds to the unit whose count the ranks' CPUs match. */
static enum cpu_bind automatic_unit(const struct step *step, const struct node *node, int ranks,
                                    int core_count, hwloc_const_cpuset_t held)
{
    long long wanted = (long long)ranks * step_width(step);
    if (step->defaults == DEFAULTS_RUN) {
        bool core_each =
            step->cpus_per_rank ? ranks == core_count && wanted == ranks : ranks <= core_count;
        return core_each && step->distribution.cores != SPREAD_BLOCK ? BIND_CORES : BIND_THREADS;
    }

    /* Slurm may have such ranks share the step's CPUs, though -c asks for CPUs of their own. */
    if (step->cpus_per_rank && ranks > 1 && !step->overcommit)
        return ranks == core_count && wanted == ranks ? BIND_CORES : BIND_THREADS;
    if (wanted == whole_sockets(node, held))
        return BIND_SOCKETS;
    if (wanted == core_count)
        return BIND_CORES;
    return wanted == hwloc_bitmap_weight(held) ? BIND_THREADS : BIND_NONE;
}

static void walk_cpus(struct walk *walk, hwloc_const_bitmap_t cores, int ranks,
                      struct set_pool *pool, hwloc_const_cpuset_t *cpus)
{
    const struct step *step = walk->step;
    const struct node *node = walk->node;
    walk->sockets = step_socket_spread(step, node);
    if (step->distribution.hosts == HOSTS_PLANE)
        walk->sockets = SPREAD_BLOCK;
    walk->lanes = NEW(struct lane, node->socket_count);
    for (int i = 0; i < node->socket_count; i++)
        fill_lane(&walk->lanes[i], walk, &node->sockets[i], cores);
    start_over(walk);

    /* srun narrows overcommitted ranks for as long as that keeps them apart. */
    int width = step_width(step), fair_width = node->cpu_count / ranks;
    if (step->defaults == DEFAULTS_SRUN && step->overcommit && fair_width > 0 && fair_width < width)
        width = fair_width;
    hwloc_cpuset_t seat = set_new();
    for (int rank = 0; rank < ranks; rank++) {
        hwloc_bitmap_zero(seat);
        seat_rank(walk, width, seat);
        cpus[rank] = set_pool_share(pool, seat);
    }

    hwloc_bitmap_free(seat);
    for (int i = 0; i < node->socket_count; i++)
        free(walk->lanes[i].slots);
    free(walk->lanes);
}

/* Slurm's: CPUs taken in the order of -m, and widened to the unit of --cpu-bind. */
static void layout_distributed(const struct step *step, const struct node *node, int ranks,
                               struct set_pool *pool, hwloc_const_cpuset_t *cpus)
{
    hwloc_bitmap_t cores = step_cores(step, node, ranks);
    hwloc_cpuset_t held = cpus_of(node, cores);
    struct walk walk = {.step = step, .node = node, .unit = step->bind};
    if (walk.unit == BIND_UNSTATED)
        walk.unit = automatic_unit(step, node, ranks, hwloc_bitmap_weight(cores), held);

    if (walk.unit != BIND_NONE)
        walk_cpus(&walk, cores, ranks, pool, cpus);
    for (int rank = 0; walk.unit == BIND_NONE && rank < ranks; rank++)
        cpus[rank] = set_pool_share(pool, held);
    hwloc_bitmap_free(cores);
    hwloc_bitmap_free(held);
}

void layout_by_rule(const struct step *step, const struct node *node, int ranks,
                    struct set_pool *pool, hwloc_const_cpuset_t *cpus)
{
    bool shaped = step->bind || step->cpus_per_rank || step->exact || step->distribution.sockets ||
                  step->distribution.cores;
    if (step->defaults == DEFAULTS_RUN && !shaped)
        layout_even_shares(node, ranks, pool, cpus);
    else
        layout_distributed(step, node, ranks, pool, cpus);
}
