#include "launcher/doctor/judges.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/sets.h"

/* Each of these gives "" for what is absent. */
static const char *text_of(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static const char *planned(const json_t *ranks, int index, const char *key)
{
    return text_of(json_array_get(ranks, index), key);
}

static const char *answer(const json_t *ranks, int index, const char *key)
{
    return text_of(json_object_get(json_array_get(ranks, index), "probe"), key);
}

static long number_answered(const json_t *ranks, int index, const char *key)
{
    const char *text = answer(ranks, index, key);
    return *text ? strtol(text, NULL, 10) : -1;
}

static bool list_within(const char *list, const char *outer)
{
    hwloc_bitmap_t set = set_new(), outer_set = set_new();
    bool within = *list && hwloc_bitmap_list_sscanf(set, list) == 0 &&
                  hwloc_bitmap_list_sscanf(outer_set, outer) == 0 &&
                  hwloc_bitmap_isincluded(set, outer_set);
    hwloc_bitmap_free(set);
    hwloc_bitmap_free(outer_set);
    return within;
}

static bool lists_equal(const char *one, const char *other)
{
    return list_within(one, other) && list_within(other, one);
}

/* A host may be known by another name than its own, so only the pattern of names is compared. A
 * host's ranks are consecutive. */
char *judge_host(const json_t *ranks, int index)
{
    const char *host = planned(ranks, index, "host"), *found = answer(ranks, index, "host");
    if (!*found)
        return alloc_string("its output did not arrive");
    if (index > 0 && strcmp(host, planned(ranks, index - 1, "host")) == 0)
        return strcmp(found, answer(ranks, index - 1, "host")) == 0
                   ? NULL
                   : alloc_printf("it ran on %s, apart from rank %d", found, index - 1);
    for (int other = 0; other < index; other++)
        if (strcmp(found, answer(ranks, other, "host")) == 0)
            return alloc_printf("it ran on %s, as did rank %d, which is planned for %s", found,
                                other, planned(ranks, other, "host"));
    return NULL;
}

char *judge_cpus(const json_t *ranks, int index)
{
    const char *cpus = planned(ranks, index, "cpus"), *found = answer(ranks, index, "cpus");
    return lists_equal(found, cpus) ? NULL
                                    : alloc_printf("the plan has CPUs %s, but the kernel says %s",
                                                   cpus, *found ? found : "nothing");
}

char *judge_memory(const json_t *ranks, int index)
{
    const char *nodes = text_of(json_object_get(json_array_get(ranks, index), "memory"), "nodes"),
               *error = answer(ranks, index, "memory_error"),
               *bound = answer(ranks, index, "bound_nodes"),
               *touched = answer(ranks, index, "page_nodes");
    if (*error)
        return alloc_printf("the kernel does not tell where pages are: %s", error);
    if (!lists_equal(bound, nodes))
        return alloc_printf("the plan binds its memory to NUMA nodes %s, but the kernel to %s",
                            nodes, *bound ? bound : "none");
    return list_within(touched, nodes)
               ? NULL
               : alloc_printf("its memory is bound to NUMA nodes %s, but its pages are on %s",
                              nodes, touched);
}

/* Runtimes differ in letter case and in the width of the domain. HIP puts a partition's number in
 * the place of the function. */
static bool same_device(const char *one, const char *other, bool with_function)
{
    for (int part = 0; part < (with_function ? 4 : 3); part++) {
        char *end, *other_end;
        if (strtoul(one, &end, 16) != strtoul(other, &other_end, 16) || end == one ||
            other_end == other)
            return false;
        one = end + (*end != '\0');
        other = other_end + (*other_end != '\0');
    }
    return true;
}

char *judge_gpu(const json_t *ranks, int index)
{
    const char *runtime = answer(ranks, index, "runtime"), *list = answer(ranks, index, "list"),
               *error = answer(ranks, index, "error"), *opened = answer(ranks, index, "bus_id"),
               *bus_id = answer(ranks, index, "planned_bus_id");
    long devices = number_answered(ranks, index, "devices");
    if (*answer(ranks, index, "untried"))
        return NULL;
    if (devices < 0)
        return alloc_string("its output did not arrive");
    if (*error)
        return alloc_printf("under %s, %s fails with error %s", list, runtime, error);
    if (devices != 1)
        return alloc_printf("under %s, %s shows %ld GPUs in place of one", list, runtime, devices);
    return !*bus_id || same_device(opened, bus_id, strcmp(runtime, "HIP") != 0)
               ? NULL
               : alloc_printf("the plan has the GPU at %s, but under %s, %s opens %s", bus_id, list,
                              runtime, opened);
}

char *judge_gpu_untried(const json_t *ranks, int index)
{
    const char *reason = answer(ranks, index, "untried");
    if (*reason)
        return alloc_string(reason);
    return *answer(ranks, index, "planned_bus_id")
               ? NULL
               : alloc_string("the plan knows no bus id for its GPU");
}

char *judge_mpi(const json_t *ranks, int index)
{
    const char *error = answer(ranks, index, "error");
    long expected = (long)json_array_size(ranks), rank = number_answered(ranks, index, "rank"),
         size = number_answered(ranks, index, "size"),
         counted = number_answered(ranks, index, "counted");
    if (*error)
        return alloc_string(error);
    if (rank != index || size != expected)
        return alloc_printf("MPI calls it rank %ld of %ld, in a job of %ld", rank, size, expected);
    return counted == expected
               ? NULL
               : alloc_printf("MPI_Allreduce counts %ld ranks of %ld", counted, expected);
}

char *judge_shim(const json_t *ranks, int index)
{
    const char *verdict = planned(ranks, index, "verdict");
    if (strcmp(verdict, "drift") == 0)
        return alloc_printf("it is not in its seat: %s", planned(ranks, index, "remark"));
    return strcmp(verdict, "unchecked") == 0 ? alloc_string("the shim did not report its MPI_Init")
                                             : NULL;
}

char *judge_card_unset(const json_t *ranks, int index)
{
    return *text_of(json_object_get(json_array_get(ranks, index), "env"), "UCX_NET_DEVICES")
               ? NULL
               : alloc_string("no network card is near it");
}

char *judge_ranks(const json_t *ranks, judge *judge_rank)
{
    char *first = NULL;
    int more = 0;
    for (int index = 0; index < (int)json_array_size(ranks); index++) {
        char *fault = judge_rank(ranks, index);
        more += fault && first;
        if (fault && !first)
            first = alloc_printf("rank %d on %s: %s", index, planned(ranks, index, "host"), fault);
        free(fault);
    }
    if (more == 0)
        return first;
    char *all = alloc_printf("%s (and %d more rank%s)", first, more, plural(more));
    free(first);
    return all;
}
