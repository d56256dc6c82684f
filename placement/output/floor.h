/* A node as a picture shows it: all its machine's CPUs and GPUs, nested, and who sits on each. */
#ifndef PLACEMENT_FLOOR_H
#define PLACEMENT_FLOOR_H

#include "placement/model/plan.h"

enum { NAMED_OWNERS = 8 };

/* As much of a set of ranks as a picture can show. */
struct owners {
    int count, last;
    int lowest[NAMED_OWNERS];
};

struct floor_cpu {
    int id;
    int core; /* among the floor's */
    struct owners owners;
    struct owners set_owners; /* of the resource sets that have it to spare */
};

struct floor_core {
    struct floor_cpu *cpus;
    int cpu_count;
    int index; /* among the node's cores, or -1 */
    bool efficiency;
    struct owners owners;
};

/* The CPUs that one NUMA node has on one socket. */
struct floor_domain {
    hwloc_obj_t home;
    struct floor_core *cores;
    int core_count;
};

struct floor_socket {
    struct floor_domain *domains;
    int domain_count;
};

struct floor_gpu {
    /* The smallest part that holds all the CPUs next to it: the one, the other or neither. */
    const struct floor_domain *domain;
    const struct floor_socket *socket;
    struct owners owners;
};

/* Each part borrows its run of the next smaller ones. */
struct floor {
    const struct node *node;
    struct floor_socket *sockets;
    struct floor_domain *domains;
    struct floor_core *cores;
    struct floor_cpu *cpus, **cpus_by_id;
    struct floor_gpu *gpus; /* as many as the machine has */
    int socket_count, domain_count, core_count, cpu_count;
};

struct floor floor_create(const struct node *node);
void floor_seat(struct floor *floor, const struct plan *plan, const int *ranks, int count);
void floor_clear(struct floor *floor);

void owners_add(struct owners *owners, int rank);
bool owners_equal(const struct owners *a, const struct owners *b);

struct owners_text {
    char text[NAMED_OWNERS * 9 + 8];
};
/* "3", "0-7" or "0,4,8"; empty for more scattered ranks than it has names of. */
struct owners_text owners_numbers(const struct owners *owners);
/* "rank 3", "ranks 0-7" or "40 ranks". */
struct owners_text owners_phrase(const struct owners *owners);

#endif
