/* The seats that a launch on one host has for ranks that it spawns: first those that --universe
 * holds, then spare ones, made of the cores that none of its ranks needs. */
#ifndef MODEL_UNIVERSE_H
#define MODEL_UNIVERSE_H

#include "placement/model/plan.h"

struct universe;

/* Borrows plan. Spare seats keep to usable. */
struct universe *universe_create(const struct plan *plan, hwloc_const_cpuset_t usable);
void universe_destroy(struct universe *universe);

/* In all of these, busy is the CPUs that other launches hold. */

/* MPI_UNIVERSE_SIZE: --universe, or the host's stated slots, or the ranks and the vacant seats. */
int universe_size(const struct universe *universe, hwloc_const_cpuset_t busy);
int universe_vacancies(const struct universe *universe, hwloc_const_cpuset_t busy);

enum { NO_SEAT = -1 };
/* The number of the first vacant seat, which is then taken; or NO_SEAT. */
int universe_take(struct universe *universe, hwloc_const_cpuset_t busy);
void universe_release(struct universe *universe, int seat);

/* For a seat that --universe holds, its rank in plan_universe; otherwise -1. */
int universe_held_rank(const struct universe *universe, int seat);
/* A spare seat has CPUs alone, and gets the spawning rank's GPUs. NO_SEAT gets only those GPUs.
 * Borrows from universe and spawner. */
struct binding universe_binding(const struct universe *universe, int seat,
                                const struct binding *spawner);
/* Those of all its seats, for ranks that have none or are unbound. For the caller to free. */
hwloc_cpuset_t universe_cpus(const struct universe *universe, hwloc_const_cpuset_t busy);
/* Sets cpus to those of the spare seats that are taken, and returns the count of such seats. */
int universe_spare_in_use(const struct universe *universe, hwloc_cpuset_t cpus);

#endif
