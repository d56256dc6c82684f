#include "placement/model/cluster.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>

#include "base/bounds.h"
#include "base/hash_table.h"
#include "placement/model/host_slots.h"
#include "placement/model/hostlist.h"

struct host {
    char *name;
    const struct node *node;
    struct allotment allotment;
};

struct cluster {
    struct host *hosts;
    int host_count, compute_count, launch_host;
    bool for_launch;
    struct hash_table by_short_name; /* the first host with each */
    struct hash_table namesakes;     /* the later ones, in other domains, by full name */
};

static uint64_t hash_name(const char *name, size_t length)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < length; i++)
        hash = hash_mix(hash, tolower((unsigned char)name[i]));
    return hash;
}

static bool has_short_name(const void *host, const void *name)
{
    return host_name_order(((const struct host *)host)->name, name) == 0;
}

static bool has_full_name(const void *host, const void *name)
{
    return strcasecmp(((const struct host *)host)->name, name) == 0;
}

/* Where a host of some name is, or would go. */
struct place {
    const struct host *host;
    bool among_namesakes;
    uint64_t hash;
};

static struct place find_place(const struct cluster *cluster, const char *name)
{
    struct hash_key key = {hash_name(name, host_name_short_length(name)), name, has_short_name};
    const struct host *first = hash_table_find(&cluster->by_short_name, key);
    if (!first || has_full_name(first, name) || host_name_same(first->name, name))
        return (struct place){first, false, key.hash};
    key = (struct hash_key){hash_name(name, strlen(name)), name, has_full_name};
    return (struct place){hash_table_find(&cluster->namesakes, key), true, key.hash};
}

/* Takes over name. */
static int add_host(struct cluster *cluster, char *name)
{
    struct place place = find_place(cluster, name);
    if (place.host) {
        free(name);
        return (int)(place.host - cluster->hosts);
    }
    struct host *host = &cluster->hosts[cluster->host_count];
    host->name = name;
    hash_table_add(place.among_namesakes ? &cluster->namesakes : &cluster->by_short_name,
                   place.hash, host);
    return cluster->host_count++;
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
    copy->for_launch = cluster->for_launch;
    copy->launch_host = cluster->launch_host;
    return copy;
}

void cluster_destroy(struct cluster *cluster)
{
    if (!cluster)
        return;
    hash_table_clear(&cluster->by_short_name, NULL);
    hash_table_clear(&cluster->namesakes, NULL);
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

void cluster_mark_for_launch(struct cluster *cluster)
{
    cluster->for_launch = true;
}

int cluster_check_size(const struct cluster *cluster, long long ranks, struct error *error)
{
    if (ranks > MAX_RANKS)
        return error_set(error, "%lld ranks are past the limit of %d", ranks, MAX_RANKS);
    if (cluster->for_launch && ranks > (long long)cluster->host_count * MAX_LOCAL_RANKS)
        return error_set(
            error, "%lld ranks are past PMIx's limit of %d on one host; --dry-run shows the plan",
            ranks, MAX_LOCAL_RANKS);
    return 0;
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

int cluster_quota_ranks(const struct cluster *cluster, int host, int threads)
{
    const struct allotment *allotment = &cluster->hosts[host].allotment;
    if (allotment->cpu_quota <= 0 || (allotment->slots && !allotment->slots_yield))
        return MAX_RANKS;
    return (int)MAX(MIN(allotment->cpu_quota / MAX(threads, 1), MAX_RANKS), 1);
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
    const struct host *host = find_place(cluster, name).host;
    if (host)
        return (int)(host - cluster->hosts);
    return host_name_is_loopback(name) ? cluster->launch_host : -1;
}
