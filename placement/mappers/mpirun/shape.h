/* A node as a policy divides it: into objects to map to, each with its places for ranks. Hosts
 * that share a node share its shape. */
#ifndef MPIRUN_SHAPE_H
#define MPIRUN_SHAPE_H

#include "placement/mappers/mpirun/policy.h"

/* Consecutive units, as many as a rank takes. */
struct place {
    int first_unit;
    int group; /* the object that it is numbered with */
    const struct binding *binding;
};

struct map_object {
    int first_place, place_count;
};

struct shape {
    const struct node *node;
    hwloc_const_cpuset_t taken;
    struct unit *units;
    struct place *places;
    struct map_object *objects;
    int unit_count, place_count, object_count;
    int default_slots;
    const struct binding *whole;
};

/* Unless `across_packages`, no place of a whole host lies on two packages. None lies on CPUs that
 * are `taken`, which may be NULL. Returns NULL when the node lacks an object or a CPU that the
 * policy names. */
struct shape *shape_create(const struct node *node, hwloc_const_cpuset_t taken,
                           const struct policy *policy, bool across_packages, struct error *error);
void shape_destroy(struct shape *shape);

/* Adds the CPUs of a place's units. */
void shape_add_place(const struct shape *shape, int place, int width, hwloc_cpuset_t cpus);

/* The CPUs of the objects at `level` that hold a place's units. The result is cached, so one shape
 * must always be asked about the same level, or about LEVEL_HOST. */
const struct binding *shape_binding(struct shape *shape, int place, enum level level, int width,
                                    struct plan *plan);

#endif
