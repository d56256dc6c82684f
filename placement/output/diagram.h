/* A diagram of a node: all of its machine's CPUs, GPUs and network cards, nested, and the ranks on
 * each. */
#ifndef OUTPUT_DIAGRAM_H
#define OUTPUT_DIAGRAM_H

#include "placement/model/plan.h"
#include "placement/output/svg.h"

enum { NAMED_OWNERS = 8 };

/* A set of ranks, in summary: how many, the highest, and the lowest few. */
struct owners {
    int count, last;
    int lowest[NAMED_OWNERS];
};

struct diagram_cpu {
    int id;
    int core; /* among the diagram's */
    struct owners owners;
    struct owners set_owners; /* ranks whose resource set holds it unbound */
};

struct diagram_core {
    struct diagram_cpu *cpus;
    int cpu_count;
    int index; /* among the node's cores, or -1 */
    int l3;    /* among the node's, or -1 */
    bool efficiency;
    struct owners owners;
};

/* The CPUs that one NUMA node has on one socket. */
struct diagram_domain {
    hwloc_obj_t home;
    struct diagram_core *cores;
    int core_count;
};

struct diagram_socket {
    struct diagram_domain *domains;
    int domain_count;
};

/* A GPU or a network card. */
struct diagram_device {
    /* The smallest part that holds all the CPUs next to it. At most one is set. */
    const struct diagram_domain *domain;
    const struct diagram_socket *socket;
    struct owners owners;
    struct owners far_owners; /* of a GPU: those with no GPU on a NUMA node of theirs */
};

/* Each part points at its consecutive entries in the array of the next smaller kind. */
struct diagram {
    const struct node *node;
    struct diagram_socket *sockets;
    struct diagram_domain *domains;
    struct diagram_core *cores;
    struct diagram_cpu *cpus, **cpus_by_id;
    struct diagram_device *devices; /* the machine's GPUs, and then its cards */
    int socket_count, domain_count, core_count, cpu_count, device_count;
};

struct diagram diagram_create(const struct node *node);
void diagram_add_ranks(struct diagram *diagram, const struct plan *plan, const int *ranks,
                       int count);
void diagram_clear(struct diagram *diagram);

void owners_add(struct owners *owners, int rank);
bool owners_equal(const struct owners *a, const struct owners *b);

struct owners_text {
    char text[NAMED_OWNERS * 9 + 8];
};
/* "3", "0-7" or "0,4,8". Empty for more than NAMED_OWNERS ranks that are no range. */
struct owners_text owners_numbers(const struct owners *owners);
/* "rank 3", "ranks 0-7" or "40 ranks". */
struct owners_text owners_phrase(const struct owners *owners);

/* What a key has to explain. */
enum mark {
    MARK_IDLE,
    MARK_SHARED,
    MARK_SPARE,
    MARK_RESERVED,
    MARK_ABSENT,
    MARK_EFFICIENCY,
    MARK_FAR
};

struct canvas {
    FILE *out;
    const struct plan *plan; /* NULL for a node by itself, whose cores are then numbered */
    unsigned marks;          /* a bit for each that has been drawn */
};

/* Both start at room's corner, keep to its width where they can, and return the box taken. */
struct box diagram_draw(struct canvas *canvas, const struct diagram *diagram, struct box room);
struct box diagram_draw_key(const struct canvas *canvas, struct box room);

#endif
