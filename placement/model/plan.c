#include "placement/model/plan.h"

#include <stdlib.h>

#include "placement/advice.h"
#include "placement/mappers/erf/erf.h"
#include "placement/mappers/gpu/review.h"
#include "placement/model/draft.h"
#include "placement/model/request.h"

static int assign_apps(struct plan *plan, const struct request *request, struct error *error)
{
    for (int rank = 0; rank < plan->size; rank++)
        plan->seats[rank].app = request->other_ranks_app;
    for (int i = 0; i < request->span_count; i++) {
        const struct app_span *span = &request->spans[i];
        if (span->last >= plan->size)
            return error_set(error, "a program is given for rank %d, but the job has %d rank%s",
                             span->last, plan->size, plural(plan->size));
        for (int rank = span->first; rank <= span->last; rank++)
            plan->seats[rank].app = span->app;
    }
    for (int rank = 0; rank < plan->size; rank++)
        if (plan->seats[rank].app < 0)
            return error_set(error,
                             "no program is given for rank %d; name it, or \"*\" for all "
                             "other ranks",
                             rank);
    return 0;
}

static int map_ranks(struct plan *plan, const struct request *request, struct warnings *warnings,
                     struct error *error)
{
    if (request->layout == LAYOUT_ERF)
        return erf_map(plan, request, warnings, error);
    for (int i = 0; i < request->app_count; i++)
        APPEND(plan->apps, plan->app_count, &request->apps[i]);
    if (request->layout == LAYOUT_MAPPING)
        return mapping_map(plan, request, warnings, error);
    int status = request->layout == LAYOUT_STEP ? step_map(plan, request, warnings, error)
                                                : resource_sets_map(plan, request, warnings, error);
    return status < 0 ? -1 : assign_apps(plan, request, error);
}

static void number_local_ranks(struct plan *plan)
{
    plan->ranks_on_host = NEW(int, cluster_host_count(plan->cluster));
    for (struct seat *seat = plan->seats; seat != plan->seats + plan->size; seat++)
        seat->local_rank = plan->ranks_on_host[seat->host]++;
}

struct plan *plan_try(const struct request *request, const struct cluster *cluster,
                      struct warnings *warnings, struct error *error)
{
    error->shortage = false;
    struct plan *plan = NEW(struct plan, 1);
    plan->request = request;
    plan->cluster = cluster;
    if (map_ranks(plan, request, warnings, error) == 0) {
        number_local_ranks(plan);
        if (memory_binding_apply(plan, &request->memory, error) == 0 &&
            gpus_review(plan, warnings, error) == 0)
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

struct plan *plan_create(const struct request *request, const struct cluster *cluster,
                         struct warnings *warnings, struct error *error)
{
    struct plan *plan = plan_try(request, cluster, warnings, error);
    if (!plan && error->shortage)
        advice_add(request, cluster, fits, error);
    return plan;
}

void plan_destroy(struct plan *plan)
{
    if (!plan)
        return;
    hash_table_clear(&plan->bindings, free);
    set_pool_clear(&plan->sets);
    free(plan->seats);
    free(plan->ranks_on_host);
    free(plan->gpus_on_host);
    free(plan->apps);
    free(plan);
}

const struct request *plan_request(const struct plan *plan)
{
    return plan->request;
}

const struct cluster *plan_cluster(const struct plan *plan)
{
    return plan->cluster;
}

int plan_size(const struct plan *plan)
{
    return plan->size;
}

const struct seat *plan_seat(const struct plan *plan, int rank)
{
    return &plan->seats[rank];
}

const char *plan_host_name(const struct plan *plan, int rank)
{
    return cluster_name(plan->cluster, plan->seats[rank].host);
}

const struct node *plan_node(const struct plan *plan, int rank)
{
    return cluster_node(plan->cluster, plan->seats[rank].host);
}

int plan_ranks_on(const struct plan *plan, int host)
{
    return plan->ranks_on_host[host];
}

int *plan_ranks_by_host(const struct plan *plan)
{
    int host_count = cluster_host_count(plan->cluster);
    int *starts = NEW(int, host_count), *ranks = NEW(int, plan->size);
    for (int host = 1; host < host_count; host++)
        starts[host] = starts[host - 1] + plan->ranks_on_host[host - 1];
    for (int rank = 0; rank < plan->size; rank++)
        ranks[starts[plan->seats[rank].host] + plan->seats[rank].local_rank] = rank;
    free(starts);
    return ranks;
}

char *plan_numa_nodes(const struct plan *plan, int rank)
{
    const struct binding *binding = plan_seat(plan, rank)->binding;
    hwloc_nodeset_t nodes = set_copy(binding->memory);
    if (binding->policy == POLICY_DEFAULT)
        node_memory_near(plan_node(plan, rank), binding->cpus, nodes);
    char *list = set_list(nodes);
    hwloc_bitmap_free(nodes);
    return list;
}

hwloc_const_bitmap_t plan_gpus_on(const struct plan *plan, int host)
{
    return plan->gpus_on_host[host];
}

int plan_alternative(const struct plan *plan)
{
    return plan->alternative;
}

int plan_app_count(const struct plan *plan)
{
    return plan->app_count ? plan->app_count : 1;
}

const struct words *plan_app(const struct plan *plan, int app)
{
    static const struct words no_program;
    return app < plan->app_count ? plan->apps[app] : &no_program;
}

const struct app_setting *plan_app_setting(const struct plan *plan, int app)
{
    static const struct app_setting nothing;
    const struct request *request = plan->request;
    return request->settings && app < request->app_count ? &request->settings[app] : &nothing;
}

const char *memory_policy_name(enum memory_policy policy)
{
    static const char *const names[] = {[POLICY_DEFAULT] = "default",
                                        [POLICY_BIND] = "bind",
                                        [POLICY_PREFERRED] = "preferred",
                                        [POLICY_INTERLEAVE] = "interleave"};
    return names[policy];
}
