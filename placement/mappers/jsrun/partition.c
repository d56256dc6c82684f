#include "placement/mappers/jsrun/partition.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/sets.h"
#include "placement/mappers/gpu/share.h"

enum { ANY_SOCKET = -1 };

/* Cores or GPUs that no set has yet. */
struct pool {
    hwloc_bitmap_t free;
    int *socket_of;
};

struct allocator {
    const struct resource_sets *request;
    const struct node *node;
    struct pool cores, gpus;
    int cores_each, gpus_each;
};

static int pool_count(const struct pool *pool, int socket)
{
    int count = 0;
    FOR_EACH_ID (item, pool->free)
        count += socket == ANY_SOCKET || pool->socket_of[item] == socket;
    return count;
}

/* Takes the lowest, and returns how many are still wanted. */
static int pool_take(struct pool *pool, int socket, int wanted, hwloc_bitmap_t taken)
{
    FOR_EACH_ID (item, pool->free) {
        if (wanted > 0 && (socket == ANY_SOCKET || pool->socket_of[item] == socket)) {
            hwloc_bitmap_clr(pool->free, item);
            hwloc_bitmap_set(taken, item);
            wanted--;
        }
    }
    return wanted;
}

static bool socket_holds(const struct allocator *allocator, int socket, int cores, int gpus)
{
    return pool_count(&allocator->cores, socket) >= cores &&
           pool_count(&allocator->gpus, socket) >= gpus;
}

/* The socket of the lowest free GPU, or else core, that still holds this much. */
static int first_socket_with(const struct allocator *allocator, int cores, int gpus)
{
    const struct pool *pool = gpus > 0 ? &allocator->gpus : &allocator->cores;
    int rejected = ANY_SOCKET;
    FOR_EACH_ID (item, pool->free) {
        int socket = pool->socket_of[item];
        if (socket != rejected && socket_holds(allocator, socket, cores, gpus))
            return socket;
        rejected = socket;
    }
    return ANY_SOCKET;
}

/* The socket's lowest free core, or the lowest that is nearest to the set's GPUs. */
static bool take_core(struct allocator *allocator, int socket, struct resource_set *set)
{
    struct pool *pool = &allocator->cores;
    const struct node *node = allocator->node;
    for (int reach = 0; allocator->request->priority.cores_nearest_gpus && reach < REACH_SOCKET;
         reach++) {
        FOR_EACH_ID (core, pool->free) {
            if (pool->socket_of[core] == socket &&
                gpus_reach(node, set->gpus, reach, node->cores[core].cpus)) {
                hwloc_bitmap_clr(pool->free, core);
                hwloc_bitmap_set(set->cores, core);
                return true;
            }
        }
    }
    return pool_take(pool, socket, 1, set->cores) == 0;
}

/* Splits the cores evenly over the sockets of the set's GPUs; returns how many did not fit. */
static int take_cores_beside_gpus(struct allocator *allocator, struct resource_set *set)
{
    hwloc_bitmap_t sockets = set_new();
    FOR_EACH_ID (gpu, set->gpus)
        hwloc_bitmap_set(sockets, allocator->gpus.socket_of[gpu]);

    int wanted = allocator->cores_each;
    for (int before = wanted + 1; wanted > 0 && wanted < before;) {
        before = wanted;
        FOR_EACH_ID (socket, sockets)
            if (wanted > 0 && take_core(allocator, socket, set))
                wanted--;
    }
    hwloc_bitmap_free(sockets);
    return wanted;
}

static bool take_set(struct allocator *allocator, int socket, struct resource_set *set)
{
    const struct latency_priority *priority = &allocator->request->priority;
    int cores = allocator->cores_each, gpus = allocator->gpus_each;
    if (!socket_holds(allocator, socket, cores, gpus))
        return false;

    int gpu_socket = socket, core_socket = socket;
    if (socket == ANY_SOCKET) {
        gpu_socket = first_socket_with(allocator, cores, gpus);
        if (priority->cores_together_first || priority->insist_cpu_cpu)
            core_socket =
                gpu_socket != ANY_SOCKET ? gpu_socket : first_socket_with(allocator, cores, 0);
        if (gpu_socket == ANY_SOCKET)
            gpu_socket = first_socket_with(allocator, 0, gpus);
    }
    if ((priority->insist_gpu_gpu && gpu_socket == ANY_SOCKET) ||
        (priority->insist_cpu_cpu && core_socket == ANY_SOCKET))
        return false;

    pool_take(&allocator->gpus, gpu_socket, gpus, set->gpus);
    if (core_socket == ANY_SOCKET)
        cores = take_cores_beside_gpus(allocator, set);
    bool far_cores =
        gpus > 0 && cores > 0 && (core_socket == ANY_SOCKET || core_socket != gpu_socket);
    while (core_socket != ANY_SOCKET && cores > 0 && take_core(allocator, core_socket, set))
        cores--;
    pool_take(&allocator->cores, core_socket, cores, set->cores);
    return !(priority->insist_gpu_cpu && far_cores);
}

static struct allocator allocator_create(const struct resource_sets *request,
                                         const struct node *node)
{
    const struct gpus *gpus = &node->machine->gpus;
    struct allocator allocator = {.request = request,
                                  .node = node,
                                  .cores = {set_new(), NEW(int, node->core_count)},
                                  .gpus = {set_new(), NEW(int, gpus->count)}};
    for (int core = 0; core < node->core_count; core++) {
        hwloc_bitmap_set(allocator.cores.free, core);
        allocator.cores.socket_of[core] = node->cores[core].package;
    }
    for (int gpu = 0; gpu < gpus->count; gpu++) {
        if (!node_gpu_use(node, gpu).closed)
            hwloc_bitmap_set(allocator.gpus.free, gpu);
        for (int socket = node->package_count - 1; socket >= 0; socket--)
            if (hwloc_bitmap_intersects(node->packages[socket].cpus,
                                        gpus->list[gpu].reach[REACH_SOCKET]))
                allocator.gpus.socket_of[gpu] = socket;
    }
    return allocator;
}

static int sets_wanted(const struct resource_sets *request, const struct node *node)
{
    if (request->per_host)
        return request->per_host;
    if (request->per_socket)
        return request->per_socket * node->package_count;
    return request->count == SETS_ALL ? 1 : 0;
}

/* "All" is shared among the sets of a host. */
static int share(int asked, int available, int sets)
{
    if (asked != SETS_ALL)
        return asked;
    return sets && available ? MAX(available / sets, 1) : available;
}

struct partition partition_node(const struct resource_sets *request, const struct node *node)
{
    struct partition partition = {.wanted = sets_wanted(request, node)};
    struct allocator allocator = allocator_create(request, node);
    int cores = share(request->cores, node->core_count, partition.wanted);
    allocator.cores_each = partition.cores = MAX(cores, 1);
    allocator.gpus_each = partition.gpus =
        share(request->gpus, node->machine->gpus.count, partition.wanted);

    while (!partition.wanted || partition.count < partition.wanted) {
        long long mib = (long long)request->memory_mib * (partition.count + 1);
        int socket = request->per_socket ? partition.count / request->per_socket : ANY_SOCKET;
        struct resource_set set = {set_new(), set_new()};
        if ((node->usable_mib > 0 && mib > node->usable_mib) ||
            !take_set(&allocator, socket, &set)) {
            hwloc_bitmap_free(set.cores);
            hwloc_bitmap_free(set.gpus);
            break;
        }
        APPEND(partition.sets, partition.count, set);
    }
    hwloc_bitmap_free(allocator.cores.free);
    hwloc_bitmap_free(allocator.gpus.free);
    free(allocator.cores.socket_of);
    free(allocator.gpus.socket_of);
    return partition;
}

void partition_clear(struct partition *partition)
{
    for (int i = 0; i < partition->count; i++) {
        hwloc_bitmap_free(partition->sets[i].cores);
        hwloc_bitmap_free(partition->sets[i].gpus);
    }
    free(partition->sets);
    *partition = (struct partition){0};
}
