/* Seats the ranks of an ERF, one host at a time. */
#include <stdlib.h>

#include "placement/mappers/deal.h"
#include "placement/mappers/erf/host_usage.h"
#include "placement/mappers/erf/units.h"
#include "placement/mappers/mappers.h"
#include "placement/model/draft.h"
#include "placement/model/request.h"

struct mapper {
    struct plan *plan;
    const struct erf *erf;
    struct units units;
    struct findings findings;
    struct resources **reused; /* by line, for those that land on several hosts */
};

static int set_apps(struct plan *plan, const struct request *request, struct error *error)
{
    const struct erf *erf = request->erf.file;
    const struct words *typed = request->app_count ? &request->apps[0] : NULL;
    plan->app_count = 0;
    for (int i = 0; i < erf->app_count; i++)
        APPEND(plan->apps, plan->app_count, &erf->apps[i].command);
    if (!typed)
        return 0;

    if (erf->app_count == 0)
        APPEND(plan->apps, plan->app_count, typed);
    else if (erf->apps[0].command.count == 0)
        plan->apps[0] = typed;
    else if (!words_equal(typed, &erf->apps[0].command))
        return source_error(
            &erf->source, erf_text(erf, erf->apps[0].at), error,
            "app 0 is given here and, differently, on the command line; keep one of the two");
    return 0;
}

static int set_size(struct plan *plan, const struct request *request, int size, struct error *error)
{
    int asked = request->erf.ranks;
    if (asked && asked != size)
        return error_set(error, "the count of ranks is %d, but %s seats %d; leave the count out",
                         asked, request->erf.file->source.name, size);
    return draft_set_size(plan, size, error);
}

/* The policy oversubscribe-cpu also covers slots, since on jsrun's machines a slot is a core. */
static int check_slots(const struct mapper *mapper, struct warnings *warnings, struct error *error)
{
    const struct erf *erf = mapper->erf;
    const struct cluster *cluster = mapper->plan->cluster;
    enum erf_policy policy = erf->policies[ERF_SHARED_CPU];
    bool lifted = policy == ERF_UNSTATED ? mapper->findings.overcommit : policy != ERF_ERROR;
    bool to_warn = policy == ERF_WARN;
    int status = 0, *ranks = NEW(int, cluster_host_count(cluster));
    for (int i = 0; i < mapper->units.count && status == 0; i++) {
        int host = mapper->units.list[i].host;
        const struct erf_line *line = &erf->lines[mapper->units.list[i].line];
        ranks[host] += line->rank_count;
        if (cluster_check_limit(cluster, host, ranks[host], 1, lifted, error) < 0) {
            if (!lifted)
                error_add(error, "to start more anyway, write \"%s: allow\"",
                          erf_check_key(ERF_SHARED_CPU));
            status = source_locate(&erf->source, erf_text(erf, line->at), error);
        } else if (to_warn && ranks[host] > cluster_rank_limit(cluster, host, 1, false)) {
            struct error *warning = warnings_add(warnings);
            cluster_check_limit(cluster, host, ranks[host], 1, false, warning);
            error_prefix(warning, "warning");
            source_locate(&erf->source, erf_text(erf, line->at), warning);
            to_warn = false;
        }
    }
    free(ranks);
    return status;
}

static bool line_has_more_units(const struct units *units, int index)
{
    int line = units->list[index].line;
    return (index > 0 && units->list[index - 1].line == line) ||
           (index + 1 < units->count && units->list[index + 1].line == line);
}

/* Until number_sets runs, a seat's resource_set is the index of the set's first unit. */
static int seat_unit(struct mapper *mapper, struct host_usage *usage, int index)
{
    const struct unit *unit = &mapper->units.list[index];
    const struct erf_line *line = &mapper->erf->lines[unit->line];
    struct resources once = {0}, *resources = &once;
    if (line_has_more_units(&mapper->units, index)) {
        if (!mapper->reused[unit->line])
            mapper->reused[unit->line] = NEW(struct resources, 1);
        resources = mapper->reused[unit->line];
    }

    int set = 0;
    if (resources->node != cluster_node(mapper->plan->cluster, unit->host)) {
        resources_clear(resources);
        set = resources_resolve(resources, mapper->plan, line, unit->host, &mapper->findings);
    }
    if (set == 0)
        set = host_usage_add(usage, resources, index);
    for (int slot = 0; set >= 0 && slot < line->rank_count; slot++)
        mapper->plan->seats[mapper->units.ranks[unit->first_slot + slot]] =
            (struct seat){.binding = resources_binding(resources, slot),
                          .host = unit->host,
                          .app = line->app,
                          .resource_set = set};
    resources_clear(&once);
    return set < 0 ? -1 : 0;
}

static int seat_hosts(struct mapper *mapper)
{
    const struct cluster *cluster = mapper->plan->cluster;
    const struct units *units = &mapper->units;

    /* A chain of units for each host, linked by index + 1. */
    int *first = NEW(int, cluster_host_count(cluster)), *next = NEW(int, units->count);
    for (int i = units->count - 1; i >= 0; i--) {
        next[i] = first[units->list[i].host];
        first[units->list[i].host] = i + 1;
    }

    int status = 0;
    for (int i = 0; i < units->count && status == 0; i++) {
        int host = units->list[i].host;
        if (first[host] != i + 1)
            continue;
        struct host_usage *usage = host_usage_create(
            cluster_name(cluster, host), cluster_node(cluster, host), &mapper->findings);
        for (int link = first[host]; link && status == 0; link = next[link - 1])
            status = seat_unit(mapper, usage, link - 1);
        if (status == 0)
            status = host_usage_finish(usage);
        host_usage_destroy(usage);
    }
    free(first);
    free(next);
    return status;
}

static void number_sets(struct plan *plan, const struct units *units)
{
    int *numbers = NEW(int, units->count), next = 0;
    for (int i = 0; i < units->count; i++)
        if (plan->seats[units->ranks[units->list[i].first_slot]].resource_set == i)
            numbers[i] = next++;
    for (int rank = 0; rank < plan->size; rank++)
        plan->seats[rank].resource_set = numbers[plan->seats[rank].resource_set];
    free(numbers);
}

static int map(struct plan *plan, const struct request *request, struct warnings *warnings,
               struct error *error)
{
    const struct erf *erf = request->erf.file;
    struct mapper mapper = {
        .plan = plan,
        .erf = erf,
        .findings = {.erf = erf, .error = error, .overcommit = request->oversubscribe},
        .reused = NEW(struct resources *, erf->line_count)};
    int block = request->dealt_block ? request->dealt_block : erf->dealt_block;

    bool mapped =
        set_apps(plan, request, error) == 0 &&
        units_find(&mapper.units, erf, plan->cluster, block ? block : DEAL_PACKED, error) == 0 &&
        set_size(plan, request, mapper.units.rank_count, error) == 0 &&
        check_slots(&mapper, warnings, error) == 0 && seat_hosts(&mapper) == 0;
    if (mapped)
        number_sets(plan, &mapper.units);

    findings_finish(&mapper.findings, warnings);
    for (int i = 0; i < erf->line_count; i++) {
        if (mapper.reused[i])
            resources_clear(mapper.reused[i]);
        free(mapper.reused[i]);
    }
    free(mapper.reused);
    units_clear(&mapper.units);
    return mapped ? 0 : -1;
}

static void clear(struct request *request)
{
    erf_destroy(request->erf.file);
}

static bool asks_for_gpus(const struct request *request)
{
    for (int i = 0; i < request->erf.file->line_count; i++)
        if (request->erf.file->lines[i].gpus.count > 0)
            return true;
    return false;
}

static bool names_cpus(const struct request *request)
{
    (void)request;
    return true;
}

static bool uses_launch_host(const struct request *request, const struct cluster *cluster)
{
    return erf_uses_launch_host(request->erf.file, cluster);
}

const struct mapper_ops erf_mapper = {
    .map = map,
    .clear = clear,
    .asks_for_gpus = asks_for_gpus,
    .names_cpus = names_cpus,
    .uses_launch_host = uses_launch_host,
    .names_gpus = true,
};
