#include "launcher/ledger/claim.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/sets.h"
#include "base/text.h"
#include "placement/mappers/gpu/hold.h"
#include "placement/mappers/slurm/gpu_counts.h"
#include "placement/model/request.h"

struct holding *claim_add_host(struct claim *claim, char *host)
{
    APPEND(claim->hosts, claim->count, (struct holding){host, set_new(), set_new()});
    return &claim->hosts[claim->count - 1];
}

void claim_clear(struct claim *claim)
{
    for (int host = 0; host < claim->count; host++) {
        struct holding *holding = &claim->hosts[host];
        for (int i = 0; i < holding->gpu_count; i++)
            free(holding->gpus[i].identity);
        free(holding->gpus);
        free(holding->host);
        hwloc_bitmap_free(holding->cpus);
        hwloc_bitmap_free(holding->spare);
    }
    free(claim->hosts);
    *claim = (struct claim){0};
}

static void add_gpus(struct holding *holding, const struct node *node, hwloc_const_bitmap_t gpus,
                     long long mib)
{
    FOR_EACH_ID (index, gpus) {
        const struct gpu *gpu = &node->machine->gpus.list[index];
        int known = 0;
        while (known < holding->gpu_count &&
               strcmp(holding->gpus[known].identity, gpu->identity) != 0)
            known++;
        if (known == holding->gpu_count)
            APPEND(holding->gpus, holding->gpu_count,
                   (struct held_gpu){alloc_string(gpu->identity), gpu->number, mib});
    }
}

static long long reserved_mib(const struct plan *plan, int rank)
{
    const struct gpu_request *request = &plan_request(plan)->gpus;
    if (request->choice_count == 0)
        return request->need.mib;
    const struct gpu_choice *choice = &request->choices[plan_alternative(plan)];
    struct step step = {.terms = choice->terms, .term_count = choice->count};
    /* A seat's resource set is the rank that the mapper gave it, before any --rank-order. */
    return step_term_of(&step, plan_seat(plan, rank)->resource_set)->need.mib;
}

/* How much of the scheduler's allotment a holding uses. Ranks that share a core, as a resource
 * set's may, count as one slot. */
static int count_allotted(const struct plan *plan, const struct holding *holding)
{
    int host = cluster_find(plan_cluster(plan), holding->host);
    struct allotment allotment = cluster_allotment(plan_cluster(plan), host);
    if (allotment.cpus)
        return MIN(hwloc_bitmap_weight(holding->cpus), allotment.cpus);
    int cores = node_cores_touched(cluster_node(plan_cluster(plan), host), holding->cpus);
    return MIN(MIN(plan_ranks_on(plan, host), cores), allotment.slots);
}

struct claim claim_of_plan(const struct plan *plan)
{
    plan = plan_universe(plan);
    struct claim claim = {0};
    int *places = NEW(int, cluster_host_count(plan_cluster(plan))); /* in the claim, from 1 */
    for (int rank = 0; rank < plan_size(plan); rank++) {
        const struct seat *seat = plan_seat(plan, rank);
        const struct node *node = plan_node(plan, rank);
        if (!places[seat->host]) {
            claim_add_host(&claim, alloc_string(plan_host_name(plan, rank)));
            places[seat->host] = claim.count;
        }
        struct holding *holding = &claim.hosts[places[seat->host] - 1];
        plan_add_needed_cpus(plan, rank, holding->cpus);
        hwloc_bitmap_or(holding->spare, holding->spare, seat->binding->set_cpus);
        if (seat->binding->gpus)
            add_gpus(holding, node, seat->binding->gpus, reserved_mib(plan, rank));
    }
    for (int i = 0; i < claim.count; i++) {
        struct holding *holding = &claim.hosts[i];
        hwloc_bitmap_andnot(holding->spare, holding->spare, holding->cpus);
        holding->allotted = count_allotted(plan, holding);
    }
    free(places);
    return claim;
}

static void add_eligible_gpus(struct holding *holding, const struct gpu_need *need,
                              const struct node *node)
{
    hwloc_bitmap_t eligible = gpus_eligible(need, node, NULL);
    add_gpus(holding, node, eligible, 0);
    hwloc_bitmap_free(eligible);
}

static void add_usable_gpus(struct holding *holding, const struct gpu_request *request,
                            const struct node *node)
{
    if (request->choice_count == 0)
        add_eligible_gpus(holding, &request->need, node);
    for (int choice = 0; choice < request->choice_count; choice++)
        for (int term = 0; term < request->choices[choice].count; term++)
            add_eligible_gpus(holding, &request->choices[choice].terms[term].need, node);
}

/* Whether the request leaves no choice of hosts. */
static bool hosts_are_named(const struct plan *ideal)
{
    const struct request *request = plan_request(ideal);
    return request_is_explicit(request) ||
           (request->hosts.wanted.count > 0 && request->hosts.max <= request->hosts.wanted.count);
}

struct claim claim_while_waiting(const struct plan *ideal)
{
    const struct request *request = plan_request(ideal);
    const struct cluster *cluster = plan_cluster(ideal);
    struct claim claim = claim_of_plan(ideal);
    if (request->mapper->names_gpus)
        return claim;

    bool has_gpus = claim_gpu_count(&claim) > 0;
    struct error unused;
    int count = 0,
        *hosts = hosts_are_named(ideal) ? NULL : request_hosts(request, cluster, &count, &unused);
    for (int i = 0; i < count; i++)
        if (plan_ranks_on(ideal, hosts[i]) == 0)
            claim_add_host(&claim, alloc_string(cluster_name(cluster, hosts[i])));
    free(hosts);

    for (int i = 0; i < claim.count; i++) {
        struct holding *holding = &claim.hosts[i];
        const struct node *node = cluster_node(cluster, cluster_find(cluster, holding->host));
        hwloc_bitmap_zero(holding->spare);
        if (has_gpus)
            add_usable_gpus(holding, &request->gpus, node);
        else if (!request_is_explicit(request))
            hwloc_bitmap_copy(holding->cpus, node->cpus);
    }
    return claim;
}

void claim_add_cpus_on(const struct claim *claim, const char *host, hwloc_cpuset_t cpus)
{
    for (int i = 0; i < claim->count; i++)
        if (strcmp(claim->hosts[i].host, host) == 0)
            hwloc_bitmap_or(cpus, cpus, claim->hosts[i].cpus);
}

int claim_gpu_count(const struct claim *claim)
{
    int count = 0;
    for (int i = 0; i < claim->count; i++)
        count += claim->hosts[i].gpu_count;
    return count;
}

char *holding_list_gpus(const struct holding *holding)
{
    struct text list;
    FILE *out = text_open(&list);
    for (int i = 0; i < holding->gpu_count; i++) {
        fputs(i > 0 ? "," : "", out);
        if (holding->gpus[i].number >= 0)
            fprintf(out, "%d", holding->gpus[i].number);
        else
            fputs(holding->gpus[i].identity, out);
    }
    return text_close(&list);
}
