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
    struct unit *units;
    struct place *places;
    struct map_object *objects;
    int unit_count, place_count, object_count;
    int default_slots;
    const struct binding *whole;
};

/* Unless `across_packages`, no place of a whole host lies on two packages. Returns NULL when the
 * node lacks an object or a CPU that the policy names. */
struct shape *shape_create(const struct node *node, const struct policy *policy,
                           bool across_packages, struct error *error);
void shape_destroy(struct shape *shape);

/* The CPUs of the objects at `level` that hold a place's units. The result is cached, so one shape
 * must always be asked about the same level, or about LEVEL_HOST. */
const struct binding *shape_binding(struct shape *shape, int place, enum level level, int width,
                                    struct plan *plan);

#endif
