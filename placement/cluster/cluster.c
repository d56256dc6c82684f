#include "placement/cluster/cluster.h"

#include <search.h>
#include <stdlib.h>

#include "placement/cluster/hostlist.h"

struct host {
    char *name;
    const struct node *node;
    int slots;
    struct host *namesake; /* the next with this short name, in another domain */
};

struct cluster {
    struct host *hosts;
    int host_count, compute_count, launch_host;
    void *by_short_name;
};

static int compare_hosts(const void *a, const void *b)
{
    return host_name_order(((const struct host *)a)->name, ((const struct host *)b)->name);
}

static int find_named(const struct cluster *cluster, const char *name)
{
    struct host key = {.name = (char *)name};
    struct host *const *first = tfind(&key, &cluster->by_short_name, compare_hosts);
    for (const struct host *host = first ? *first : NULL; host; host = host->namesake)
        if (host_name_same(host->name, name))
            return (int)(host - cluster->hosts);
    return -1;
}

static int add_host(struct cluster *cluster, const char *name)
{
    struct host *host = &cluster->hosts[cluster->host_count];
    *host = (struct host){.name = (char *)name};
    struct host *known =
        *(struct host **)alloc_checked(tsearch(host, &cluster->by_short_name, compare_hosts));
    for (; known != host; known = known->namesake) {
        if (host_name_same(known->name, name))
            return (int)(known - cluster->hosts);
        if (!known->namesake)
            known->namesake = host;
    }
    host->name = alloc_string(name);
    return cluster->host_count++;
}

struct cluster *cluster_create(const struct words *compute_hosts, const char *launch_host)
{
    struct cluster *cluster = NEW(struct cluster, 1);
    cluster->hosts = NEW(struct host, compute_hosts->count + 1);
    for (int i = 0; i < compute_hosts->count; i++)
        add_host(cluster, compute_hosts->list[i]);
    cluster->compute_count = cluster->host_count;
    cluster->launch_host = add_host(cluster, launch_host);
    return cluster;
}

struct cluster *cluster_copy(const struct cluster *cluster)
{
    struct cluster *copy = NEW(struct cluster, 1);
    copy->hosts = NEW(struct host, cluster->host_count);
    for (int host = 0; host < cluster->host_count; host++) {
        add_host(copy, cluster->hosts[host].name);
        copy->hosts[host].node = cluster->hosts[host].node;
        copy->hosts[host].slots = cluster->hosts[host].slots;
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
    for (int i = 0; i < cluster->host_count; i++)
        free(cluster->hosts[i].name);
    free(cluster->hosts);
    free(cluster);
}

void cluster_set_node(struct cluster *cluster, int host, const struct node *node)
{
    cluster->hosts[host].node = node;
}

void cluster_set_slots(struct cluster *cluster, int host, int slots)
{
    cluster->hosts[host].slots = slots;
}

int cluster_slots(const struct cluster *cluster, int host)
{
    return cluster->hosts[host].slots;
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

int cluster_find(const struct cluster *cluster, const char *name)
{
    int host = find_named(cluster, name);
    return host < 0 && host_name_same(name, "localhost") ? cluster->launch_host : host;
}
