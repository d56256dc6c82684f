#include "launcher/tune/shapes.h"

#include <stdlib.h>
#include <sys/param.h>

enum { MOST_RANKS_PER_GPU = 8 };

static void add(struct shapes *shapes, int ranks, enum filling filling, int gpus)
{
    APPEND(shapes->list, shapes->count, (struct shape){ranks, filling, gpus});
}

static void add_full(struct shapes *shapes, int ranks, int gpus)
{
    add(shapes, ranks, EVERY_CORE, gpus);
    add(shapes, ranks, EVERY_THREAD, gpus);
}

/* What is left when the node is cut at each border of a package, a NUMA node and perhaps a cache.
 */
struct pieces {
    int count, least_cores;
};

static struct pieces cut_at_borders(const struct node *node, bool of_caches)
{
    int *sizes = NEW(int, node->core_count); /* at each piece's first core */
    for (const struct core *core = node->cores; core != node->cores + node->core_count; core++) {
        const struct core *first = node->cores;
        while (first->package != core->package || first->domain != core->domain ||
               (of_caches && first->l3 != core->l3))
            first++;
        sizes[first - node->cores] += core->performance;
    }
    struct pieces pieces = {0, node->performance_core_count};
    for (int i = 0; i < node->core_count; i++) {
        if (sizes[i] > 0)
            pieces = (struct pieces){pieces.count + 1, MIN(pieces.least_cores, sizes[i])};
    }
    free(sizes);
    return pieces;
}

/* Multiplies the ranks by each divisor of `parts` but 1 and itself. Returns whether there is one.
 */
static bool add_divisions(struct shapes *shapes, int ranks, int parts)
{
    int before = shapes->count;
    for (int cuts = 2; cuts < parts; cuts++)
        if (parts % cuts == 0)
            add_full(shapes, ranks * cuts, 0);
    return shapes->count > before;
}

void shapes_add_for_cpus(struct shapes *shapes, const struct node *node, int hosts)
{
    struct pieces domains = cut_at_borders(node, false), caches = cut_at_borders(node, true);
    /* Caches of a core or two, as POWER9 has, are too small to bound a rank. */
    struct pieces finest = caches.least_cores > 1 ? caches : domains;
    int levels[] = {node->package_count, domains.count, finest.count}, ranks = 1;
    add_full(shapes, hosts, 0);
    for (int i = 0; i < LENGTH(levels); i++) {
        if (levels[i] <= ranks)
            continue;
        if (levels[i] % ranks == 0)
            add_divisions(shapes, hosts * ranks, levels[i] / ranks);
        ranks = levels[i];
        add_full(shapes, hosts * ranks, 0);
    }
    /* A prime number of cores divides once one of them is left idle. */
    if (!add_divisions(shapes, hosts * ranks, finest.least_cores))
        add_divisions(shapes, hosts * ranks, finest.least_cores - 1);
    add_full(shapes, hosts * node->performance_core_count, 0);
    add(shapes, hosts * node->core_count, EVERY_CORE, 0);
    add(shapes, hosts * node->cpu_count, EVERY_THREAD, 0);

    /* Half of the cores may be quicker than all, where memory bandwidth is short. */
    add(shapes, hosts * domains.count, HALF_THE_CORES, 0);
    if (domains.least_cores > 1)
        add(shapes, hosts * domains.count * (domains.least_cores / 2), HALF_THE_CORES, 0);
}

void shapes_add_for_gpus(struct shapes *shapes, const struct node *node, int hosts, int gpus)
{
    int cores = node->performance_core_count / gpus;
    for (int sharers = 1; sharers <= MIN(MAX(cores, 1), MOST_RANKS_PER_GPU); sharers++)
        if (sharers <= 2 || cores % sharers == 0)
            add_full(shapes, hosts * gpus * sharers, gpus);
}

void shapes_add_for_count(struct shapes *shapes, int ranks, int gpus)
{
    add_full(shapes, ranks, gpus);
    add(shapes, ranks, HALF_THE_CORES, gpus);
}
