#include "placement/model/core_spec.h"

#include <stdlib.h>

#include "base/sets.h"

/* Cores are taken in the order of these fields. */
struct candidate {
    bool unlisted; /* not in CpuSpecList */
    int turn;      /* one core from each socket in turn, so that no socket's ranks are short */
    int position;
    hwloc_obj_t core;
};

static int compare_candidates(const void *a, const void *b)
{
    const struct candidate *left = a, *right = b;
    if (left->unlisted != right->unlisted)
        return left->unlisted - right->unlisted;
    return left->turn != right->turn ? left->turn - right->turn : left->position - right->position;
}

static struct candidate *order_cores(const struct core_spec *spec, const struct machine *machine,
                                     int *count)
{
    struct candidate *cores = NULL;
    *count = 0;
    FOR_EACH_OBJECT (cpu, machine, HWLOC_OBJ_PU) {
        hwloc_obj_t core = machine_core_of(cpu);
        if (!cores || cores[*count - 1].core != core)
            APPEND(cores, *count, (struct candidate){.unlisted = true, .core = core});
        if (spec->threads && hwloc_bitmap_isset(spec->threads, cpu->logical_index))
            cores[*count - 1].unlisted = false;
    }

    hwloc_obj_t socket = NULL;
    for (int position = 0, turn = 0; position < *count; position++, turn++) {
        int index = spec->first_cores ? position : *count - 1 - position;
        struct candidate *candidate = &cores[index];
        if (machine_socket_of(candidate->core, spec->socket_unit) != socket)
            turn = 0;
        socket = machine_socket_of(candidate->core, spec->socket_unit);
        candidate->turn = candidate->unlisted ? turn : 0;
        candidate->position = candidate->unlisted ? position : index;
    }
    if (cores)
        qsort(cores, *count, sizeof *cores, compare_candidates);
    return cores;
}

/* The last thread of each core, then the one before it. */
static void reserve_threads(const struct candidate *cores, int core_count, int count,
                            hwloc_cpuset_t reserved)
{
    hwloc_cpuset_t left = set_new();
    for (int i = 0; count > 0; i = (i + 1) % core_count) {
        hwloc_bitmap_andnot(left, cores[i].core->cpuset, reserved);
        if (!hwloc_bitmap_iszero(left)) {
            hwloc_bitmap_set(reserved, hwloc_bitmap_last(left));
            count--;
        }
    }
    hwloc_bitmap_free(left);
}

static int reserve_cores(const struct core_spec *spec, const struct candidate *cores,
                         int core_count, hwloc_cpuset_t reserved, struct error *error)
{
    int count = spec->count;
    const char *setting = "CoreSpecCount";
    if (spec->job_unit == CORE_SPEC_CORES) {
        count = spec->job_count;
        setting = "--core-spec";
    } else if (spec->threads) {
        for (count = 0; count < core_count && !cores[count].unlisted;)
            count++;
        setting = "CpuSpecList";
    }
    if (count >= core_count)
        return error_set(error,
                         "%s reserves %d core%s of %d, which leaves none; reserve at most %d",
                         setting, count, plural(count), core_count, core_count - 1);
    for (int i = 0; i < count; i++)
        hwloc_bitmap_or(reserved, reserved, cores[i].core->cpuset);
    return 0;
}

int core_spec_reserve(const struct core_spec *spec, const struct machine *machine,
                      hwloc_cpuset_t reserved, struct error *error)
{
    int threads = hwloc_get_nbobjs_by_type(machine->topology, HWLOC_OBJ_PU);
    if (spec->threads && hwloc_bitmap_last(spec->threads) >= threads)
        return error_set(error, "CpuSpecList names CPU %d, but the node's CPUs are 0-%d",
                         hwloc_bitmap_last(spec->threads), threads - 1);
    if (spec->job_unit == CORE_SPEC_THREADS && spec->job_count >= threads)
        return error_set(error,
                         "--thread-spec reserves %d CPUs of %d, which leaves none; reserve "
                         "at most %d",
                         spec->job_count, threads, threads - 1);

    int core_count, status = 0;
    struct candidate *cores = order_cores(spec, machine, &core_count);
    hwloc_bitmap_zero(reserved);
    if (spec->job_unit == CORE_SPEC_THREADS)
        reserve_threads(cores, core_count, spec->job_count, reserved);
    else
        status = reserve_cores(spec, cores, core_count, reserved, error);
    free(cores);
    return status;
}
