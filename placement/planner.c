#include "placement/planner.h"

#include <stddef.h>
#include <stdlib.h>

#include "placement/mappers/gpu/review.h"
#include "placement/mappers/mappers.h"
#include "placement/mappers/memory_binding.h"
#include "placement/mappers/network_binding.h"
#include "placement/mappers/order/renumber.h"
#include "placement/model/draft.h"

static void number_local_ranks(struct plan *plan)
{
    free(plan->ranks_on_host);
    plan->ranks_on_host = NEW(int, cluster_host_count(plan->cluster));
    for (struct seat *seat = plan->seats; seat != plan->seats + plan->size; seat++)
        seat->local_rank = plan->ranks_on_host[seat->host]++;
}

/* After all that goes by a local rank, such as --mem-bind=rank, has been settled for the seat. */
static int order_ranks(struct plan *plan, const struct rank_order *order, struct error *error)
{
    if (order->size == 0)
        return 0;
    if (rank_order_apply(plan, order, error) < 0)
        return -1;
    number_local_ranks(plan);
    return 0;
}

static struct plan *start_plan(const struct request *request, const struct cluster *cluster)
{
    struct plan *plan = NEW(struct plan, 1);
    plan->request = request;
    plan->cluster = cluster;
    for (int i = 0; i < request->app_count; i++)
        APPEND(plan->apps, plan->app_count, &request->apps[i]);
    return plan;
}

/* All that follows the choice of hosts, CPUs and GPUs. */
static int finish_plan(struct plan *plan, struct warnings *warnings, struct error *error)
{
    number_local_ranks(plan);
    if (memory_binding_apply(plan, &plan->request->memory, error) < 0 ||
        order_ranks(plan, &plan->request->order, error) < 0 ||
        gpus_review(plan, warnings, error) < 0)
        return -1;
    network_binding_apply(plan, warnings);
    return 0;
}

static void copy_seat(struct plan *plan, int rank, struct seat seat)
{
    seat.binding = draft_share(plan, cluster_node(plan->cluster, seat.host), *seat.binding);
    plan->seats[rank] = seat;
}

/* Plans as many ranks as the universe has seats, and moves the plan's ranks to the first of them.
 */
static int hold_universe(struct plan *plan, struct warnings *warnings, struct error *error)
{
    const struct request *request = plan->request;
    if (request->universe < plan->size)
        return error_set(error, "it counts the job's own %d ranks too, so it must be at least that",
                         plan->size);
    if (!request->mapper->map_universe || request->order.size > 0)
        return error_set(error, "it cannot add seats to resource sets, an ERF or a --rank-order; "
                                "without it, spawned ranks take spare CPUs");
    struct plan *universe = plan->universe = start_plan(request, plan->cluster);
    if (request->mapper->map_universe(universe, request, plan->size, warnings, error) < 0 ||
        finish_plan(universe, warnings, error) < 0)
        return -1;
    if (plan_ranks_on(universe, universe->seats[0].host) != request->universe)
        return error_set(error, "the seats must all be on one host, and %s would get %d",
                         plan_host_name(universe, 0),
                         plan_ranks_on(universe, universe->seats[0].host));
    for (int rank = 0; rank < plan->size; rank++) {
        struct seat seat = universe->seats[rank];
        seat.app = plan->seats[rank].app;
        copy_seat(plan, rank, seat);
    }
    plan->alternative = universe->alternative;
    plan->asked_mib = universe->asked_mib;
    return 0;
}

struct plan *plan_try(const struct request *request, const struct cluster *cluster,
                      struct warnings *warnings, struct error *error)
{
    error->shortage = false;
    struct plan *plan = start_plan(request, cluster);
    /* The warnings that count are those about all the seats. */
    struct warnings of_part = {0}, *own = request->universe ? &of_part : warnings;
    int status = request->mapper->map(plan, request, own, error);
    if (status == 0 && request->universe && hold_universe(plan, warnings, error) < 0)
        status = error_prefix(error, "--universe %d", request->universe);
    if (status == 0)
        status = finish_plan(plan, own, error);
    warnings_clear(&of_part);
    if (status == 0)
        return plan;
    plan_destroy(plan);
    return NULL;
}

struct plan *plan_of_seats(const struct request *request, const struct cluster *cluster,
                           const struct seat *seats, int count, struct warnings *warnings,
                           struct error *error)
{
    struct plan *plan = start_plan(request, cluster);
    if (draft_set_size(plan, count, error) == 0) {
        for (int rank = 0; rank < count; rank++)
            copy_seat(plan, rank, seats[rank]);
        if (finish_plan(plan, warnings, error) == 0)
            return plan;
    }
    plan_destroy(plan);
    return NULL;
}

static bool fits(const struct request *request, const struct cluster *cluster)
{
    struct warnings warnings = {0};
    struct error error;
    struct plan *plan = plan_try(request, cluster, &warnings, &error);
    bool planned = plan != NULL;
    plan_destroy(plan);
    warnings_clear(&warnings);
    return planned;
}

/* A count in a request that could be lowered to make it fit. */
struct count {
    const struct mapper_ops *mapper;
    const char *option;
    size_t offset;
    bool is_size; /* a long long, and not an int */
};

#define COUNT(mapper, option, member)                                                              \
    {                                                                                              \
        &(mapper), option, offsetof(struct request, member),                                       \
            sizeof((struct request *)NULL)->member > sizeof(int)                                   \
    }

static const struct count counts[] = {
    COUNT(step_mapper, "-n ", step.ranks),
    COUNT(step_mapper, "--universe ", universe),
    COUNT(step_mapper, "-N ", hosts.min),
    COUNT(step_mapper, "-c ", step.cpus_per_rank),
    COUNT(step_mapper, "--ntasks-per-node=", step.ranks_per_host),
    COUNT(step_mapper, "--threads-per-core=", step.threads_per_core),
    COUNT(step_mapper, "--mem=", step.mib_per_host),
    COUNT(step_mapper, "--mem-per-cpu=", step.mib_per_cpu),
    COUNT(step_mapper, "--gpus-per-task=", gpus.need.per_rank),
    COUNT(step_mapper, "--gpus-per-node=", gpus.need.per_host),
    COUNT(step_mapper, "--gpus=", gpus.need.per_job),
    COUNT(resource_sets_mapper, "-n ", sets.count),
    COUNT(resource_sets_mapper, "-r ", sets.per_host),
    COUNT(resource_sets_mapper, "-K ", sets.per_socket),
    COUNT(resource_sets_mapper, "-c ", sets.cores),
    COUNT(resource_sets_mapper, "-g ", sets.gpus),
    COUNT(resource_sets_mapper, "-m ", sets.memory_mib),
    COUNT(resource_sets_mapper, "-p ", sets.tasks),
};

static long long value_of(const struct request *request, const struct count *count)
{
    const void *field = (const char *)request + count->offset;
    return count->is_size ? *(const long long *)field : *(const int *)field;
}

static struct request with_value(const struct request *request, const struct count *count,
                                 long long value)
{
    struct request changed = *request;
    void *field = (char *)&changed + count->offset;
    if (count->is_size)
        *(long long *)field = value;
    else
        *(int *)field = (int)value;
    if (changed.hosts.min != request->hosts.min)
        changed.hosts.max = changed.hosts.min;
    return changed;
}

/* Lowers one count at a time, and adds to the error the highest value of each that fits. */
static void suggest_counts(const struct request *request, const struct cluster *cluster,
                           struct error *error)
{
    for (const struct count *count = counts; count != counts + LENGTH(counts); count++) {
        if (count->mapper != request->mapper)
            continue;
        /* jsrun's -n must be a multiple of its -r. */
        bool in_hosts =
            count->offset == offsetof(struct request, sets.count) && request->sets.per_host;
        long long unit = in_hosts ? request->sets.per_host : 1;
        long long fitting = 0, too_high = (value_of(request, count) + unit - 1) / unit;
        while (too_high - fitting > 1) {
            long long middle = (fitting + too_high) / 2;
            struct request changed = with_value(request, count, middle * unit);
            *(fits(&changed, cluster) ? &fitting : &too_high) = middle;
        }
        if (fitting > 0)
            error_add(error, "%s%lld would fit", count->option, fitting * unit);
    }
}

struct plan *plan_create(const struct request *request, const struct cluster *cluster,
                         struct warnings *warnings, struct error *error)
{
    struct plan *plan = plan_try(request, cluster, warnings, error);
    if (!plan && error->shortage)
        suggest_counts(request, cluster, error);
    return plan;
}
