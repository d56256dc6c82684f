#include "placement/cluster/cluster.h"

#include <search.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/param.h>

#include "placement/base/bounds.h"
#include "placement/cluster/host_slots.h"
#include "placement/cluster/hostlist.h"

struct host {
    char *name;
    const struct node *node;
    struct allotment allotment;
};

struct cluster {
    struct host *hosts;
    int host_count, compute_count, launch_host;
    void *by_short_name; /* the first host with each */
    void *namesakes;     /* the later ones, in other domains, by full name */
};

static int compare_short_names(const void *a, const void *b)
{
    return host_name_order(((const struct host *)a)->name, ((const struct host *)b)->name);
}

static int compare_full_names(const void *a, const void *b)
{
    return strcasecmp(((const struct host *)a)->name, ((const struct host *)b)->name);
}

static int find_named(const struct cluster *cluster, const char *name)
{
    struct host key = {.name = (char *)name};
    struct host *const *found = tfind(&key, &cluster->by_short_name, compare_short_names);
    if (found && !host_name_same((*found)->name, name))
        found = tfind(&key, &cluster->namesakes, compare_full_names);
    return found ? (int)(*found - cluster->hosts) : -1;
}

/* Takes over name. */
static int add_host(struct cluster *cluster, char *name)
{
    struct host *host = &cluster->hosts[cluster->host_count];
    *host = (struct host){.name = name};
    struct host **known =
        alloc_checked(tsearch(host, &cluster->by_short_name, compare_short_names));
    if (*known != host && !host_name_same((*known)->name, name))
        known = alloc_checked(tsearch(host, &cluster->namesakes, compare_full_names));
    if (*known == host)
        return cluster->host_count++;
    free(name);
    return (int)(*known - cluster->hosts);
}

static void add_entry(struct cluster *cluster, const char *text)
{
    struct host_entry entry = host_entry_parse(text);
    struct allotment *sum = &cluster->hosts[add_host(cluster, entry.name)].allotment;
    if (sum->max_slots || entry.max_slots)
        sum->max_slots =
            MIN(MAX(sum->max_slots, sum->slots) + MAX(entry.max_slots, entry.slots), MAX_RANKS);
    sum->slots = MIN(sum->slots + entry.slots, MAX_RANKS);
}

struct cluster *cluster_create(const struct words *compute_hosts, const char *launch_host)
{
    struct cluster *cluster = NEW(struct cluster, 1);
    cluster->hosts = NEW(struct host, compute_hosts->count + 1);
    for (int i = 0; i < compute_hosts->count; i++)
        add_entry(cluster, compute_hosts->list[i]);
    cluster->compute_count = cluster->host_count;
    cluster->launch_host = add_host(cluster, alloc_string(launch_host));
    return cluster;
}

struct cluster *cluster_copy(const struct cluster *cluster)
{
    struct cluster *copy = NEW(struct cluster, 1);
    copy->hosts = NEW(struct host, cluster->host_count);
    for (int host = 0; host < cluster->host_count; host++) {
        add_host(copy, alloc_string(cluster->hosts[host].name));
        copy->hosts[host].node = cluster->hosts[host].node;
        copy->hosts[host].allotment = cluster->hosts[host].allotment;
    }
    copy->compute_count = cluster->compute_count;
    copy->launch_host = cluster->launch_host;
    return copy;
}

static void keep_host(void *host)
{
    (void)host;
}

void cluster_destroy(struct cluster *cluster)
{
    if (!cluster)
        return;
    tdestroy(cluster->by_short_name, keep_host);
    tdestroy(cluster->namesakes, keep_host);
    for (int i = 0; i < cluster->host_count; i++)
        free(cluster->hosts[i].name);
    free(cluster->hosts);
    free(cluster);
}

void cluster_set_node(struct cluster *cluster, int host, const struct node *node)
{
    cluster->hosts[host].node = node;
}

void cluster_allot(struct cluster *cluster, int host, struct allotment allotment)
{
    cluster->hosts[host].allotment = allotment;
}

int cluster_host_count(const struct cluster *cluster)
{
    return cluster->host_count;
}

int cluster_compute_count(const struct cluster *cluster)
{
    return cluster->compute_count;
}

int cluster_launch_host(const struct cluster *cluster)
{
    return cluster->launch_host;
}

const char *cluster_name(const struct cluster *cluster, int host)
{
    return cluster->hosts[host].name;
}

const struct node *cluster_node(const struct cluster *cluster, int host)
{
    return cluster->hosts[host].node;
}

struct allotment cluster_allotment(const struct cluster *cluster, int host)
{
    return cluster->hosts[host].allotment;
}

int cluster_slots(const struct cluster *cluster, int host)
{
    return cluster->hosts[host].allotment.slots;
}

int cluster_rank_limit(const struct cluster *cluster, int host, int width, bool overcommit)
{
    const struct allotment *allotment = &cluster->hosts[host].allotment;
    if (overcommit)
        return allotment->max_slots ? allotment->max_slots : MAX_RANKS;
    int limit = allotment->slots && !allotment->slots_yield ? allotment->slots : MAX_RANKS;
    return allotment->cpus ? MIN(limit, allotment->cpus / width) : limit;
}

int cluster_check_limit(const struct cluster *cluster, int host, int ranks, int width,
                        bool overcommit, struct error *error)
{
    int limit = cluster_rank_limit(cluster, host, width, overcommit);
    if (ranks <= limit)
        return 0;
    const char *name = cluster->hosts[host].name;
    int cpus = cluster->hosts[host].allotment.cpus;
    if (overcommit)
        return error_shortage(error, "%d ranks do not fit on %s, whose max_slots is %d", ranks,
                              name, limit);
    if (cpus && limit == cpus / width)
        return error_shortage(error,
                              "%d rank%s of %d CPU%s %s not fit on %s, where the job has %d CPU%s",
                              ranks, plural(ranks), width, plural(width),
                              ranks == 1 ? "does" : "do", name, cpus, plural(cpus));
    return error_shortage(error, "%d ranks do not fit on %s, which has %d slot%s", ranks, name,
                          limit, plural(limit));
}

int cluster_find(const struct cluster *cluster, const char *name)
{
    int host = find_named(cluster, name);
    return host < 0 && host_name_same(name, "localhost") ? cluster->launch_host : host;
}
