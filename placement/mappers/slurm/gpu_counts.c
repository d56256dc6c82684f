#include "placement/mappers/slurm/gpu_counts.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/bounds.h"
#include "base/sets.h"
#include "placement/lsf/selection.h"
#include "placement/mappers/gpu/hold.h"
#include "placement/mappers/slurm/capacity.h"

const struct gpu_term *step_term_of(const struct step *step, int rank)
{
    const struct gpu_term *term = step->terms;
    for (; term != step->terms + step->term_count - 1 && rank >= term->ranks; term++)
        rank -= term->ranks;
    return term;
}

int step_gpu_capacity(const struct step *step, const struct node *node)
{
    const struct gpu_need *need = &step->terms[0].need;
    if (step->term_count > 1 || (!need->per_rank && !step->gpus->ranks_per_gpu))
        return MAX_RANKS;
    int gpus = need->per_host ? need->per_host : gpus_count_eligible(need, node);
    long long ranks =
        need->per_rank ? gpus / need->per_rank : (long long)gpus * step->gpus->ranks_per_gpu;
    return (int)MIN(ranks, MAX_RANKS);
}

/* Of a count for the whole job, each host must give at least one. */
static long long least_wanted(const struct step *step, const struct gpu_need *need,
                              const struct node *node, int ranks)
{
    return gpus_wanted(step->gpus, need, node, ranks, 0, need->per_job ? need->per_job : 1);
}

/* The GPUs that some ranks would take, or NULL. */
static hwloc_bitmap_t try_hold(const struct step *step, const struct gpu_need *need,
                               const struct node *node, int ranks, hwloc_const_bitmap_t taken)
{
    long long wanted = least_wanted(step, need, node, ranks);
    if (wanted > node->machine->gpus.count)
        return NULL;
    return gpus_hold(need, (int)wanted, &(struct gpu_takers){node, ranks, NULL}, taken);
}

bool step_host_suits(const struct step *step, const struct gpu_term *term,
                     const struct cluster *cluster, int host, struct error *error)
{
    const struct node *node = cluster_node(cluster, host);
    const char *name = cluster_name(cluster, host);
    if (term->selection && !lsf_selects(term->selection, node, name)) {
        error_set(error, "%s does not meet select[%s]", name, term->selection);
        gpus_add_inventory(&node->machine->gpus, name, error);
        return false;
    }
    if (node->usable_mib > 0 && term->host_mib > node->usable_mib) {
        error_set(error, "rusage asks for %lld MiB, but %s has %lld for jobs", term->host_mib, name,
                  node->usable_mib);
        return false;
    }
    if (!step->gpus->stated)
        return true;

    hwloc_bitmap_t held = try_hold(step, &term->need, node, 1, NULL);
    hwloc_bitmap_free(held);
    if (!held)
        gpus_explain_shortage(&term->need, least_wanted(step, &term->need, node, 1), node, name,
                              error);
    return held != NULL;
}

struct filling {
    int *ranks, count;
    hwloc_bitmap_t gpus;
};

/* Returns how many of a term's remaining ranks the host takes. */
static int fill_host(const struct step *step, const struct gpu_term *term,
                     const struct cluster *cluster, int host, struct filling *filling, int left)
{
    const struct node *node = cluster_node(cluster, host);
    int ranks = step->overcommit ? cluster_rank_limit(cluster, host, 1, true)
                                 : step_host_capacity(step, cluster, host);
    ranks = MIN(ranks - filling->count, left);
    if (term->ranks_per_host && term->ranks_per_host < ranks)
        ranks = term->ranks_per_host;
    if (term->need.per_rank && ranks > node->machine->gpus.count)
        ranks = node->machine->gpus.count;

    for (; ranks > 0 && (!term->one_host || ranks == left); ranks--) {
        hwloc_bitmap_t held = try_hold(step, &term->need, node, ranks, filling->gpus);
        if (held)
            hwloc_bitmap_or(filling->gpus, filling->gpus, held);
        hwloc_bitmap_free(held);
        if (held || !term->need.per_rank)
            return held ? ranks : 0;
    }
    return 0;
}

static int place_terms(const struct step *step, const struct cluster *cluster, const int *hosts,
                       int host_count, struct filling *fillings, struct error *error)
{
    int rank = 0;
    for (int number = 0; number < step->term_count; number++) {
        const struct gpu_term *term = &step->terms[number];
        int end = number + 1 < step->term_count ? rank + term->ranks : step->ranks;
        for (int i = 0; i < host_count && rank < end; i++) {
            if (!step_host_suits(step, term, cluster, hosts[i], error))
                continue;
            fillings[i].gpus = fillings[i].gpus ? fillings[i].gpus : set_new();
            for (int ranks = fill_host(step, term, cluster, hosts[i], &fillings[i], end - rank);
                 ranks > 0; ranks--)
                APPEND(fillings[i].ranks, fillings[i].count, rank++);
        }
        if (rank < end) {
            error_set(error, "no host has room for rank %d, of term %d of the compound request",
                      rank, number + 1);
            return gpus_add_inventory(&cluster_node(cluster, hosts[0])->machine->gpus,
                                      cluster_name(cluster, hosts[0]), error);
        }
    }
    return 0;
}

int host_loads_by_terms(struct host_loads *loads, const struct step *step,
                        const struct cluster *cluster, const int *hosts, int host_count,
                        struct error *error)
{
    struct filling *fillings = NEW(struct filling, host_count);
    int status = place_terms(step, cluster, hosts, host_count, fillings, error);
    loads->hosts = NEW(int, host_count);
    loads->sizes = NEW(int, host_count);
    for (int i = 0; i < host_count; i++) {
        for (int local = 0; local < fillings[i].count; local++)
            APPEND(loads->ranks, loads->rank_count, fillings[i].ranks[local]);
        loads->hosts[loads->count] = hosts[i];
        loads->sizes[loads->count] = fillings[i].count;
        loads->count += fillings[i].count > 0;
        free(fillings[i].ranks);
        hwloc_bitmap_free(fillings[i].gpus);
    }
    free(fillings);
    return status;
}
