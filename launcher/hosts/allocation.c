#include "launcher/hosts/allocation.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/sets.h"
#include "launcher/hosts/cpu_quota.h"
#include "launcher/hosts/machines.h"
#include "placement/model/hostlist.h"

struct known_node {
    struct core_spec spec;
    struct node *node;
};

struct allocation {
    const struct host_options *options;
    const struct site *site;
    struct cluster *cluster;
    struct host_settings *settings; /* by host */
    int used_hosts;                 /* the compute hosts, and the launch host if ranks go there */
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

int *allocation_unknown_hosts(const struct allocation *allocation, bool own_too, int *count)
{
    int *hosts = NULL;
    *count = 0;
    for (int host = 0; host < allocation->used_hosts && !allocation->options->topology; host++) {
        bool own = scheduler_is_this_machine(cluster_name(allocation->cluster, host));
        if (!allocation->settings[host].topology &&
            (!own || (own_too && host < cluster_compute_count(allocation->cluster))))
            APPEND(hosts, *count, host);
    }
    return hosts;
}

static int load_node(struct allocation *allocation, int host, const char *description,
                     struct granted_seats seats, struct error *error)
{
    const struct host_options *options = allocation->options;
    struct host_settings *settings = &allocation->settings[host];
    const char *name = cluster_name(allocation->cluster, host);
    if (allocation->site->jobs_may_specialize) {
        settings->spec.job_unit = options->spec_unit;
        settings->spec.job_count = options->spec_count;
    }
    struct machine_source source = {.topology =
                                        options->topology ? options->topology : settings->topology,
                                    .gpus = settings->gpus};
    source.description = source.topology ? NULL : description;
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

int allocation_load_nodes(struct allocation *allocation, const char *const *descriptions,
                          enum machine_detail detail, struct error *error)
{
    allocation->machines.detail = detail;
    struct granted_seats *seats = seats_file_read(allocation->cluster, &allocation->granted, error);
    int status = seats ? 0 : -1;
    for (int host = 0; host < allocation->used_hosts && status == 0; host++)
        status = load_node(allocation, host, descriptions ? descriptions[host] : NULL, seats[host],
                           error);
    free(seats);
    return status;
}

struct allocation *allocation_create(const struct host_options *options,
                                     const struct request *request, const struct site *site,
                                     struct warnings *warnings, struct error *error)
{
    char own_name[HOST_NAME_MAX + 1] = "";
    gethostname(own_name, sizeof own_name - 1);
    struct cluster *cluster =
        hosts_find(options, request->oversubscribe, own_name, warnings, error);
    if (options->spec_unit && !site->jobs_may_specialize)
        error_set(warnings_add(warnings),
                  "--%s-spec has no effect, since the site has turned AllowSpecResourcesUsage off",
                  options->spec_unit == CORE_SPEC_CORES ? "core" : "thread");
    if (!cluster)
        return NULL;
    hosts_warn_of_ranges(cluster, &site->typed_hosts, true, warnings);
    hosts_warn_of_ranges(cluster, &request->hosts.excluded, false, warnings);

    struct allocation *allocation = NEW(struct allocation, 1);
    *allocation = (struct allocation){.options = options,
                                      .site = site,
                                      .cluster = cluster,
                                      .settings = site_settings(site, cluster)};
    /* A login node need not fit the settings for compute nodes, unless ranks go there. */
    allocation->used_hosts = request_uses_launch_host(request, cluster)
                                 ? cluster_host_count(cluster)
                                 : cluster_compute_count(cluster);
    return allocation;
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
    free(allocation->settings);
    free(allocation);
}

const struct cluster *allocation_cluster(const struct allocation *allocation)
{
    return allocation->cluster;
}

void allocation_read_quota(struct allocation *allocation)
{
    double quota = cpu_quota_read("", NULL);
    for (int host = 0; quota > 0 && host < allocation->used_hosts; host++) {
        if (!scheduler_is_this_machine(cluster_name(allocation->cluster, host)))
            continue;
        struct allotment allotment = cluster_allotment(allocation->cluster, host);
        allotment.cpu_quota = quota;
        cluster_allot(allocation->cluster, host, allotment);
    }
}

int allocation_threads_per_core(const struct allocation *allocation)
{
    /* Only a node that Slurm has narrowed shows which cores the job has. */
    bool more_threads = false;
    for (int host = 0; host < cluster_compute_count(allocation->cluster); host++) {
        const struct node *node = cluster_node(allocation->cluster, host);
        if (allocation->options->topology || allocation->settings[host].topology ||
            cluster_allotment(allocation->cluster, host).cpus != node->core_count)
            return 0;
        more_threads |= node->cpu_count > node->core_count;
    }
    return more_threads;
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

const struct machine *allocation_check_seats(struct allocation *allocation, const struct plan *plan,
                                             struct error *error)
{
    const struct machine *machine = machines_this_one(&allocation->machines, error);
    const struct plan *held = plan_universe(plan);
    for (int rank = 0; machine && rank < plan_size(held); rank++)
        if (check_seat(machine, held, rank, error) < 0)
            return NULL;
    return machine;
}

int allocation_first_remote_rank(const struct plan *plan)
{
    if (!scheduler_is_this_machine(plan_host_name(plan, 0)))
        return 0;
    for (int rank = 1; rank < plan_size(plan); rank++)
        if (plan_seat(plan, rank)->host != plan_seat(plan, 0)->host)
            return rank;
    return -1;
}
