#include "placement/mappers/slurm/host_seats.h"

#include <stdlib.h>

#include "placement/mappers/gpu/hold.h"
#include "placement/mappers/slurm/capacity.h"
#include "placement/mappers/slurm/gpu_counts.h"
#include "placement/mappers/slurm/layout.h"
#include "placement/mappers/slurm/step_cores.h"
#include "placement/mappers/slurm/task_gpus.h"
#include "placement/model/draft.h"

struct host {
    const struct step *step;
    const struct host_loads *loads;
    int index;
    const struct node *node;
    const char *name;
    const int *ranks;
    int count;
    struct set_pool *pool;
    hwloc_const_cpuset_t *cpus;
    hwloc_bitmap_t *gpus;
    hwloc_bitmap_t held; /* the job's GPUs here */
    struct error *error;
};

/* Which ranks' CPUs a pass over the GPUs goes by. */
enum pass { BEFORE_CPUS, AFTER_CPUS_FOLLOWED, AFTER_CPUS_SETTLED };

static struct gpu_sharing sharing_of(const struct step *step, const struct gpu_need *need,
                                     enum pass pass)
{
    const struct gpu_request *request = step->gpus;
    struct gpu_sharing sharing = {request->bind, request->bind_count, &request->bind_map};
    /* These two do not say where a rank belongs, so the even share does. */
    if (pass == BEFORE_CPUS && (sharing.bind == GPU_BIND_NONE || sharing.bind == GPU_BIND_CLOSEST))
        sharing.bind = GPU_BIND_UNSTATED;
    if (sharing.bind == GPU_BIND_ROUND_ROBIN)
        sharing.count = need->per_rank;
    if (sharing.bind != GPU_BIND_UNSTATED)
        return sharing;
    if (request->ranks_per_gpu)
        return (struct gpu_sharing){GPU_BIND_SINGLE, request->ranks_per_gpu, NULL};
    if (step->defaults == DEFAULTS_SRUN)
        return (struct gpu_sharing){need->per_rank ? GPU_BIND_PER_RANK : GPU_BIND_NONE,
                                    need->per_rank, NULL};
    return (struct gpu_sharing){GPU_BIND_UNSTATED, need->per_rank, NULL};
}

/* Avoids the GPUs whose socket has no cores left once its lower GPUs have their ranks. */
static void add_crowded(const struct host *host, const struct gpu_need *need, double ranks_per_gpu,
                        hwloc_bitmap_t avoided)
{
    const struct node *node = host->node;
    const struct step *step = host->step;
    hwloc_bitmap_t eligible = gpus_eligible(need, node, avoided);
    FOR_EACH_ID (index, eligible) {
        const struct gpu *gpu = &node->machine->gpus.list[index];
        int place = 0, room = 0;
        FOR_EACH_ID (other, eligible)
            place += other <= index && node->machine->gpus.list[other].socket == gpu->socket;
        for (const struct core *core = node->cores; core != node->cores + node->core_count; core++)
            if (hwloc_bitmap_intersects(core->cpus, gpu->reach[REACH_SOCKET]))
                room += step->cpus_per_rank ? step_core_cpus(step, core) : 1;
        if (place * ranks_per_gpu * step_width(step) > room)
            hwloc_bitmap_set(avoided, index);
    }
    hwloc_bitmap_free(eligible);
}

/* Where ranks follow their GPUs, those with room beside them come first. */
static hwloc_bitmap_t hold(const struct host *host, const struct gpu_need *need, int count,
                           const struct gpu_takers *choosers, bool followed,
                           hwloc_const_bitmap_t taken)
{
    hwloc_bitmap_t avoided = set_copy(taken), held = NULL;
    if (followed && count > 0) {
        add_crowded(host, need, (double)choosers->count / count, avoided);
        held = gpus_hold(need, count, choosers, avoided);
    }
    hwloc_bitmap_free(avoided);
    return held ? held : gpus_hold(need, count, choosers, taken);
}

static int give_gpus(const struct host *host, const struct gpu_term *term, int first, int count,
                     enum pass pass)
{
    const struct step *step = host->step;
    bool as_slurm = step->defaults == DEFAULTS_SRUN;
    struct gpu_sharing sharing = sharing_of(step, &term->need, pass);
    bool near = step->gpus->affinity != AFFINITY_NONE;
    struct gpu_takers takers = {
        host->node, count,
        near && pass != BEFORE_CPUS ? (const hwloc_cpuset_t *)host->cpus + first : NULL};
    struct gpu_takers choosers = takers;
    bool lowest_first = as_slurm || sharing.bind == GPU_BIND_MAP;
    if (pass != AFTER_CPUS_SETTLED || lowest_first)
        choosers.cpus = NULL;

    long long wanted =
        gpus_wanted(step->gpus, &term->need, host->node, count, host->index, host->loads->count);
    hwloc_bitmap_t held = wanted <= host->node->machine->gpus.count
                              ? hold(host, &term->need, (int)wanted, &choosers,
                                     pass != AFTER_CPUS_SETTLED && !lowest_first, host->held)
                              : NULL;
    if (!held)
        return gpus_explain_shortage(&term->need, wanted, host->node, host->name, host->error);

    int status = 0, sharers = step->gpus->ranks_per_gpu;
    if ((long long)count * term->need.per_rank > wanted || (sharers && count > wanted * sharers))
        status = error_shortage(host->error, "%d rank%s more GPUs than the %lld asked for the host",
                                count, count == 1 ? " needs" : "s need", wanted);
    else if (as_slurm)
        status = task_gpus_share(&sharing, held, &takers, host->gpus + first, host->error);
    else
        status = gpus_share(&sharing, held, &takers, host->gpus + first, host->error);
    hwloc_bitmap_or(host->held, host->held, held);
    hwloc_bitmap_free(held);
    return status < 0 ? error_prefix(host->error, "%s", host->name) : 0;
}

/* The ranks of each term are consecutive, and take their GPUs from what earlier terms have left. */
static int give_all_gpus(const struct host *host, enum pass pass)
{
    hwloc_bitmap_zero(host->held);
    int status = 0;
    for (int first = 0, end; first < host->count && status == 0; first = end) {
        const struct gpu_term *term = step_term_of(host->step, host->ranks[first]);
        for (end = first + 1;
             end < host->count && step_term_of(host->step, host->ranks[end]) == term;)
            end++;
        status = give_gpus(host, term, first, end - first, pass);
    }
    return status;
}

static int lay_out(const struct host *host)
{
    const struct step *step = host->step;
    if (step->gpus->stated && step->follows_gpus) {
        if (give_all_gpus(host, BEFORE_CPUS) < 0)
            return -1;
        bool by_cpus = step->gpus->bind == GPU_BIND_NONE || step->gpus->bind == GPU_BIND_CLOSEST;
        if (layout_beside_gpus(step, host->node, host->count, host->gpus, host->pool, host->cpus))
            return by_cpus ? give_all_gpus(host, AFTER_CPUS_FOLLOWED) : 0;
    }

    /* Slurm gives a step its GPUs first, and then the cores near them. */
    struct step with_gpus = *step;
    if (step->gpus->stated && step->defaults == DEFAULTS_SRUN) {
        if (give_all_gpus(host, BEFORE_CPUS) < 0)
            return -1;
        with_gpus.host_gpus = host->held;
        if (step->gpus->near_cores_only &&
            step_check_near_cores(&with_gpus, host->node, host->count, host->error) < 0)
            return error_prefix(host->error, "%s", host->name);
    }
    if (step->bind < BIND_RANK)
        layout_by_rule(&with_gpus, host->node, host->count, host->pool, host->cpus);
    else if (layout_listed(step, host->node, host->count, host->pool, host->cpus, host->error) < 0)
        return error_prefix(host->error, "%s", host->name);
    return step->gpus->stated ? give_all_gpus(host, AFTER_CPUS_SETTLED) : 0;
}

int step_seat_host(struct plan *plan, const struct step *step, const struct host_loads *loads,
                   int index, const int *ranks, struct error *error)
{
    int count = loads->sizes[index];
    struct host host = {.step = step,
                        .loads = loads,
                        .index = index,
                        .node = cluster_node(plan->cluster, loads->hosts[index]),
                        .name = cluster_name(plan->cluster, loads->hosts[index]),
                        .ranks = ranks,
                        .count = count,
                        .pool = &plan->sets,
                        .cpus = NEW(hwloc_const_cpuset_t, count),
                        .gpus = NEW(hwloc_bitmap_t, count),
                        .held = set_new(),
                        .error = error};
    for (int i = 0; i < count && step->gpus->stated; i++)
        host.gpus[i] = set_new();

    int status = lay_out(&host);
    if (step->gpus->stated)
        draft_hold_gpus(plan, loads->hosts[index], host.held);
    for (int i = 0; i < count; i++) {
        if (status == 0)
            plan->seats[ranks[i]].binding = draft_share(
                plan, host.node, (struct binding){.cpus = host.cpus[i], .gpus = host.gpus[i]});
        hwloc_bitmap_free(host.gpus[i]);
    }
    hwloc_bitmap_free(host.held);
    free(host.cpus);
    free(host.gpus);
    return status;
}
