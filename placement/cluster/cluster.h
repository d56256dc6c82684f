/* The hosts that a plan may use: the compute hosts in order, then the launch host unless it is
 * one of them. */
#ifndef PLACEMENT_CLUSTER_H
#define PLACEMENT_CLUSTER_H

#include "placement/base/words.h"
#include "placement/cluster/node.h"

struct cluster;

/* A host that is named twice counts once. Each host that may get ranks then needs its node set. */
struct cluster *cluster_create(const struct words *compute_hosts, const char *launch_host);
/* The same names, slots and borrowed nodes. */
struct cluster *cluster_copy(const struct cluster *cluster);
void cluster_destroy(struct cluster *cluster);

/* Borrows node. */
void cluster_set_node(struct cluster *cluster, int host, const struct node *node);

/* The most ranks that a scheduler or a host list allows on a host; 0 when none are stated. */
void cluster_set_slots(struct cluster *cluster, int host, int slots);
int cluster_slots(const struct cluster *cluster, int host);

int cluster_host_count(const struct cluster *cluster);
int cluster_compute_count(const struct cluster *cluster);
int cluster_launch_host(const struct cluster *cluster);
const char *cluster_name(const struct cluster *cluster, int host);
const struct node *cluster_node(const struct cluster *cluster, int host);

/* Returns -1 for a stranger. "localhost" is the launch host, unless a host has that name. */
int cluster_find(const struct cluster *cluster, const char *name);

#endif
