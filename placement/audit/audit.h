/* One set of rules for the ranks of a host, whether rankseat or another launcher has placed them.
 */
#ifndef AUDIT_AUDIT_H
#define AUDIT_AUDIT_H

#include "base/hash_table.h"
#include "placement/audit/faults.h"
#include "placement/model/plan.h"

/* Ranks that are placed alike. Equal sets must have equal pointers. */
struct rank_group {
    hwloc_const_cpuset_t cpus;
    hwloc_const_bitmap_t gpus; /* NULL or empty for none */
    int threads;               /* of each; 0 when unknown */
    int ranks, index;
};

struct layout_rank {
    int number; /* in the job; -1 when unknown */
    const struct rank_group *group;
};

/* The caller fills in the first part, which is borrowed, and then adds the ranks. */
struct host_layout {
    const struct node *node;
    struct allotment allotment;
    hwloc_const_bitmap_t job_gpus; /* that its ranks could be given; NULL for none */
    bool gpus_asked_for;           /* so none of those should be idle */
    int rank_width;                /* the CPUs that each rank is meant to have; 0 when unknown */
    bool own_seats;                /* each is meant to have all its CPUs to itself */
    bool planned;                  /* so what no plan could avoid is no fault */
    bool incomplete;               /* some ranks are missing, so nothing is known to be idle */

    struct layout_rank *ranks;
    struct rank_group **groups;
    int rank_count, group_count;
    struct hash_table known_groups;
};

void layout_add_rank(struct host_layout *layout, int number, struct rank_group placement);
void layout_clear(struct host_layout *layout);

struct faults audit_host(const struct host_layout *layout);

/* Each fact names the first host that has the fault, and counts the others. `numbers` is NULL, or
 * for a plan of part of a job has each rank's number in the whole. */
struct faults audit_plan(const struct plan *plan, const int *numbers);

#endif
