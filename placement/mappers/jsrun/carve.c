#include "placement/mappers/jsrun/carve.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/sets.h"

enum { ANY_SOCKET = -1 };

/* Cores or GPUs that no set has yet. */
struct stock {
    hwloc_bitmap_t free;
    int *socket_of;
};

struct carver {
    const struct resource_sets *request;
    struct stock cores, gpus;
    int cores_each, gpus_each;
};

static int stock_count(const struct stock *stock, int socket)
{
    int count = 0;
    FOR_EACH_ID (item, stock->free)
        count += socket == ANY_SOCKET || stock->socket_of[item] == socket;
    return count;
}

/* Takes the lowest, and returns how many are still wanted. */
static int stock_take(struct stock *stock, int socket, int wanted, hwloc_bitmap_t taken)
{
    FOR_EACH_ID (item, stock->free) {
        if (wanted > 0 && (socket == ANY_SOCKET || stock->socket_of[item] == socket)) {
            hwloc_bitmap_clr(stock->free, item);
            hwloc_bitmap_set(taken, item);
            wanted--;
        }
    }
    return wanted;
}

static bool socket_holds(const struct carver *carver, int socket, int cores, int gpus)
{
    return stock_count(&carver->cores, socket) >= cores &&
           stock_count(&carver->gpus, socket) >= gpus;
}

/* The socket of the lowest free GPU, or else core, that still holds this much. */
static int first_socket_with(const struct carver *carver, int cores, int gpus)
{
    const struct stock *stock = gpus > 0 ? &carver->gpus : &carver->cores;
    int rejected = ANY_SOCKET;
    FOR_EACH_ID (item, stock->free) {
        int socket = stock->socket_of[item];
        if (socket != rejected && socket_holds(carver, socket, cores, gpus))
            return socket;
        rejected = socket;
    }
    return ANY_SOCKET;
}

/* Splits the cores evenly over the sockets of the set's GPUs; returns how many did not fit. */
static int take_cores_beside_gpus(struct carver *carver, struct carved_set *set)
{
    hwloc_bitmap_t sockets = set_new();
    FOR_EACH_ID (gpu, set->gpus)
        hwloc_bitmap_set(sockets, carver->gpus.socket_of[gpu]);

    int wanted = carver->cores_each;
    for (int before = wanted + 1; wanted > 0 && wanted < before;) {
        before = wanted;
        FOR_EACH_ID (socket, sockets)
            if (wanted > 0 && stock_take(&carver->cores, socket, 1, set->cores) == 0)
                wanted--;
    }
    hwloc_bitmap_free(sockets);
    return wanted;
}

static bool take_set(struct carver *carver, int socket, struct carved_set *set)
{
    const struct latency_priority *priority = &carver->request->priority;
    int cores = carver->cores_each, gpus = carver->gpus_each;
    if (!socket_holds(carver, socket, cores, gpus))
        return false;

    int gpu_socket = socket, core_socket = socket;
    if (socket == ANY_SOCKET) {
        gpu_socket = first_socket_with(carver, cores, gpus);
        if (priority->cores_together_first || priority->insist_cpu_cpu)
            core_socket =
                gpu_socket != ANY_SOCKET ? gpu_socket : first_socket_with(carver, cores, 0);
        if (gpu_socket == ANY_SOCKET)
            gpu_socket = first_socket_with(carver, 0, gpus);
    }
    if ((priority->insist_gpu_gpu && gpu_socket == ANY_SOCKET) ||
        (priority->insist_cpu_cpu && core_socket == ANY_SOCKET))
        return false;

    stock_take(&carver->gpus, gpu_socket, gpus, set->gpus);
    if (core_socket == ANY_SOCKET)
        cores = take_cores_beside_gpus(carver, set);
    bool far_cores =
        gpus > 0 && cores > 0 && (core_socket == ANY_SOCKET || core_socket != gpu_socket);
    stock_take(&carver->cores, core_socket, cores, set->cores);
    return !(priority->insist_gpu_cpu && far_cores);
}

static struct carver carver_create(const struct resource_sets *request, const struct node *node)
{
    const struct gpus *gpus = &node->machine->gpus;
    struct carver carver = {.request = request,
                            .cores = {set_new(), NEW(int, node->core_count)},
                            .gpus = {set_new(), NEW(int, gpus->count)}};
    for (int core = 0; core < node->core_count; core++) {
        hwloc_bitmap_set(carver.cores.free, core);
        carver.cores.socket_of[core] = node->cores[core].package;
    }
    for (int gpu = 0; gpu < gpus->count; gpu++) {
        if (!node_gpu_use(node, gpu).closed)
            hwloc_bitmap_set(carver.gpus.free, gpu);
        for (int socket = node->package_count - 1; socket >= 0; socket--)
            if (hwloc_bitmap_intersects(node->packages[socket].cpus,
                                        gpus->list[gpu].reach[REACH_SOCKET]))
                carver.gpus.socket_of[gpu] = socket;
    }
    return carver;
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

struct carving carve_node(const struct resource_sets *request, const struct node *node)
{
    struct carving carving = {.wanted = sets_wanted(request, node)};
    struct carver carver = carver_create(request, node);
    int cores = share(request->cores, node->core_count, carving.wanted);
    carver.cores_each = carving.cores = MAX(cores, 1);
    carver.gpus_each = carving.gpus =
        share(request->gpus, node->machine->gpus.count, carving.wanted);

    while (!carving.wanted || carving.count < carving.wanted) {
        long long mib = (long long)request->memory_mib * (carving.count + 1);
        int socket = request->per_socket ? carving.count / request->per_socket : ANY_SOCKET;
        struct carved_set set = {set_new(), set_new()};
        if ((node->usable_mib > 0 && mib > node->usable_mib) || !take_set(&carver, socket, &set)) {
            hwloc_bitmap_free(set.cores);
            hwloc_bitmap_free(set.gpus);
            break;
        }
        APPEND(carving.sets, carving.count, set);
    }
    hwloc_bitmap_free(carver.cores.free);
    hwloc_bitmap_free(carver.gpus.free);
    free(carver.cores.socket_of);
    free(carver.gpus.socket_of);
    return carving;
}

void carving_clear(struct carving *carving)
{
    for (int i = 0; i < carving->count; i++) {
        hwloc_bitmap_free(carving->sets[i].cores);
        hwloc_bitmap_free(carving->sets[i].gpus);
    }
    free(carving->sets);
    *carving = (struct carving){0};
}
