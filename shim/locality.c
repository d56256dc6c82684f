/* librankseat: the answers of rankseat.h, looked up in the seat map. */
#include <pthread.h>
#include <stddef.h>
#include <stdlib.h>

#include "shim/network.h"
#include "shim/seat.h"
#include "shim/seat_map.h"

static const struct seat_map *seat_map;
static int own_rank = -1;
static const char *network_device;

static void open_seat_map(void)
{
    const char *path = getenv(SEAT_MAP_VARIABLE), *rank = getenv(SEAT_RANK);
    seat_map = path && rank ? seat_map_open(path) : NULL;
    if (seat_map)
        own_rank = (int)strtol(rank, NULL, 10);
}

static const struct seat_map *the_seat_map(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_seat_map);
    return seat_map;
}

static const struct seat_map_place *place_of(int rank)
{
    return seat_map_place(the_seat_map(), rank);
}

static const struct seat_map_share *share_of(int rank, enum rankseat_scope scope)
{
    const struct seat_map_place *place = place_of(rank);
    return place && (unsigned)scope < SEAT_MAP_SCOPES && place->shares[scope].count > 0
               ? &place->shares[scope]
               : NULL;
}

int rankseat_rank(void)
{
    return the_seat_map() ? own_rank : -1;
}

int rankseat_size(void)
{
    return the_seat_map() ? (int)seat_map->size : -1;
}

const char *rankseat_host_of(int rank)
{
    const struct seat_map_host *host = seat_map_host(the_seat_map(), rank);
    return host ? seat_map_at(seat_map, host->name) : NULL;
}

int rankseat_local_rank_of(int rank)
{
    const struct seat_map_share *share = share_of(rank, RANKSEAT_NODE);
    return share ? (int)share->index : -1;
}

const char *rankseat_cpus_of(int rank)
{
    const struct seat_map_place *place = place_of(rank);
    return place ? seat_map_at(seat_map, place->cpus) : NULL;
}

const char *rankseat_numa_nodes_of(int rank)
{
    const struct seat_map_place *place = place_of(rank);
    return place ? seat_map_at(seat_map, place->numa_nodes) : NULL;
}

const char *rankseat_gpus_of(int rank)
{
    const struct seat_map_place *place = place_of(rank);
    return place ? seat_map_at(seat_map, place->gpus) : NULL;
}

int rankseat_color_of(int rank, enum rankseat_scope scope)
{
    const struct seat_map_share *share = share_of(rank, scope);
    return share ? (int)(seat_map_host(seat_map, rank)->first_color + share->leader) : -1;
}

int rankseat_local_rank(void)
{
    return rankseat_local_rank_of(rankseat_rank());
}

const char *rankseat_cpus(void)
{
    return rankseat_cpus_of(rankseat_rank());
}

const char *rankseat_numa_nodes(void)
{
    return rankseat_numa_nodes_of(rankseat_rank());
}

const char *rankseat_gpus(void)
{
    return rankseat_gpus_of(rankseat_rank());
}

const char *rankseat_gpu_bus_ids(void)
{
    const struct seat_map_place *place = place_of(rankseat_rank());
    return place ? seat_map_at(seat_map, place->gpu_bus_ids) : NULL;
}

int rankseat_color(enum rankseat_scope scope)
{
    return rankseat_color_of(rankseat_rank(), scope);
}

int rankseat_index(enum rankseat_scope scope)
{
    const struct seat_map_share *share = share_of(rankseat_rank(), scope);
    return share ? (int)share->index : -1;
}

int rankseat_count(enum rankseat_scope scope)
{
    const struct seat_map_share *share = share_of(rankseat_rank(), scope);
    return share ? (int)share->count : -1;
}

/* Where the launcher has not looked for cards, this works out what its plan would have said. */
static void find_network_device(void)
{
    const struct seat_map_place *place = place_of(rankseat_rank());
    if (!place)
        return;
    if (place->network_device) {
        const char *planned = seat_map_at(seat_map, place->network_device);
        network_device = *planned ? planned : NULL;
        return;
    }
    int ranks = rankseat_count(RANKSEAT_NODE), found = 0;
    const char **seats = calloc(ranks, sizeof *seats);
    for (int rank = 0; seats && found < ranks && rank < (int)seat_map->size; rank++)
        if (seat_map_host(seat_map, rank) == seat_map_host(seat_map, own_rank))
            seats[found++] = rankseat_cpus_of(rank);
    if (found == ranks)
        network_device = network_nearest("/sys", seats, ranks, rankseat_local_rank());
    free(seats);
}

const char *rankseat_network_device(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_network_device);
    return network_device;
}
