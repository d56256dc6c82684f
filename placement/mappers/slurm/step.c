/* The mapper for Slurm's job steps. */
#include <string.h>
#include <sys/param.h>

#include "base/bounds.h"
#include "placement/mappers/gpu/hold.h"
#include "placement/mappers/mappers.h"
#include "placement/mappers/slurm/capacity.h"
#include "placement/mappers/slurm/gpu_counts.h"
#include "placement/mappers/slurm/host_seats.h"
#include "placement/model/draft.h"

static void apply_hint(struct step *step, struct warnings *warnings)
{
    if (step->bind || step->threads_per_core || step->ranks_per_core || step->shape_bind) {
        error_set(warnings_add(warnings),
                  "--hint cannot be combined with --cpu-bind, --threads-per-core, "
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
        return step->ranks_per_core > 1 && step->defaults == DEFAULTS_SRUN ? BIND_THREADS
                                                                           : BIND_CORES;
    return step->ranks_per_socket ? BIND_SOCKETS : BIND_UNSTATED;
}

/* Under --cpus-per-gpu, the ranks share out their GPUs' CPUs, and each gets at least one. */
static int width_for_gpus(const struct step *step, long long gpus, int ranks)
{
    return (int)MAX(MIN(gpus * step->cpus_per_gpu / ranks, MAX_CPUS + 1), 1);
}

/* Spells out what some options imply for others. The copy borrows the original's lists. */
static struct step settle(const struct request *request, struct warnings *warnings)
{
    struct step step = request->step;
    step.hosts = request->hosts;
    step.overcommit = request->oversubscribe;
    step.threads = request->threads;
    step.gpus = &request->gpus;
    step.follows_gpus = step.defaults == DEFAULTS_RUN && !step.bind && !step.distribution.sockets &&
                        !step.distribution.cores && !step.ranks_per_socket && !step.shape_bind;
    if (step.hint)
        apply_hint(&step, warnings);
    if (step.defaults == DEFAULTS_SRUN) {
        step.exact |= step.cpus_per_rank && !step.whole && !step.overcommit;
        if (step.cpus_per_gpu && step.gpus->need.per_rank)
            step.cpus_per_rank = width_for_gpus(&step, step.gpus->need.per_rank, 1);
        else if (step.cpus_per_gpu && step.gpus->ranks_per_gpu)
            step.cpus_per_rank = width_for_gpus(&step, 1, step.gpus->ranks_per_gpu);
        if (step.distribution.cores)
            error_set(warnings_add(warnings), "as in Slurm, the third level of -m moves no rank "
                                              "under srun; \"rankseat run\" carries it out");
        step.distribution.cores = SPREAD_UNSTATED;
    }
    if (!step.bind)
        step.bind = implied_bind(&step);
    if (!step.threads_per_core && step.hint != HINT_MULTITHREAD)
        step.threads_per_core = step.job_threads_per_core;
    return step;
}

/* Hosts that look alike and have equal loads are laid out once. */
static bool like_previous(const struct plan *plan, const struct step *step,
                          const struct host_loads *loads, int index)
{
    return index > 0 && step->term_count == 1 && !step->terms[0].need.per_job &&
           loads->sizes[index] == loads->sizes[index - 1] &&
           cluster_node(plan->cluster, loads->hosts[index]) ==
               cluster_node(plan->cluster, loads->hosts[index - 1]);
}

/* Seats one host's ranks, after settling the counts that srun's step leaves to each host. Of a
 * count of GPUs for the job, a host takes all that it can, but leaves one for each later host. */
static int seat_host(struct plan *plan, struct step step, const struct host_loads *loads, int index,
                     const int *ranks, int *gpus_left, struct error *error)
{
    const struct node *node = cluster_node(plan->cluster, loads->hosts[index]);
    int count = loads->sizes[index], later_hosts = loads->count - 1 - index;
    struct gpu_term term = step.terms[0];
    if (step.defaults == DEFAULTS_SRUN && term.need.per_job && !term.need.per_host &&
        !term.need.per_rank && !step.gpus->ranks_per_gpu) {
        term.need.per_host = *gpus_left - later_hosts;
        if (later_hosts > 0)
            term.need.per_host = MIN(term.need.per_host, gpus_count_eligible(&term.need, node));
        *gpus_left -= term.need.per_host;
        step.terms = &term;
    }
    if (step.cpus_per_gpu && !step.cpus_per_rank) {
        long long gpus = gpus_wanted(step.gpus, &term.need, node, count, index, loads->count);
        step.cpus_per_rank = width_for_gpus(&step, gpus, count);
        if (step_check_width(&step, plan->cluster, loads->hosts[index], count, error) < 0)
            return error_prefix(error, "--cpus-per-gpu=%d", step.cpus_per_gpu);
    }
    return step_seat_host(plan, &step, loads, index, ranks, error);
}

static int seat_hosts(struct plan *plan, const struct step *step, const struct host_loads *loads,
                      struct error *error)
{
    const int *ranks = loads->ranks;
    int gpus_left = step->terms[0].need.per_job;
    for (int i = 0; i < loads->count; ranks += loads->sizes[i++]) {
        bool copy = like_previous(plan, step, loads, i);
        if (!copy && seat_host(plan, *step, loads, i, ranks, &gpus_left, error) < 0)
            return -1;
        if (copy && plan->gpus_held)
            plan->gpus_held[loads->hosts[i]] = plan->gpus_held[loads->hosts[i - 1]];
        for (int local = 0; local < loads->sizes[i]; local++) {
            struct seat *seat = &plan->seats[ranks[local]];
            if (copy)
                seat->binding = plan->seats[ranks[local - loads->sizes[i]]].binding;
            seat->host = loads->hosts[i];
            seat->resource_set = ranks[local];
        }
    }
    return 0;
}

/* The multipliers of a compound request count ranks, and the last may be left to -n. */
static int count_term_ranks(struct step *step, struct error *error)
{
    long long counted = 0;
    for (int i = 0; i < step->term_count; i++)
        counted += step->terms[i].ranks;
    bool open = step->terms[step->term_count - 1].ranks == 0;
    if (counted == 0)
        return 0;
    if (counted + open > MAX_RANKS)
        return error_set(error, "the request's ranks are past the limit of %d", MAX_RANKS);
    if (step->ranks && (open ? counted >= step->ranks : counted != step->ranks))
        return error_set(
            error, "the request's multipliers add up to %lld%s, but the job has %d rank%s", counted,
            open ? " before its last term" : "", step->ranks, plural(step->ranks));
    step->ranks = step->ranks ? step->ranks : (int)counted + open;
    return 0;
}

/* LSF's affinity[] stands for -c and a binding. */
static int adopt_width(struct step *step, const struct step *asked, struct error *error)
{
    const struct gpu_term *term = &step->terms[0];
    for (int i = 1; i < step->term_count; i++)
        if (step->terms[i].cores != term->cores || step->terms[i].threads != term->threads)
            return error_set(error,
                             "the terms of a compound request must have the same affinity[]");
    if (!term->cores && !term->threads)
        return 0;
    if (asked->cpus_per_rank || asked->cpus_per_gpu || asked->bind || asked->hint ||
        asked->threads_per_core)
        return error_set(error, "affinity[] gives each rank its CPUs; leave it out, or -c, "
                                "--cpu-bind, --hint and --threads-per-core");
    step->cpus_per_rank = term->cores + term->threads;
    step->threads_per_core = term->cores ? 1 : step->threads_per_core;
    step->bind = term->cores ? BIND_CORES : BIND_THREADS;
    return 0;
}

static int adopt_terms(struct step *step, struct error *error)
{
    const struct gpu_term *term = &step->terms[0];
    if (step->term_count == 1 && term->ranks_per_host)
        step->ranks_per_host = term->ranks_per_host;
    if (step->term_count == 1 && term->one_host)
        step->hosts.min = step->hosts.max = 1;

    for (int i = 0; i < step->term_count && step->term_count > 1; i++)
        if (step->terms[i].need.per_job)
            return error_set(
                error, "a term of a compound request counts GPUs by /host or /task, not by /job");
    if (term->need.per_rank && step->gpus->ranks_per_gpu)
        return error_set(error,
                         "--gpus-per-task and --ntasks-per-gpu exclude each other; keep one");
    if (term->need.per_job && term->need.per_host && step->defaults == DEFAULTS_RUN)
        return error_set(error, "GPUs are counted both for the job and for each host; keep one");

    /* A count of GPUs for the job may stand for a count of ranks. */
    int gpus = term->need.per_job;
    long long ranks = term->need.per_rank ? gpus / term->need.per_rank
                                          : (long long)gpus * step->gpus->ranks_per_gpu;
    if (gpus && (term->need.per_rank || step->gpus->ranks_per_gpu)) {
        if (ranks == 0 || ranks > MAX_RANKS || step->ranks > ranks)
            return error_set(
                error, "--gpus=%d makes %lld rank%s, which does not fit the job; leave it out",
                gpus, ranks, plural(ranks));
        step->ranks = step->ranks ? step->ranks : (int)ranks;
    }
    return count_term_ranks(step, error);
}

static int map_terms(struct plan *plan, const struct request *request, struct step step,
                     struct warnings *warnings, struct error *error)
{
    struct host_loads loads = {0};
    bool mapped = adopt_width(&step, &request->step, error) == 0 &&
                  adopt_terms(&step, error) == 0 &&
                  host_loads_find(&loads, request, &step, plan->cluster, warnings, error) == 0 &&
                  step_check_fit(&step, &loads, plan->cluster, warnings, error) == 0 &&
                  draft_set_size(plan, loads.rank_count, error) == 0 &&
                  seat_hosts(plan, &step, &loads, error) == 0;
    plan->asked_mib =
        step.mib_per_host ? step.mib_per_host : step.mib_per_cpu * step_width(&step) * plan->size;
    host_loads_clear(&loads);
    return mapped ? 0 : -1;
}

static int map_choices(struct plan *plan, const struct request *request, struct warnings *warnings,
                       struct error *error)
{
    const struct gpu_request *gpus = &request->gpus;
    struct step step = settle(request, warnings);
    step.terms = &(struct gpu_term){.need = gpus->need};
    step.term_count = 1;
    if (gpus->choice_count == 0)
        return map_terms(plan, request, step, warnings, error);

    struct error later_error;
    for (int choice = 0, warned = warnings->count; choice < gpus->choice_count; choice++) {
        step.terms = gpus->choices[choice].terms;
        step.term_count = gpus->choices[choice].count;
        plan->alternative = choice;
        if (map_terms(plan, request, step, warnings, choice ? &later_error : error) == 0)
            return 0;
        warnings->count = warned;
        if (choice)
            error_add(error, "alternative %d does not fit either: %.*s", choice + 1,
                      (int)strcspn(later_error.text, "\n"), later_error.text);
    }
    return -1;
}

static int map(struct plan *plan, const struct request *request, struct warnings *warnings,
               struct error *error)
{
    return map_choices(plan, request, warnings, error) < 0 ? -1 : draft_assign_apps(plan, error);
}

static int map_universe(struct plan *plan, const struct request *request, int ranks,
                        struct warnings *warnings, struct error *error)
{
    (void)ranks;
    struct request whole = *request;
    whole.step.ranks = request->universe;
    if (whole.step.ranks_per_host)
        whole.step.ranks_per_host = request->universe;
    return map_choices(plan, &whole, warnings, error);
}

static void clear(struct request *request)
{
    id_map_clear(&request->step.bind_map);
}

static bool names_cpus(const struct request *request)
{
    return request->step.bind == BIND_MAP || request->step.bind == BIND_MAP_DOMAINS;
}

static bool leaves_unbound(const struct request *request)
{
    return request->step.bind == BIND_NONE;
}

static int rank_width(const struct request *request)
{
    const struct step *step = &request->step;
    for (int i = 0; i < request->gpus.choice_count; i++)
        if (request->gpus.choices[i].terms[0].cores || request->gpus.choices[i].terms[0].threads)
            return 0;
    return step->bind <= BIND_NONE && !step->whole && !step->exact ? step_width(step) : 0;
}

/* Ranks of one CPU get whole cores when there are as many cores as ranks. On a part of a node, that
 * would be chance. */
static void keep_single_threads(struct request *request)
{
    struct step *step = &request->step;
    if (step->defaults == DEFAULTS_RUN && step->cpus_per_rank == 1 && !step->bind && !step->hint)
        step->bind = BIND_THREADS;
}

const struct mapper_ops step_mapper = {
    .map = map,
    .map_universe = map_universe,
    .leaves_unbound = leaves_unbound,
    .clear = clear,
    .names_cpus = names_cpus,
    .rank_width = rank_width,
    .keep_single_threads = keep_single_threads,
};
