#include "placement/mappers/pinning/pin.h"

#include <stdlib.h>

#include "placement/mappers/pinning/rules.h"
#include "placement/model/draft.h"

/* The bindings that the ranks of a host take in turn. Like hosts with as many ranks share one. */
struct cycle {
    const struct node *node;
    int ranks;
    const struct binding **bindings;
    int count;
};

static long long list_length(const struct pinning *pinning)
{
    return pinning->list.count ? pinning->list.entries[pinning->list.count - 1].end : 0;
}

static int pin_to_list(const struct pinning *pinning, const struct node *node, int ranks,
                       struct cpusets *seats, struct error *error)
{
    if (pinning->surplus == SURPLUS_REFUSED && ranks > list_length(pinning))
        return error_set(error, "there are %d ranks, but %lld mask%s; give one for each", ranks,
                         list_length(pinning), plural(list_length(pinning)));
    for (int rank = 0; rank < ranks && rank < list_length(pinning); rank++) {
        hwloc_const_cpuset_t listed = id_map_at(&pinning->list, rank);
        FOR_EACH_ID (cpu, listed)
            if (!hwloc_bitmap_isset(node->cpus, cpu))
                return error_set(error, "the binding names CPU %d, which %s; choose among %s", cpu,
                                 node_cpu_absence(node, cpu), set_brief(node->cpus).text);
        cpusets_add(seats, set_copy(listed));
    }
    return 0;
}

static void pin_in_kernel_order(int width, struct pin_host host, struct cpusets *seats)
{
    struct cpusets threads = {0};
    FOR_EACH_ID (cpu, host.cpus) {
        cpusets_add(&threads, set_new());
        hwloc_bitmap_set(threads.list[threads.count - 1], cpu);
    }
    for (long long rank = 0; rank < host.ranks && rank < threads.count; rank++)
        cpusets_add(seats, cpusets_join(&threads, rank * width, width));
    cpusets_clear(&threads);
}

static void keep_first_threads(const struct machine *machine, hwloc_cpuset_t cpus)
{
    struct cpusets cores = cpusets_of_type(machine, HWLOC_OBJ_CORE, cpus);
    hwloc_bitmap_zero(cpus);
    for (int i = 0; i < cores.count; i++)
        hwloc_bitmap_set(cpus, hwloc_bitmap_first(cores.list[i]));
    cpusets_clear(&cores);
}

static int list_seats(const struct pinning *pinning, const struct node *node, struct pin_host host,
                      struct cpusets *seats, struct error *error)
{
    if (hwloc_bitmap_iszero(host.cpus))
        return error_set(error,
                         "the lists of processors leave none of the job's CPUs, which are %s",
                         set_brief(node->cpus).text);
    switch (pinning->rule) {
    case PIN_LIST:
        return pin_to_list(pinning, node, host.ranks, seats, error);
    case PIN_OBJECTS:
        return pin_to_objects(pinning, host, seats, error);
    case PIN_DOMAINS:
        return pin_to_domains(pinning, host, seats, error);
    default:
        pin_in_kernel_order(pinning->width, host, seats);
        return 0;
    }
}

static int fill_cycle(struct plan *plan, const struct pinning *pinning, struct cycle *cycle,
                      struct error *error)
{
    const struct node *node = cycle->node;
    hwloc_cpuset_t cpus =
        set_common(node->cpus, pinning->included ? pinning->included : node->cpus);
    if (pinning->excluded)
        hwloc_bitmap_andnot(cpus, cpus, pinning->excluded);
    struct cpusets seats = {0};
    int status = list_seats(pinning, node, (struct pin_host){node->machine, cpus, cycle->ranks},
                            &seats, error);
    for (int i = 0; i < seats.count; i++) {
        if (pinning->first_threads)
            keep_first_threads(node->machine, seats.list[i]);
        APPEND(cycle->bindings, cycle->count,
               draft_share(plan, node, (struct binding){.cpus = seats.list[i]}));
    }
    cpusets_clear(&seats);
    hwloc_bitmap_free(cpus);
    return status;
}

static void note_missing_cpus(const struct plan *plan, const struct pinning *pinning,
                              struct warnings *warnings)
{
    const struct node *node = plan_node(plan, 0);
    if (pinning->included && !hwloc_bitmap_isincluded(pinning->included, node->cpus))
        error_set(warnings_add(warnings),
                  "the list of processors is %s, but on %s the job has %s; the others are left out",
                  set_brief(pinning->included).text, plan_host_name(plan, 0),
                  set_brief(node->cpus).text);
}

int pinning_apply(struct plan *plan, const struct pinning *pinning, struct warnings *warnings,
                  struct error *error)
{
    if (pinning->rule <= PIN_NONE)
        return 0;
    int host_count = cluster_host_count(plan->cluster), cycle_count = 0, status = 0;
    struct {
        int ranks, seated, cycle;
    } *hosts = alloc_zeroed(host_count, sizeof *hosts);
    for (int rank = 0; rank < plan->size; rank++)
        hosts[plan->seats[rank].host].ranks++;

    struct cycle *cycles = NULL;
    for (int host = 0; host < host_count && status == 0; host++) {
        struct cycle wanted = {cluster_node(plan->cluster, host), hosts[host].ranks};
        int i = 0;
        while (i < cycle_count &&
               (cycles[i].node != wanted.node || cycles[i].ranks != wanted.ranks))
            i++;
        hosts[host].cycle = i;
        if (i < cycle_count || wanted.ranks == 0)
            continue;
        if (fill_cycle(plan, pinning, &wanted, error) < 0)
            status = error_prefix(error, "%s", cluster_name(plan->cluster, host));
        APPEND(cycles, cycle_count, wanted);
    }

    for (struct seat *seat = plan->seats; seat != plan->seats + plan->size && cycles && status == 0;
         seat++) {
        const struct cycle *cycle = &cycles[hosts[seat->host].cycle];
        int local_rank = hosts[seat->host].seated++;
        if (local_rank < cycle->count || pinning->surplus != SURPLUS_UNBOUND)
            seat->binding = cycle->bindings[local_rank % cycle->count];
    }
    note_missing_cpus(plan, pinning, warnings);
    for (int i = 0; i < cycle_count; i++)
        free(cycles[i].bindings);
    free(cycles);
    free(hosts);
    return status;
}

void pinning_clear(struct pinning *pinning)
{
    id_map_clear(&pinning->list);
    hwloc_bitmap_free(pinning->included);
    hwloc_bitmap_free(pinning->excluded);
    *pinning = (struct pinning){0};
}
