/* A plan's hosts are mostly alike, so each kind of host is audited once. */
#include <stdlib.h>
#include <string.h>

#include "placement/audit/audit.h"
#include "placement/mappers/mappers.h"
#include "placement/model/draft.h"
#include "placement/model/request.h"

struct host_kind {
    uint64_t signature;
    int first_host, hosts;
    int *ranks; /* of the first host, by local rank */
};

struct census {
    const struct plan *plan;
    int *app_threads;
    struct host_kind *kinds;
    int kind_count;
};

/* For a command such as "env OMP_NUM_THREADS=2 ./app". */
static int threads_set_by_env(const struct words *command, int before)
{
    if (command->count == 0 || strcmp(basename(command->list[0]), "env") != 0)
        return before;
    struct words settings = {.list = command->list + 1};
    while (settings.count + 1 < command->count && strchr(settings.list[settings.count], '='))
        settings.count++;
    return threads_set_by(&settings, before);
}

static int *count_threads(const struct plan *plan)
{
    int *threads = NEW(int, plan_app_count(plan));
    for (int app = 0; app < plan_app_count(plan); app++) {
        int passed =
            threads_set_by(&plan_app_setting(plan, app)->variables, plan->request->threads);
        threads[app] = threads_set_by_env(plan_app(plan, app), passed);
    }
    return threads;
}

/* A sum over each host's ranks, so that one pass in any order finds it. */
static uint64_t *sum_up_seats(const struct census *census)
{
    const struct plan *plan = census->plan;
    uint64_t *sums = NEW(uint64_t, cluster_host_count(plan->cluster));
    for (const struct seat *seat = plan->seats; seat != plan->seats + plan->size; seat++)
        sums[seat->host] += hash_mix(hash_mix(seat->app, (uintptr_t)seat->binding->gpus),
                                     (uintptr_t)seat->binding->cpus);
    return sums;
}

static uint64_t signature_of(const struct plan *plan, int host, uint64_t seats)
{
    struct allotment allotment = cluster_allotment(plan->cluster, host);
    uint64_t words[] = {(uintptr_t)cluster_node(plan->cluster, host),
                        (uintptr_t)plan_gpus_held(plan, host), allotment.slots, allotment.cpus,
                        allotment.cpu_quota > 0};
    for (int i = 0; i < LENGTH(words); i++)
        seats = hash_mix(seats, words[i]);
    return seats;
}

static bool has_signature(const void *kind, const void *signature)
{
    return ((const struct host_kind *)kind)->signature == *(const uint64_t *)signature;
}

static void find_kinds(struct census *census)
{
    const struct plan *plan = census->plan;
    int host_count = cluster_host_count(plan->cluster), wanted = 0;
    uint64_t *sums = sum_up_seats(census);
    int **ranks_of = NEW(int *, host_count);
    census->kinds = NEW(struct host_kind, host_count);
    struct hash_table known = {0};
    for (int host = 0; host < host_count; host++) {
        if (plan_ranks_on(plan, host) == 0)
            continue;
        uint64_t signature = signature_of(plan, host, sums[host]);
        struct host_kind *kind =
            hash_table_find(&known, (struct hash_key){signature, &signature, has_signature});
        if (!kind) {
            kind = &census->kinds[census->kind_count++];
            ranks_of[host] = NEW(int, plan_ranks_on(plan, host));
            *kind = (struct host_kind){signature, host, .ranks = ranks_of[host]};
            wanted += plan_ranks_on(plan, host);
            hash_table_add(&known, signature, kind);
        }
        kind->hosts++;
    }
    for (int rank = 0; wanted > 0; rank++) {
        const struct seat *seat = &plan->seats[rank];
        if (ranks_of[seat->host]) {
            ranks_of[seat->host][seat->local_rank] = rank;
            wanted--;
        }
    }
    hash_table_clear(&known, NULL);
    free(ranks_of);
    free(sums);
}

static bool asks_for_own_cores(const struct request *request)
{
    const struct step *step = &request->step;
    if (request->mapper != &step_mapper || step->ranks_per_core > 1)
        return false;
    if (step->bind == BIND_CORES)
        return step->cpus_per_rank || step->ranks_per_core || step->threads_per_core == 1;
    return !step->bind && (step->ranks_per_core || step->hint == HINT_WHOLE_CORES);
}

static struct faults audit_kind(const struct census *census, const struct host_kind *kind,
                                const int *numbers)
{
    const struct plan *plan = census->plan;
    const struct request *request = plan->request;
    int host = kind->first_host;
    struct host_layout layout = {
        cluster_node(plan->cluster, host),
        cluster_allotment(plan->cluster, host),
        plan_gpus_held(plan, host),
        .gpus_asked_for =
            request->gpus.counted || request->gpus.ranks_per_gpu || request->gpus.choice_count,
        .rank_width = request->mapper == &step_mapper ? request->step.cpus_per_rank : 0,
        .own_seats = asks_for_own_cores(request),
        .planned = true};
    for (int i = 0; i < plan_ranks_on(plan, host); i++) {
        const struct seat *seat = &plan->seats[kind->ranks[i]];
        int threads = census->app_threads[seat->app];
        if (threads == 0 && request->threads_fill_seat)
            threads = hwloc_bitmap_weight(seat->binding->cpus);
        layout_add_rank(&layout, numbers ? numbers[kind->ranks[i]] : kind->ranks[i],
                        (struct rank_group){seat->binding->cpus, seat->binding->gpus, threads});
    }
    struct faults faults = audit_host(&layout);
    layout_clear(&layout);
    return faults;
}

/* The other mappers warn of overloaded CPUs in their own tool's words. A pinning does so only if a
 * host has more ranks than CPUs. */
static bool mapper_has_warned(const struct request *request, const struct fault *shared)
{
    if (request->mapper == &mapping_mapper && request->mapping.pinning.rule)
        return shared->figures.ranks > shared->figures.cpus;
    return request->mapper != &step_mapper && shared->serious;
}

static void mark_what_is_meant(const struct plan *plan, struct faults *faults)
{
    const struct request *request = plan->request;
    const struct gpu_request *gpus = &request->gpus;
    faults->of_kind[FAULT_SHARED_CORE].meant =
        request->oversubscribe || mapper_has_warned(request, &faults->of_kind[FAULT_SHARED_CORE]);
    faults->of_kind[FAULT_THREADS].meant = faults->of_kind[FAULT_CPU_QUOTA].meant =
        request->oversubscribe;
    /* An ERF names every CPU. */
    for (int kind = 0; kind < FAULT_KINDS && request->mapper == &erf_mapper; kind++)
        faults->of_kind[kind].meant |= !faults->of_kind[kind].serious;
    /* Each term of a compound request has its own count of GPUs. */
    faults->of_kind[FAULT_UNEVEN_GPUS].meant =
        gpus->choice_count > 0 && gpus->choices[plan->alternative].count > 1;
}

static void name_hosts(struct fault *fault, const char *first, int count)
{
    char *bare = fault->fact;
    fault->fact = count == 1 ? alloc_printf("on %s, %s", first, bare)
                             : alloc_printf("on %s, %s; likewise on %d more host%s", first, bare,
                                            count - 1, plural(count - 1));
    free(bare);
}

struct faults audit_plan(const struct plan *plan, const int *numbers)
{
    /* The seats that are held for spawned ranks are not idle. */
    if (plan->universe && !numbers)
        plan = plan->universe;
    struct census census = {plan, count_threads(plan)};
    find_kinds(&census);

    struct faults all = {0};
    int first_host[FAULT_KINDS] = {0}, hosts[FAULT_KINDS] = {0};
    for (struct host_kind *kind = census.kinds; kind != census.kinds + census.kind_count; kind++) {
        struct faults found = audit_kind(&census, kind, numbers);
        for (int i = 0; i < FAULT_KINDS; i++) {
            struct fault *kept = &all.of_kind[i], fresh = found.of_kind[i];
            hosts[i] += fresh.fact ? kind->hosts : 0;
            if (!kept->fact || fresh.serious > kept->serious) {
                found.of_kind[i] = *kept;
                *kept = fresh;
                first_host[i] = kind->first_host;
            }
        }
        faults_clear(&found);
        free(kind->ranks);
    }
    for (int i = 0; i < FAULT_KINDS; i++)
        if (all.of_kind[i].fact)
            name_hosts(&all.of_kind[i], cluster_name(plan->cluster, first_host[i]), hosts[i]);
    mark_what_is_meant(plan, &all);
    free(census.kinds);
    free(census.app_threads);
    return all;
}
