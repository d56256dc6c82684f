/* The hosts that a plan may use: the compute hosts in order, then the launch host unless it is
 * one of them. */
#ifndef MODEL_CLUSTER_H
#define MODEL_CLUSTER_H

#include "base/words.h"
#include "placement/model/node.h"

struct cluster;

/* How much of a host a scheduler or a host list gives the job. A zero field states nothing. */
struct allotment {
    int slots;        /* its ranks when no count is given, and the most without overcommitting */
    int max_slots;    /* the most even then */
    int cpus;         /* for all its ranks together */
    bool slots_yield; /* a count of ranks may pass the slots, as far as the CPUs go */
    double cpu_quota; /* the CPUs' worth of time that a cgroup allows its ranks together */
};

/* Takes names, or the entries of host_slots.h. A host that is named twice counts once, with the sum
 * of its slots. Each host that may get ranks then needs its node set. */
struct cluster *cluster_create(const struct words *compute_hosts, const char *launch_host);
/* The same names, allotments and borrowed nodes. */
struct cluster *cluster_copy(const struct cluster *cluster);
void cluster_destroy(struct cluster *cluster);

/* Borrows node. */
void cluster_set_node(struct cluster *cluster, int host, const struct node *node);
void cluster_allot(struct cluster *cluster, int host, struct allotment allotment);

/* Ranks will be started on it, so no host can have more than MAX_LOCAL_RANKS. */
void cluster_mark_for_launch(struct cluster *cluster);
/* Fails for a job that is past a limit, however it is laid out. */
int cluster_check_size(const struct cluster *cluster, long long ranks, struct error *error);

int cluster_host_count(const struct cluster *cluster);
int cluster_compute_count(const struct cluster *cluster);
int cluster_launch_host(const struct cluster *cluster);
const char *cluster_name(const struct cluster *cluster, int host);
const struct node *cluster_node(const struct cluster *cluster, int host);

struct allotment cluster_allotment(const struct cluster *cluster, int host);
/* 0 when none are stated. */
int cluster_slots(const struct cluster *cluster, int host);
/* The most ranks of `width` CPUs that the host's allotment holds; MAX_RANKS without one. */
int cluster_rank_limit(const struct cluster *cluster, int host, int width, bool overcommit);
/* The most ranks of `threads` threads that a job with no count gets within the host's CPU quota.
 * MAX_RANKS without one, or where the user's slots are a count. */
int cluster_quota_ranks(const struct cluster *cluster, int host, int threads);
/* Fails, as a shortage, for more ranks than that. The caller adds the way to overcommit. */
int cluster_check_limit(const struct cluster *cluster, int host, int ranks, int width,
                        bool overcommit, struct error *error);

/* Returns -1 for an unknown name. A loopback name is the launch host, unless a host has it. */
int cluster_find(const struct cluster *cluster, const char *name);

#endif
