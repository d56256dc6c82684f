/* The mapper for jsrun's resource sets. */
#include <assert.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/bounds.h"
#include "placement/mappers/deal.h"
#include "placement/mappers/jsrun/partition.h"
#include "placement/mappers/mappers.h"
#include "placement/model/draft.h"
#include "placement/model/request.h"

struct placed_set {
    int host;
    int index; /* in the partition of the host's node */
};

struct mapper {
    struct plan *plan;
    const struct resource_sets *request;
    struct error *error;

    const struct node *node; /* the latest that was partitioned */
    struct partition partition;

    struct placed_set *sets;
    int set_count;
    bool cores_shared;
};

static const struct partition *partition_of(struct mapper *mapper, int host)
{
    const struct node *node = cluster_node(mapper->plan->cluster, host);
    if (node != mapper->node) {
        partition_clear(&mapper->partition);
        mapper->partition = partition_node(mapper->request, node);
        mapper->node = node;
    }
    return &mapper->partition;
}

/* How many of the host's sets its allotment holds. Each takes a slot, and its cores' CPUs. */
static int sets_allotted(struct mapper *mapper, int host)
{
    const struct partition *partition = partition_of(mapper, host);
    const struct cluster *cluster = mapper->plan->cluster;
    int cpus = cluster_allotment(cluster, host).cpus, count = 0;
    int most = cluster_rank_limit(cluster, host, 1, false);
    for (int taken = 0; count < partition->count && count < most; count++) {
        FOR_EACH_ID (core, partition->sets[count].cores)
            taken += cluster_node(cluster, host)->cores[core].cpu_count;
        if (cpus && taken > cpus)
            break;
    }
    return count;
}

static int explain_shortage(struct mapper *mapper, int host)
{
    const struct partition *partition = partition_of(mapper, host);
    const struct node *node = cluster_node(mapper->plan->cluster, host);
    int gpus = node->machine->gpus.count;
    error_add(mapper->error, "a set takes %d core%s, %d GPU%s and %d MiB", partition->cores,
              plural(partition->cores), partition->gpus, plural(partition->gpus),
              mapper->request->memory_mib);
    error_add(mapper->error, "%s has %d core%s on %d socket%s, %d GPU%s and %lld MiB",
              cluster_name(mapper->plan->cluster, host), node->core_count, plural(node->core_count),
              node->package_count, plural(node->package_count), gpus, plural(gpus),
              node->usable_mib);
    struct allotment allotment = cluster_allotment(mapper->plan->cluster, host);
    int allotted = allotment.cpus ? allotment.cpus : allotment.slots;
    if (sets_allotted(mapper, host) < partition->count)
        error_add(mapper->error, "the job has %d %s%s there", allotted,
                  allotment.cpus ? "CPU" : "slot", plural(allotted));

    const struct latency_priority *priority = &mapper->request->priority;
    if (priority->insist_cpu_cpu || priority->insist_gpu_cpu || priority->insist_gpu_gpu)
        error_add(mapper->error, "-l in capitals keeps each set on one socket; write it in lower "
                                 "case to make that a preference");
    mapper->error->shortage = true;
    return -1;
}

/* 0 for as many as fit. */
static int sets_asked_for(const struct resource_sets *request)
{
    if (request->count > 0)
        return request->count;
    if (request->count == 0 && request->tasks && request->tasks_per_set)
        return howmany(request->tasks, request->tasks_per_set);
    return 0;
}

static int place_sets(struct mapper *mapper, const int *hosts, int host_count)
{
    const struct resource_sets *request = mapper->request;
    int asked = sets_asked_for(request);
    int enough = asked ? asked : request->tasks ? request->tasks : MAX_RANKS + 1;
    for (int i = 0; i < host_count && mapper->set_count < enough; i++) {
        const struct partition *partition = partition_of(mapper, hosts[i]);
        int count = sets_allotted(mapper, hosts[i]);
        if (count < partition->wanted && count < enough - mapper->set_count) {
            error_set(mapper->error, "there is no room for %d resource set%s on %s",
                      partition->wanted, plural(partition->wanted),
                      cluster_name(mapper->plan->cluster, hosts[i]));
            return explain_shortage(mapper, hosts[i]);
        }
        for (int index = 0; index < count && mapper->set_count < enough; index++)
            APPEND(mapper->sets, mapper->set_count, (struct placed_set){hosts[i], index});
    }
    if (mapper->set_count == 0)
        error_set(mapper->error, "not one resource set fits");
    else if (mapper->set_count < asked)
        error_set(mapper->error, "%d resource sets do not fit on %d host%s", asked, host_count,
                  plural(host_count));
    else
        return 0;
    return explain_shortage(mapper, hosts[0]);
}

/* The pieces of a set that its tasks are bound to: cores, or their hardware threads. */
struct pieces {
    hwloc_cpuset_t *list;
    int count;
};

static struct pieces cut_pieces(const struct mapper *mapper, const struct resource_set *set)
{
    struct pieces pieces = {0};
    FOR_EACH_ID (index, set->cores) {
        const struct core *core = &mapper->node->cores[index];
        if (mapper->request->binding != TASKS_PACKED_THREADS) {
            APPEND(pieces.list, pieces.count, set_copy(core->cpus));
            continue;
        }
        FOR_EACH_ID (cpu, core->cpus) {
            APPEND(pieces.list, pieces.count, set_new());
            hwloc_bitmap_set(pieces.list[pieces.count - 1], cpu);
        }
    }
    return pieces;
}

static void join_pieces(const struct pieces *pieces, long long first, int count,
                        hwloc_cpuset_t cpus)
{
    assert(pieces->count > 0);
    hwloc_bitmap_zero(cpus);
    for (int i = 0; i < count; i++)
        hwloc_bitmap_or(cpus, cpus, pieces->list[(first + i) % pieces->count]);
}

static int seat_set(struct mapper *mapper, int number, const int *ranks, int tasks)
{
    const struct resource_sets *request = mapper->request;
    const struct placed_set *placed = &mapper->sets[number];
    const struct resource_set *set = &partition_of(mapper, placed->host)->sets[placed->index];
    struct pieces pieces = cut_pieces(mapper, set);
    bool whole = request->binding == TASKS_WHOLE_SET || request->binding == TASKS_UNBOUND;
    int width = whole ? pieces.count : request->binding_width ? request->binding_width : 1;
    int status = 0;
    if (width > pieces.count)
        status = error_set(mapper->error,
                           "--bind gives each task %d %s, but a resource set has %d; "
                           "bind fewer, or raise -c",
                           width, request->binding == TASKS_PACKED_THREADS ? "threads" : "cores",
                           pieces.count);

    hwloc_cpuset_t cpus = set_new(), set_cpus = set_new();
    join_pieces(&pieces, 0, pieces.count, set_cpus);
    for (int task = 0; status == 0 && task < tasks && ranks[task] < mapper->plan->size; task++) {
        long long first = (long long)task * width;
        mapper->cores_shared |= whole ? task >= pieces.count : first + width > pieces.count;
        if (request->binding == TASKS_PROPORTIONAL)
            first = (long long)task * pieces.count / tasks;
        join_pieces(&pieces, first, width, cpus);
        struct binding binding = {.cpus = cpus, .set_cpus = set_cpus, .gpus = set->gpus};
        mapper->plan->seats[ranks[task]] =
            (struct seat){.binding = draft_share(mapper->plan, mapper->node, binding),
                          .host = placed->host,
                          .resource_set = number};
    }
    for (int i = 0; i < pieces.count; i++)
        hwloc_bitmap_free(pieces.list[i]);
    free(pieces.list);
    hwloc_bitmap_free(cpus);
    hwloc_bitmap_free(set_cpus);
    return status;
}

static int seat_tasks(struct mapper *mapper, int dealt_block)
{
    const struct resource_sets *request = mapper->request;
    int sets = mapper->set_count;
    long long room = (long long)sets * (request->tasks_per_set ? request->tasks_per_set : 1);
    if (request->tasks_per_set && request->tasks > room)
        return error_shortage(mapper->error, "%d tasks do not fit in %d resource set%s of %d",
                              request->tasks, sets, plural(sets), request->tasks_per_set);
    /* deal_ranks fills every set to its size, so the limit applies to that total. */
    long long size = request->tasks && room <= MAX_RANKS ? request->tasks : room;
    if (draft_set_size(mapper->plan, size, mapper->error) < 0)
        return -1;

    /* With both -a and -p the sets keep their size, and the dealing stops early. */
    int status = 0, *sizes = NEW(int, sets);
    for (int i = 0; i < sets; i++)
        sizes[i] = request->tasks_per_set ? request->tasks_per_set
                                          : (int)(size / sets) + (i < size % sets);
    int *ranks = deal_ranks(sizes, sets, dealt_block ? dealt_block : DEAL_PACKED);
    for (int i = 0, slot = 0; i < sets && status == 0; slot += sizes[i++])
        status = seat_set(mapper, i, ranks + slot, sizes[i]);
    free(sizes);
    free(ranks);
    return status;
}

/* A set's tasks may pass the slots, which on jsrun's machines are cores, but not max_slots. */
static int check_max_slots(const struct plan *plan, struct error *error)
{
    int *tasks = NEW(int, cluster_host_count(plan->cluster)), status = 0;
    for (int rank = 0; rank < plan->size; rank++)
        tasks[plan->seats[rank].host]++;
    for (int host = 0; host < cluster_host_count(plan->cluster) && status == 0; host++)
        status = cluster_check_limit(plan->cluster, host, tasks[host], 1, true, error);
    free(tasks);
    return status;
}

static int map(struct plan *plan, const struct request *request, struct warnings *warnings,
               struct error *error)
{
    const struct resource_sets *sets = &request->sets;
    if (sets->count > 0 && sets->per_host && sets->count % sets->per_host != 0)
        return error_shortage(error, "-r %d must divide -n %d", sets->per_host, sets->count);

    struct mapper mapper = {.plan = plan, .request = sets, .error = error};
    int host_count, *hosts = request_hosts(request, plan->cluster, &host_count, error);
    bool mapped = hosts && place_sets(&mapper, hosts, host_count) == 0 &&
                  seat_tasks(&mapper, request->dealt_block) == 0 &&
                  check_max_slots(plan, error) == 0 && draft_assign_apps(plan, error) == 0;
    if (mapped && mapper.cores_shared)
        error_set(warnings_add(warnings), "tasks share a core, since a resource set has too few "
                                          "for them; raise -c");
    partition_clear(&mapper.partition);
    free(mapper.sets);
    free(hosts);
    return mapped ? 0 : -1;
}

static bool asks_for_gpus(const struct request *request)
{
    return request->sets.gpus || request->gpus.stated || request->gpus.choice_count > 0;
}

const struct mapper_ops resource_sets_mapper = {.map = map, .asks_for_gpus = asks_for_gpus};
