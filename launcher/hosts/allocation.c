#include "launcher/hosts/allocation.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/sets.h"
#include "launcher/hosts/hosts.h"
#include "launcher/hosts/machines.h"
#include "placement/mappers/erf/erf.h"
#include "placement/model/hostlist.h"

struct known_node {
    struct core_spec spec;
    struct node *node;
};

struct allocation {
    char own_name[HOST_NAME_MAX + 1];
    const struct invocation *invocation;
    const struct site *site;
    struct cluster *cluster;
    struct engine engine; /* without a path until one is needed */
    struct topology_query topology_query;
    struct set_pool granted;
    struct machines machines;
    struct known_node *nodes;
    int node_count;
};

static bool same_spec(const struct core_spec *a, const struct core_spec *b)
{
    bool same_list = a->threads && b->threads ? hwloc_bitmap_isequal(a->threads, b->threads)
                                              : a->threads == b->threads;
    return same_list && a->count == b->count && a->memory_mib == b->memory_mib &&
           a->job_unit == b->job_unit;
}

static const struct node *node_for(struct allocation *allocation, const struct machine *machine,
                                   const struct core_spec *spec, struct error *error)
{
    for (int i = allocation->node_count - 1; i >= 0; i--) {
        const struct known_node *known = &allocation->nodes[i];
        if (known->node->machine == machine && same_spec(&known->spec, spec))
            return known->node;
    }
    struct node *node = node_create(machine, spec, error);
    if (node)
        APPEND(allocation->nodes, allocation->node_count, (struct known_node){*spec, node});
    return node;
}

const struct engine *allocation_engine(struct allocation *allocation, struct error *error)
{
    struct engine *engine = &allocation->engine;
    return engine->path || engine_find(engine, allocation->invocation, allocation->site, error) == 0
               ? engine
               : NULL;
}

const struct topology_query *allocation_topology_query(const struct allocation *allocation)
{
    return &allocation->topology_query;
}

/* A login node need not fit the settings for compute nodes, unless an ERF puts ranks on it. */
static int count_hosts_to_equip(const struct allocation *allocation)
{
    const struct erf *erf = allocation->invocation->request.erf;
    const struct cluster *cluster = allocation->cluster;
    return erf && cluster_host_count(cluster) > cluster_compute_count(cluster) &&
                   erf_uses_launch_host(erf, cluster)
               ? cluster_host_count(cluster)
               : cluster_compute_count(cluster);
}

/* A dry run asks only an engine that it is told to. Under Slurm this machine is asked too, since
 * the launcher may be outside the job's share of it. */
static int ask_hosts(struct allocation *allocation, const struct host_settings *settings, int count,
                     struct error *error)
{
    const struct invocation *invocation = allocation->invocation;
    if (invocation->topology || invocation->hosts_are_final || invocation->engine == ENGINE_LOCAL ||
        (invocation->dry_run && invocation->engine == ENGINE_AUTO))
        return 0;
    bool in_slurm = hosts_scheduler() == SCHEDULER_SLURM && invocation->engine != ENGINE_PRRTE;
    bool own_too = in_slurm && (!getenv("SLURMD_NODENAME") || invocation->engine == ENGINE_SLURM);
    int *hosts = NULL, asked = 0;
    for (int host = 0; host < count; host++) {
        bool own = scheduler_is_this_machine(cluster_name(allocation->cluster, host));
        if (!settings[host].topology &&
            (!own || (own_too && host < cluster_compute_count(allocation->cluster))))
            APPEND(hosts, asked, host);
    }
    if (!hosts)
        return 0;
    const struct engine *engine = allocation_engine(allocation, error);
    int status = engine
                     ? topology_query_run(&allocation->topology_query, engine, allocation->cluster,
                                          hosts, asked, allocation->machines.detail, error)
                     : -1;
    free(hosts);
    return status;
}

static int equip_host(struct allocation *allocation, int host, struct host_settings *settings,
                      struct granted_seats seats, struct error *error)
{
    const struct invocation *invocation = allocation->invocation;
    const char *name = cluster_name(allocation->cluster, host);
    if (allocation->site->jobs_may_specialize) {
        settings->spec.job_unit = invocation->spec_unit;
        settings->spec.job_count = invocation->spec_count;
    }
    struct machine_source source = {.topology = invocation->topology ? invocation->topology
                                                                     : settings->topology,
                                    .gpus = settings->gpus};
    source.description =
        source.topology ? NULL : topology_query_answer(&allocation->topology_query, name);
    /* This machine is narrowed by the affinity and the variables that the launcher inherits. */
    if (source.topology || source.description || !scheduler_is_this_machine(name))
        source.seats = seats;

    const struct machine *machine = machines_get(&allocation->machines, source, error);
    const struct node *node =
        machine ? node_for(allocation, machine, &settings->spec, error) : NULL;
    cluster_set_node(allocation->cluster, host, node);
    if (node)
        return 0;
    return machine || source.description ? error_prefix(error, "%s", name) : -1;
}

static int equip_hosts(struct allocation *allocation, struct error *error)
{
    struct host_settings *settings = site_settings(allocation->site, allocation->cluster);
    struct granted_seats *seats = seats_file_read(allocation->cluster, &allocation->granted, error);
    int count = count_hosts_to_equip(allocation),
        status = seats ? ask_hosts(allocation, settings, count, error) : -1;
    for (int host = 0; host < count && status == 0; host++)
        status = equip_host(allocation, host, &settings[host], seats[host], error);
    free(settings);
    free(seats);
    return status;
}

struct allocation *allocation_create(const struct invocation *invocation, const struct site *site,
                                     enum machine_detail detail, struct warnings *warnings,
                                     struct error *error)
{
    struct allocation *allocation = NEW(struct allocation, 1);
    *allocation =
        (struct allocation){.invocation = invocation, .site = site, .machines.detail = detail};
    gethostname(allocation->own_name, sizeof allocation->own_name - 1);
    allocation->cluster = hosts_find(invocation, allocation->own_name, warnings, error);

    if (invocation->spec_unit && !site->jobs_may_specialize)
        error_set(warnings_add(warnings),
                  "--%s-spec has no effect, since the site has turned AllowSpecResourcesUsage off",
                  invocation->spec_unit == CORE_SPEC_CORES ? "core" : "thread");
    if (allocation->cluster && equip_hosts(allocation, error) == 0)
        return allocation;
    allocation_destroy(allocation);
    return NULL;
}

void allocation_destroy(struct allocation *allocation)
{
    if (!allocation)
        return;
    cluster_destroy(allocation->cluster);
    for (int i = 0; i < allocation->node_count; i++)
        node_destroy(allocation->nodes[i].node);
    free(allocation->nodes);
    machines_clear(&allocation->machines);
    set_pool_clear(&allocation->granted);
    topology_query_clear(&allocation->topology_query);
    engine_clear(&allocation->engine);
    free(allocation);
}

const struct cluster *allocation_cluster(const struct allocation *allocation)
{
    return allocation->cluster;
}

static int check_seat(const struct machine *machine, const struct plan *plan, int rank,
                      struct error *error)
{
    const struct seat *seat = plan_seat(plan, rank);
    const struct binding *binding = seat->binding;
    if (!hwloc_bitmap_isincluded(binding->cpus, machine->allowed_cpus))
        return error_set(error,
                         "the topology puts rank %d on CPUs %s, but this machine allows %s; "
                         "--dry-run shows the plan",
                         rank, set_brief(binding->cpus).text,
                         set_brief(machine->allowed_cpus).text);
    if (binding->policy != POLICY_DEFAULT &&
        !hwloc_bitmap_isincluded(binding->memory, machine->allowed_memory))
        return error_set(error,
                         "the topology puts rank %d on NUMA nodes %s, but this machine allows %s; "
                         "--dry-run shows the plan",
                         rank, set_brief(binding->memory).text,
                         set_brief(machine->allowed_memory).text);
    return 0;
}

int allocation_check_seats(struct allocation *allocation, const struct plan *plan,
                           struct error *error)
{
    const struct machine *machine = machines_this_one(&allocation->machines, error);
    for (int rank = 0; machine && rank < plan_size(plan); rank++)
        if (check_seat(machine, plan, rank, error) < 0)
            return -1;
    return machine ? 0 : -1;
}

/* -1 for none. */
static int first_rank_elsewhere(const struct plan *plan)
{
    if (!scheduler_is_this_machine(plan_host_name(plan, 0)))
        return 0;
    for (int rank = 1; rank < plan_size(plan); rank++)
        if (plan_seat(plan, rank)->host != plan_seat(plan, 0)->host)
            return rank;
    return -1;
}

bool allocation_needs_engine(const struct allocation *allocation, const struct plan *plan)
{
    enum engine_choice choice = allocation->invocation->engine;
    if (choice != ENGINE_AUTO)
        return choice != ENGINE_LOCAL;
    return first_rank_elsewhere(plan) >= 0 ||
           topology_query_answer(&allocation->topology_query, plan_host_name(plan, 0));
}

const struct machine *allocation_carrier(struct allocation *allocation, const struct plan *plan,
                                         struct error *error)
{
    int rank = first_rank_elsewhere(plan);
    if (rank >= 0) {
        error_set(
            error,
            "rank %d is planned for %s, but --engine local launches on this machine (%s) alone",
            rank, plan_host_name(plan, rank), allocation->own_name);
        return NULL;
    }
    return allocation_check_seats(allocation, plan, error) < 0
               ? NULL
               : machines_this_one(&allocation->machines, error);
}
