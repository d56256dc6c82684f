#include "placement/mappers/mpirun/shape.h"

#include <stdlib.h>
#include <string.h>

#include "placement/model/draft.h"

struct unit {
    int owners[LEVEL_THREAD + 1]; /* which object of each level holds it; -1 for none */
    bool is_thread;
};

static int cache_of(const struct node *node, hwloc_obj_t cpu, hwloc_obj_type_t type)
{
    hwloc_obj_t cache = hwloc_get_ancestor_obj_by_type(node->machine->topology, type, cpu);
    return cache ? (int)cache->logical_index : -1;
}

static void list_units(struct shape *shape, bool threads)
{
    const struct node *node = shape->node;
    int core = 0;
    FOR_EACH_OBJECT (cpu, node->machine, HWLOC_OBJ_PU) {
        if (!hwloc_bitmap_isset(node->cpus, cpu->os_index))
            continue;
        bool same_core = hwloc_bitmap_isset(node->cores[core].cpus, cpu->os_index);
        if (same_core && !threads && shape->unit_count > 0)
            continue;
        core += !same_core;
        struct unit unit = {{[LEVEL_PACKAGE] = node->cores[core].package,
                             [LEVEL_NUMA] = node->cores[core].domain,
                             [LEVEL_L3] = cache_of(node, cpu, HWLOC_OBJ_L3CACHE),
                             [LEVEL_L2] = cache_of(node, cpu, HWLOC_OBJ_L2CACHE),
                             [LEVEL_L1] = cache_of(node, cpu, HWLOC_OBJ_L1CACHE),
                             [LEVEL_CORE] = core,
                             [LEVEL_THREAD] = (int)cpu->os_index},
                            threads};
        APPEND(shape->units, shape->unit_count, unit);
    }
}

static int compare_numbers(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

static int keep_listed(struct shape *shape, const struct mapping *rules, struct error *error)
{
    int count = rules->listed_count, *listed = NEW(int, count), status = 0;
    memcpy(listed, rules->listed_units, count * sizeof *listed);
    if (!rules->ordered)
        qsort(listed, count, sizeof *listed, compare_numbers);

    struct unit *kept = NEW(struct unit, count);
    for (int i = 0; i < count && status == 0; i++) {
        if (listed[i] < shape->unit_count)
            kept[i] = shape->units[listed[i]];
        else
            status = error_set(error, "the list of CPUs names %d, but the job's %ss are 0-%d",
                               listed[i], unit_name(rules), shape->unit_count - 1);
    }
    free(listed);
    free(shape->units);
    shape->units = kept;
    shape->unit_count = count;
    return status;
}

static int check_level(const struct shape *shape, enum level level, struct error *error)
{
    for (int unit = 0; unit < shape->unit_count; unit++)
        if (shape->units[unit].owners[level] < 0)
            return error_set(error, "CPU %d has no %s; use numa, package or core",
                             shape->units[unit].owners[LEVEL_THREAD], level_name(level));
    return 0;
}

static bool together(const struct shape *shape, enum level level, int unit, int other)
{
    return other >= 0 && other < shape->unit_count &&
           shape->units[unit].owners[level] == shape->units[other].owners[level];
}

static void list_places(struct shape *shape, const struct mapping *rules, bool across_packages)
{
    bool heeds_packages = rules->level == LEVEL_HOST && !across_packages;
    for (int unit = 0, start = 0, group = -1, group_at_start = 0; unit < shape->unit_count;
         unit++) {
        group += !together(shape, rules->numbering_level, unit, unit - 1);
        bool new_object = !together(shape, rules->level, unit, unit - 1);
        if (new_object)
            APPEND(shape->objects, shape->object_count, (struct map_object){shape->place_count});
        if (new_object || (heeds_packages && !together(shape, LEVEL_PACKAGE, unit, unit - 1)))
            start = unit;
        if (shape->taken &&
            hwloc_bitmap_isset(shape->taken, shape->units[unit].owners[LEVEL_THREAD]))
            start = unit + 1;
        if (start == unit)
            group_at_start = group;
        if (unit + 1 - start == rules->units_per_rank) {
            APPEND(shape->places, shape->place_count, (struct place){start, group_at_start});
            shape->objects[shape->object_count - 1].place_count++;
            start = unit + 1;
        }
    }
}

struct shape *shape_create(const struct node *node, hwloc_const_cpuset_t taken,
                           const struct policy *policy, bool across_packages, struct error *error)
{
    const struct mapping *rules = &policy->rules;
    struct shape *shape = NEW(struct shape, 1);
    shape->node = node;
    shape->taken = taken;
    list_units(shape, rules->thread_units);
    if ((rules->listed_units && keep_listed(shape, rules, error) < 0) ||
        check_level(shape, rules->level, error) < 0 ||
        check_level(shape, rules->binding, error) < 0 ||
        check_level(shape, rules->numbering_level, error) < 0) {
        shape_destroy(shape);
        return NULL;
    }
    list_places(shape, rules, across_packages);
    shape->default_slots =
        rules->listed_units || rules->thread_slots ? shape->unit_count : node->core_count;
    return shape;
}

void shape_destroy(struct shape *shape)
{
    if (!shape)
        return;
    free(shape->units);
    free(shape->places);
    free(shape->objects);
    free(shape);
}

static void add_units(const struct shape *shape, int first, int last, hwloc_cpuset_t cpus)
{
    for (const struct unit *unit = &shape->units[first]; unit <= &shape->units[last]; unit++) {
        if (unit->is_thread)
            hwloc_bitmap_set(cpus, unit->owners[LEVEL_THREAD]);
        else
            hwloc_bitmap_or(cpus, cpus, shape->node->cores[unit->owners[LEVEL_CORE]].cpus);
    }
}

void shape_add_place(const struct shape *shape, int place, int width, hwloc_cpuset_t cpus)
{
    int first = shape->places[place].first_unit;
    add_units(shape, first, first + width - 1, cpus);
}

const struct binding *shape_binding(struct shape *shape, int place, enum level level, int width,
                                    struct plan *plan)
{
    const struct binding **known =
        level == LEVEL_HOST ? &shape->whole : &shape->places[place].binding;
    if (*known)
        return *known;

    int first = shape->places[place].first_unit, last = first + width - 1;
    while (together(shape, level, first, first - 1))
        first--;
    while (together(shape, level, last, last + 1))
        last++;
    hwloc_cpuset_t cpus = set_new();
    add_units(shape, first, last, cpus);
    *known = draft_share(plan, shape->node, (struct binding){.cpus = cpus});
    hwloc_bitmap_free(cpus);
    return *known;
}
