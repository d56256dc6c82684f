#include "placement/mappers/slurm/capacity.h"

#include <sys/param.h>

#include "placement/mappers/slurm/gpu_counts.h"

int step_core_cpus(const struct step *step, const struct core *core)
{
    int limit = step->threads_per_core;
    return limit && limit < core->cpu_count ? limit : core->cpu_count;
}

static int step_node_cpus(const struct step *step, const struct node *node)
{
    if (!step->threads_per_core)
        return node->cpu_count;
    int cpus = 0;
    for (int i = 0; i < node->core_count; i++)
        cpus += step_core_cpus(step, &node->cores[i]);
    return cpus;
}

static int width_capacity(const struct step *step, const struct node *node)
{
    int width = step_width(step);
    if (step->bind != BIND_CORES || width == 1)
        return step_node_cpus(step, node) / width;

    /* Ranks that are bound to whole cores leave the rest of their last core unused. */
    int ranks = 0;
    for (int i = 0, gathered = 0; i < node->core_count; i++) {
        int cpus = step_core_cpus(step, &node->cores[i]);
        if (gathered + cpus >= width)
            ranks += gathered == 0 ? cpus / width : 1;
        gathered = gathered + cpus < width ? gathered + cpus : 0;
    }
    return ranks;
}

/* To srun, the counts for a socket and a core only steer the binding. To `run` they are limits. */
static int cpu_capacity(const struct step *step, const struct node *node)
{
    int ranks = width_capacity(step, node);
    if (step->defaults == DEFAULTS_RUN && step->ranks_per_socket)
        ranks = (int)MIN(ranks, (long long)step->ranks_per_socket * node->socket_count);
    if (step->defaults == DEFAULTS_RUN && step->ranks_per_core)
        ranks = (int)MIN(ranks, (long long)step->ranks_per_core * node->core_count);
    return ranks;
}

int step_capacity(const struct step *step, const struct node *node)
{
    /* Under -O, srun deals ranks to hosts as if each took one CPU. */
    bool narrow = step->defaults == DEFAULTS_SRUN && step->overcommit;
    int ranks = narrow ? step_node_cpus(step, node) : cpu_capacity(step, node);
    bool capped = step->defaults == DEFAULTS_RUN && step->ranks_per_host;
    if (capped && (step->ranks_per_host < ranks || step->overcommit))
        ranks = step->ranks_per_host;
    return MIN(ranks, step_gpu_capacity(step, node));
}

int step_host_capacity(const struct step *step, const struct cluster *cluster, int host)
{
    int width = step->defaults == DEFAULTS_SRUN && step->overcommit ? 1 : step_width(step);
    /* As it lifts the limit of CPUs, a count for each host beside -O lifts that of slots. */
    bool lifted = step->defaults == DEFAULTS_RUN && step->ranks_per_host && step->overcommit;
    return MIN(step_capacity(step, cluster_node(cluster, host)),
               cluster_rank_limit(cluster, host, width, lifted));
}

/* One a slot, unless the request or the site leaves CPUs for fewer. Slots that the hardware itself
 * lacks are a mistake to be told of. */
static int slot_ranks(const struct step *step, const struct node *node, int slots)
{
    bool narrowed =
        step->cpus_per_rank || step->threads_per_core || !hwloc_bitmap_iszero(node->reserved);
    return narrowed ? MIN(slots, cpu_capacity(step, node)) : slots;
}

int step_default_ranks(const struct step *step, const struct cluster *cluster, int host)
{
    const struct node *node = cluster_node(cluster, host);
    int limit = cluster_rank_limit(cluster, host, step_width(step), step->overcommit);
    if (step->ranks_per_host)
        return step->ranks_per_host;
    if (step->gpus->ranks_per_gpu)
        return MAX(MIN(step_gpu_capacity(step, node), limit), 1);
    if (step->defaults == DEFAULTS_SRUN) {
        long long shape =
            (long long)step->min_sockets * step->min_cores_per_socket * step->threads_per_core;
        return shape > 0 && shape <= node->cpu_count ? (int)shape : 1;
    }
    if (step->ranks_per_socket || step->ranks_per_core) {
        long long ranks = step->ranks_per_socket
                              ? (long long)step->ranks_per_socket * node->socket_count
                              : (long long)step->ranks_per_core * node->core_count;
        return (int)MAX(MIN(ranks, limit), 1);
    }
    int slots = cluster_slots(cluster, host);
    int ranks = node->performance_core_count ? node->performance_core_count : node->core_count;
    if (slots)
        ranks = slot_ranks(step, node, step->cpus_per_rank ? MIN(slots, limit) : slots);
    else if (step->cpus_per_rank)
        ranks = cpu_capacity(step, node);
    int threads = step->threads ? step->threads : step_width(step);
    ranks = MIN(ranks, cluster_quota_ranks(cluster, host, threads));
    return MAX(MIN(ranks, step_gpu_capacity(step, node)), 1);
}

static int check_node(const struct step *step, const struct node *node, int ranks,
                      struct error *error)
{
    int threads = 0, cpus = step_node_cpus(step, node);
    for (int i = 0; i < node->core_count; i++)
        threads = MAX(threads, node->cores[i].cpu_count);
    if (step->threads_per_core > threads)
        return error_shortage(error, "%d threads a core were asked for, but its cores have %d",
                              step->threads_per_core, threads);
    if (step_width(step) > cpus)
        return error_shortage(error, "%d CPUs a rank were asked for, but it has %d",
                              step_width(step), cpus);
    if (step->min_cpus > node->cpu_count)
        return error_set(error, "--mincpus asks for %d CPUs, but it has %d", step->min_cpus,
                         node->cpu_count);

    long long used_cpus = (long long)ranks * step_width(step);
    if (node->usable_mib > 0 && step->mib_per_host > node->usable_mib)
        return error_shortage(error, "%lld MiB were asked for, but it has %lld for jobs",
                              step->mib_per_host, node->usable_mib);
    if (node->usable_mib > 0 && step->mib_per_cpu > node->usable_mib / used_cpus)
        return error_shortage(error,
                              "%lld MiB were asked for each of %lld CPUs, but it has %lld for jobs",
                              step->mib_per_cpu, used_cpus, node->usable_mib);
    return 0;
}

static int explain_overflow(const struct step *step, const struct node *node, const char *host,
                            int ranks, struct error *error)
{
    int cpus = step_node_cpus(step, node), width = step_width(step);
    if (ranks <= width_capacity(step, node)) {
        int allowed = cpu_capacity(step, node);
        bool by_core = allowed == (long long)step->ranks_per_core * node->core_count;
        return error_shortage(error,
                              "%d ranks do not fit on %s, where --ntasks-per-%s allows %d in all",
                              ranks, host, by_core ? "core" : "socket", allowed);
    }
    error_shortage(
        error,
        "%d ranks of %d CPU%s do not fit on %s, which has %d CPU%s on %d core%s and %d socket%s%s",
        ranks, width, plural(width), host, cpus, plural(cpus), node->core_count,
        plural(node->core_count), node->socket_count, plural(node->socket_count),
        hwloc_bitmap_iszero(node->reserved) ? "" : " beside the reserved ones");
    return error_add(error, "to let ranks share CPUs, add -O");
}

static int check_ranks_per_host(const struct step *step, const struct host_loads *loads,
                                struct warnings *warnings, struct error *error)
{
    bool exceeded = false;
    for (int i = 0; i < loads->count && step->ranks_per_host; i++)
        exceeded |= loads->sizes[i] > step->ranks_per_host;
    if (exceeded && step->defaults == DEFAULTS_RUN)
        return error_shortage(error, "%d ranks do not fit on %d host%s at %d a host",
                              loads->rank_count, loads->count, plural(loads->count),
                              step->ranks_per_host);
    if (exceeded)
        error_set(warnings_add(warnings),
                  "--ntasks-per-node=%d does not match %d rank%s on %d host%s; "
                  "as in Slurm, it is dropped",
                  step->ranks_per_host, loads->rank_count, plural(loads->rank_count), loads->count,
                  plural(loads->count));
    return 0;
}

static int check_allotment(const struct step *step, const struct cluster *cluster, int host,
                           int ranks, struct error *error)
{
    /* A plane wraps round a Slurm job's CPUs as it does round a node's. */
    int cpus = cluster_allotment(cluster, host).cpus;
    if (step->distribution.hosts == HOSTS_PLANE && cluster_allotment(cluster, host).slots_yield &&
        cpus >= step_node_cpus(step, cluster_node(cluster, host)))
        return 0;
    if (cluster_check_limit(cluster, host, ranks, step_width(step), step->overcommit, error) == 0)
        return 0;
    return step->overcommit ? -1 : error_add(error, "to start more anyway, add -O");
}

int step_check_width(const struct step *step, const struct cluster *cluster, int host, int ranks,
                     struct error *error)
{
    const struct node *node = cluster_node(cluster, host);
    if (check_allotment(step, cluster, host, ranks, error) < 0)
        return -1;
    if (step->overcommit || ranks <= cpu_capacity(step, node))
        return 0;
    return explain_overflow(step, node, cluster_name(cluster, host), ranks, error);
}

int step_check_fit(const struct step *step, const struct host_loads *loads,
                   const struct cluster *cluster, struct warnings *warnings, struct error *error)
{
    if (check_ranks_per_host(step, loads, warnings, error) < 0)
        return -1;

    bool too_small = false;
    for (int i = 0; i < loads->count; i++) {
        const struct node *node = cluster_node(cluster, loads->hosts[i]);
        const char *name = cluster_name(cluster, loads->hosts[i]);
        if (check_allotment(step, cluster, loads->hosts[i], loads->sizes[i], error) < 0)
            return -1;
        if (i > 0 && loads->sizes[i] == loads->sizes[i - 1] &&
            node == cluster_node(cluster, loads->hosts[i - 1]))
            continue;
        if (check_node(step, node, loads->sizes[i], error) < 0)
            return error_prefix(error, "%s", name);
        too_small |= step->min_sockets > node->socket_count ||
                     step->min_cores_per_socket > node->sockets[0].core_count;
        /* A plane wraps round the CPUs, and the audit then tells of it. */
        if (!step->overcommit && loads->sizes[i] > cpu_capacity(step, node) &&
            step->distribution.hosts != HOSTS_PLANE)
            return explain_overflow(step, node, name, loads->sizes[i], error);
    }
    if (too_small)
        error_set(warnings_add(warnings), "a host has fewer sockets, or fewer cores in a socket, "
                                          "than were asked for; as in Slurm, it is used anyway");
    return 0;
}
