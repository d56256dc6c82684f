#include "placement/slurm/step.h"

#include <stdlib.h>

#include "placement/draft.h"
#include "placement/slurm/capacity.h"
#include "placement/slurm/layout.h"

static void apply_hint(struct step *step, struct warnings *warnings)
{
    if (step->bind || step->threads_per_core || step->ranks_per_core || step->shape_bind) {
        error_set(warnings_add(warnings),
                  "--hint cannot stand beside --cpu-bind, --threads-per-core, "
                  "--ntasks-per-core or -B; as in Slurm, it is dropped");
        return;
    }
    step->threads_per_core = step->hint == HINT_MULTITHREAD ? 0 : 1;
    step->bind = step->hint == HINT_WHOLE_CORES ? BIND_CORES : BIND_THREADS;
}

static enum cpu_bind implied_bind(const struct step *step)
{
    if (step->shape_bind)
        return step->shape_bind;
    if (step->threads_per_core)
        return BIND_THREADS;
    if (step->ranks_per_core)
        return BIND_CORES;
    return step->ranks_per_socket ? BIND_SOCKETS : BIND_UNSTATED;
}

/* Spells out what some options imply for others. The copy borrows the original's lists. */
static struct step settle(const struct step *asked, struct warnings *warnings)
{
    struct step step = *asked;
    if (step.hint)
        apply_hint(&step, warnings);
    if (step.defaults == DEFAULTS_SRUN) {
        step.exact |= step.cpus_per_rank && !step.whole && !step.overcommit;
        if (step.distribution.cores)
            error_set(warnings_add(warnings),
                      "as in Slurm 22.05, the third level of -m moves no rank "
                      "under srun; \"rankseat run\" carries it out");
        step.distribution.cores = SPREAD_UNSTATED;
    }
    if (!step.bind)
        step.bind = implied_bind(&step);
    return step;
}

static int lay_out(const struct step *step, const struct node *node, int ranks,
                   hwloc_cpuset_t *cpus, struct error *error)
{
    if (step->bind >= BIND_RANK)
        return layout_listed(step, node, ranks, cpus, error);
    bool shaped = step->bind || step->cpus_per_rank || step->exact || step->distribution.sockets ||
                  step->distribution.cores;
    if (step->defaults == DEFAULTS_RUN && !shaped)
        layout_even_shares(node, ranks, cpus);
    else
        layout_distributed(step, node, ranks, cpus);
    return 0;
}

static int seat_host(struct plan *plan, const struct step *step, int host, const int *ranks,
                     int count, struct error *error)
{
    const struct node *node = cluster_node(plan->cluster, host);
    hwloc_cpuset_t *cpus = NEW(hwloc_cpuset_t, count);
    for (int i = 0; i < count; i++)
        cpus[i] = set_new();

    int status = lay_out(step, node, count, cpus, error);
    for (int i = 0; i < count; i++) {
        plan->seats[ranks[i]].binding = draft_share(plan, node, (struct binding){.cpus = cpus[i]});
        hwloc_bitmap_free(cpus[i]);
    }
    free(cpus);
    return status < 0 ? error_prefix(error, "%s", cluster_name(plan->cluster, host)) : 0;
}

static int seat_hosts(struct plan *plan, const struct step *step, const struct host_loads *loads,
                      struct error *error)
{
    const int *ranks = loads->ranks;
    for (int i = 0; i < loads->count; ranks += loads->sizes[i++]) {
        int host = loads->hosts[i], count = loads->sizes[i];
        bool like_previous =
            i > 0 && count == loads->sizes[i - 1] &&
            cluster_node(plan->cluster, host) == cluster_node(plan->cluster, loads->hosts[i - 1]);
        if (!like_previous && seat_host(plan, step, host, ranks, count, error) < 0)
            return -1;
        for (int local = 0; local < count; local++) {
            struct seat *seat = &plan->seats[ranks[local]];
            if (like_previous)
                seat->binding = plan->seats[ranks[local - count]].binding;
            seat->host = host;
            seat->resource_set = ranks[local];
        }
    }
    return 0;
}

int step_map(struct plan *plan, const struct request *request, struct warnings *warnings,
             struct error *error)
{
    struct step step = settle(&request->step, warnings);
    struct host_loads loads;
    bool mapped = host_loads_find(&loads, request, &step, plan->cluster, warnings, error) == 0 &&
                  step_check_fit(&step, &loads, plan->cluster, warnings, error) == 0 &&
                  draft_set_size(plan, loads.rank_count, error) == 0 &&
                  seat_hosts(plan, &step, &loads, error) == 0;
    host_loads_clear(&loads);
    return mapped ? 0 : -1;
}
