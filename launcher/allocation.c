#include "launcher/allocation.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "launcher/hardware.h"
#include "launcher/hosts.h"
#include "placement/base/sets.h"
#include "placement/cluster/hostlist.h"
#include "placement/erf/erf.h"

struct known_machine {
    const char *topology; /* NULL for this one */
    const struct gpu_descriptions *gpus;
    struct machine *machine;
};

struct known_node {
    struct core_spec spec;
    struct node *node;
};

struct allocation {
    char own_name[HOST_NAME_MAX + 1];
    enum machine_detail detail;
    struct cluster *cluster;
    struct known_machine *machines;
    struct known_node *nodes;
    int machine_count, node_count;
};

static bool is_this_machine(const struct allocation *allocation, const char *host)
{
    const char *slurm_name =
        hosts_scheduler() == SCHEDULER_SLURM ? getenv("SLURMD_NODENAME") : NULL;
    return host_name_same(host, allocation->own_name) ||
           (slurm_name && host_name_same(host, slurm_name));
}

static const struct machine *machine_for(struct allocation *allocation, const char *topology,
                                         const struct gpu_descriptions *gpus, struct error *error)
{
    for (int i = 0; i < allocation->machine_count; i++) {
        const struct known_machine *known = &allocation->machines[i];
        bool same = topology && known->topology ? strcmp(known->topology, topology) == 0
                                                : known->topology == topology;
        if (same && known->gpus == gpus)
            return known->machine;
    }
    struct machine *machine = hardware_load(topology, gpus, allocation->detail, error);
    if (machine)
        APPEND(allocation->machines, allocation->machine_count,
               (struct known_machine){topology, gpus, machine});
    return machine;
}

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

static int equip_hosts(struct allocation *allocation, const struct invocation *invocation,
                       const struct site *site, struct error *error)
{
    struct host_settings *settings = site_settings(site, allocation->cluster);
    int status = 0;
    /* A login node need not fit the settings for compute nodes, unless an ERF puts ranks on it. */
    const struct erf *erf = invocation->request.erf;
    const struct cluster *cluster = allocation->cluster;
    int count = erf && cluster_host_count(cluster) > cluster_compute_count(cluster) &&
                        erf_uses_launch_host(erf, cluster)
                    ? cluster_host_count(cluster)
                    : cluster_compute_count(cluster);
    for (int host = 0; host < count && status == 0; host++) {
        struct core_spec *spec = &settings[host].spec;
        if (site->jobs_may_specialize) {
            spec->job_unit = invocation->spec_unit;
            spec->job_count = invocation->spec_count;
        }
        const char *topology =
            invocation->topology ? invocation->topology : settings[host].topology;
        const struct machine *machine =
            machine_for(allocation, topology, settings[host].gpus, error);
        const struct node *node = machine ? node_for(allocation, machine, spec, error) : NULL;
        if (machine && !node)
            error_prefix(error, "%s", cluster_name(allocation->cluster, host));
        cluster_set_node(allocation->cluster, host, node);
        status = node ? 0 : -1;
    }
    free(settings);
    return status;
}

struct allocation *allocation_create(const struct invocation *invocation, const struct site *site,
                                     enum machine_detail detail, struct warnings *warnings,
                                     struct error *error)
{
    struct allocation *allocation = NEW(struct allocation, 1);
    allocation->detail = detail;
    gethostname(allocation->own_name, sizeof allocation->own_name - 1);
    allocation->cluster = hosts_find(invocation, allocation->own_name, warnings, error);

    if (invocation->spec_unit && !site->jobs_may_specialize)
        error_set(warnings_add(warnings),
                  "--%s-spec has no effect, since the site has turned AllowSpecResourcesUsage off",
                  invocation->spec_unit == CORE_SPEC_CORES ? "core" : "thread");
    if (allocation->cluster && equip_hosts(allocation, invocation, site, error) == 0)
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
    for (int i = 0; i < allocation->machine_count; i++)
        machine_destroy(allocation->machines[i].machine);
    free(allocation->nodes);
    free(allocation->machines);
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

/* Its GPUs do not matter here, so any earlier discovery serves. */
static const struct machine *this_machine(struct allocation *allocation, struct error *error)
{
    for (int i = 0; i < allocation->machine_count; i++)
        if (!allocation->machines[i].topology)
            return allocation->machines[i].machine;
    allocation->detail = MACHINE_WITHOUT_GPUS;
    return machine_for(allocation, NULL, NULL, error);
}

int allocation_check_seats(struct allocation *allocation, const struct plan *plan,
                           struct error *error)
{
    const struct machine *machine = this_machine(allocation, error);
    for (int rank = 0; machine && rank < plan_size(plan); rank++)
        if (check_seat(machine, plan, rank, error) < 0)
            return -1;
    return machine ? 0 : -1;
}

const struct machine *allocation_carrier(struct allocation *allocation, const struct plan *plan,
                                         struct error *error)
{
    for (int rank = 0; rank < plan_size(plan); rank++) {
        const char *host = plan_host_name(plan, rank);
        if (plan_seat(plan, rank)->host != plan_seat(plan, 0)->host ||
            !is_this_machine(allocation, host)) {
            error_set(error,
                      "rank %d is planned for %s, but the local engine launches on this machine "
                      "(%s) alone; --dry-run shows the plan",
                      rank, host, allocation->own_name);
            return NULL;
        }
    }
    return allocation_check_seats(allocation, plan, error) < 0 ? NULL
                                                               : this_machine(allocation, error);
}
