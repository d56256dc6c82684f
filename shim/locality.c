/* librankseat: the answers of rankseat.h, looked up in the chart. */
#include <pthread.h>
#include <stddef.h>
#include <stdlib.h>

#include "shim/chart.h"
#include "shim/network.h"
#include "shim/seat.h"

static const struct chart *chart;
static int own_rank = -1;
static char *network_device;

static void open_chart(void)
{
    const char *path = getenv(CHART_VARIABLE), *rank = getenv(SEAT_RANK);
    chart = path && rank ? chart_map(path) : NULL;
    if (chart)
        own_rank = (int)strtol(rank, NULL, 10);
}

static const struct chart *the_chart(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_chart);
    return chart;
}

static const struct chart_place *place_of(int rank)
{
    return chart_place(the_chart(), rank);
}

static const struct chart_share *share_of(int rank, enum rankseat_scope scope)
{
    const struct chart_place *place = place_of(rank);
    return place && (unsigned)scope < CHART_SCOPES && place->shares[scope].count > 0
               ? &place->shares[scope]
               : NULL;
}

int rankseat_rank(void)
{
    return the_chart() ? own_rank : -1;
}

int rankseat_size(void)
{
    return the_chart() ? (int)chart->size : -1;
}

const char *rankseat_host_of(int rank)
{
    const struct chart_host *host = chart_host(the_chart(), rank);
    return host ? chart_at(chart, host->name) : NULL;
}

int rankseat_local_rank_of(int rank)
{
    const struct chart_share *share = share_of(rank, RANKSEAT_NODE);
    return share ? (int)share->index : -1;
}

const char *rankseat_cpus_of(int rank)
{
    const struct chart_place *place = place_of(rank);
    return place ? chart_at(chart, place->cpus) : NULL;
}

const char *rankseat_numa_nodes_of(int rank)
{
    const struct chart_place *place = place_of(rank);
    return place ? chart_at(chart, place->numa_nodes) : NULL;
}

const char *rankseat_gpus_of(int rank)
{
    const struct chart_place *place = place_of(rank);
    return place ? chart_at(chart, place->gpus) : NULL;
}

int rankseat_color_of(int rank, enum rankseat_scope scope)
{
    const struct chart_share *share = share_of(rank, scope);
    return share ? (int)(chart_host(chart, rank)->first_color + share->leader) : -1;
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
    const struct chart_place *place = place_of(rankseat_rank());
    return place ? chart_at(chart, place->gpu_bus_ids) : NULL;
}

int rankseat_color(enum rankseat_scope scope)
{
    return rankseat_color_of(rankseat_rank(), scope);
}

int rankseat_index(enum rankseat_scope scope)
{
    const struct chart_share *share = share_of(rankseat_rank(), scope);
    return share ? (int)share->index : -1;
}

int rankseat_count(enum rankseat_scope scope)
{
    const struct chart_share *share = share_of(rankseat_rank(), scope);
    return share ? (int)share->count : -1;
}

static void find_network_device(void)
{
    if (rankseat_cpus())
        network_device = network_nearest("/sys", rankseat_cpus(), rankseat_index(RANKSEAT_NUMA));
}

const char *rankseat_network_device(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_network_device);
    return network_device;
}
