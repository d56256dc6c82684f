/* The CPUs of one node's ranks. Each function fills cpus[0] to cpus[ranks - 1] with sets from the
 * pool, since any number of ranks may share CPUs. */
#ifndef SLURM_LAYOUT_H
#define SLURM_LAYOUT_H

#include "base/sets.h"
#include "placement/model/request.h"

/* `run`'s default: even shares of whole cores, in order, within NUMA borders. */
void layout_even_shares(const struct node *node, int ranks, struct set_pool *pool,
                        hwloc_const_cpuset_t *cpus);

/* That or Slurm's distribution, whichever the step calls for. */
void layout_by_rule(const struct step *step, const struct node *node, int ranks,
                    struct set_pool *pool, hwloc_const_cpuset_t *cpus);

/* The same, with each rank as near to its GPUs as there is room. False, with cpus untouched, when
 * the cores cannot be divided among the GPUs. */
bool layout_beside_gpus(const struct step *step, const struct node *node, int ranks,
                        const hwloc_bitmap_t *gpus, struct set_pool *pool,
                        hwloc_const_cpuset_t *cpus);

/* --cpu-bind=rank, map_cpu and their kin. */
int layout_listed(const struct step *step, const struct node *node, int ranks,
                  struct set_pool *pool, hwloc_const_cpuset_t *cpus, struct error *error);

#endif
