#include "placement/output/floor.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/sets.h"

static void owners_merge(struct owners *owners, const struct owners *more)
{
    struct owners merged = {owners->count + more->count, MAX(owners->last, more->last)};
    for (int a = 0, b = 0; a + b < MIN(merged.count, NAMED_OWNERS);) {
        int *next = &merged.lowest[a + b];
        bool from_more =
            a == owners->count || (b < more->count && more->lowest[b] < owners->lowest[a]);
        *next = from_more ? more->lowest[b++] : owners->lowest[a++];
    }
    *owners = merged;
}

void owners_add(struct owners *owners, int rank)
{
    owners_merge(owners, &(struct owners){1, rank, {rank}});
}

bool owners_equal(const struct owners *a, const struct owners *b)
{
    return memcmp(a, b, sizeof *a) == 0;
}

struct owners_text owners_numbers(const struct owners *owners)
{
    struct owners_text numbers = {""};
    if (owners->count > 2 && owners->last - owners->lowest[0] + 1 == owners->count)
        sprintf(numbers.text, "%d-%d", owners->lowest[0], owners->last);
    else if (owners->count <= NAMED_OWNERS)
        for (int i = 0, length = 0; i < owners->count; i++)
            length += sprintf(numbers.text + length, i ? ",%d" : "%d", owners->lowest[i]);
    return numbers;
}

struct owners_text owners_phrase(const struct owners *owners)
{
    struct owners_text phrase, numbers = owners_numbers(owners);
    if (*numbers.text)
        sprintf(phrase.text, "rank%s %.*s", plural(owners->count), NAMED_OWNERS * 9, numbers.text);
    else
        sprintf(phrase.text, owners->count ? "%d ranks" : "no rank", owners->count);
    return phrase;
}

static void add_core(struct floor *floor, hwloc_obj_t cpu, hwloc_const_cpuset_t performance)
{
    floor->cores[floor->core_count++] =
        (struct floor_core){.cpus = &floor->cpus[floor->cpu_count],
                            .index = -1,
                            .efficiency = !hwloc_bitmap_isset(performance, cpu->os_index)};
    floor->domains[floor->domain_count - 1].core_count++;
}

static void add_parts(struct floor *floor)
{
    const struct machine *machine = floor->node->machine;
    hwloc_cpuset_t performance = machine_performance_cpus(machine);
    int usable_cores = 0;
    FOR_EACH_OBJECT (cpu, machine, HWLOC_OBJ_PU) {
        hwloc_obj_t before = cpu->prev_cousin, home = memory_home_of(machine, cpu);
        bool new_socket = !before || machine_package_of(before) != machine_package_of(cpu);
        bool new_domain = new_socket || home != floor->domains[floor->domain_count - 1].home;
        if (new_socket)
            floor->sockets[floor->socket_count++].domains = &floor->domains[floor->domain_count];
        if (new_domain) {
            floor->domains[floor->domain_count++] =
                (struct floor_domain){home, &floor->cores[floor->core_count]};
            floor->sockets[floor->socket_count - 1].domain_count++;
        }
        if (new_domain || machine_core_of(before) != machine_core_of(cpu))
            add_core(floor, cpu, performance);

        struct floor_core *core = &floor->cores[floor->core_count - 1];
        if (core->index < 0 && hwloc_bitmap_isset(floor->node->cpus, cpu->os_index))
            core->index = usable_cores++;
        core->cpu_count++;
        floor->cpus_by_id[cpu->os_index] = &floor->cpus[floor->cpu_count];
        floor->cpus[floor->cpu_count++] =
            (struct floor_cpu){(int)cpu->os_index, floor->core_count - 1};
    }
    hwloc_bitmap_free(performance);
}

static bool touches(const struct floor_domain *domain, hwloc_const_cpuset_t cpus)
{
    for (int core = 0; core < domain->core_count; core++)
        for (int cpu = 0; cpu < domain->cores[core].cpu_count; cpu++)
            if (hwloc_bitmap_isset(cpus, domain->cores[core].cpus[cpu].id))
                return true;
    return false;
}

static struct floor_gpu locate_gpu(const struct floor *floor, const struct gpu *gpu)
{
    struct floor_gpu place = {0};
    for (const struct floor_socket *socket = floor->sockets;
         socket != floor->sockets + floor->socket_count; socket++) {
        for (int i = 0; i < socket->domain_count; i++) {
            if (!touches(&socket->domains[i], gpu->reach[REACH_NEXT_TO]))
                continue;
            if (place.socket && place.socket != socket)
                return (struct floor_gpu){0};
            place.domain = place.socket ? NULL : &socket->domains[i];
            place.socket = socket;
        }
    }
    place.socket = place.domain ? NULL : place.socket;
    return place;
}

struct floor floor_create(const struct node *node)
{
    const struct gpus *gpus = &node->machine->gpus;
    int cpus = hwloc_get_nbobjs_by_type(node->machine->topology, HWLOC_OBJ_PU);
    int highest = hwloc_bitmap_last(hwloc_get_root_obj(node->machine->topology)->cpuset);
    struct floor floor = {.node = node,
                          .sockets = NEW(struct floor_socket, cpus),
                          .domains = NEW(struct floor_domain, cpus),
                          .cores = NEW(struct floor_core, cpus),
                          .cpus = NEW(struct floor_cpu, cpus),
                          .cpus_by_id = NEW(struct floor_cpu *, highest + 1),
                          .gpus = NEW(struct floor_gpu, gpus->count)};
    add_parts(&floor);
    for (int i = 0; i < gpus->count; i++)
        floor.gpus[i] = locate_gpu(&floor, &gpus->list[i]);
    return floor;
}

/* Seats ranks that have one binding together, so that its CPUs are gone through once. */
static void seat_party(struct floor *floor, const struct binding *binding,
                       const struct owners *party)
{
    hwloc_bitmap_t cores = set_new();
    FOR_EACH_ID (id, binding->set_cpus) {
        struct floor_cpu *cpu = floor->cpus_by_id[id];
        bool bound = hwloc_bitmap_isset(binding->cpus, id);
        owners_merge(bound ? &cpu->owners : &cpu->set_owners, party);
        if (bound)
            hwloc_bitmap_set(cores, cpu->core);
    }
    FOR_EACH_ID (core, cores)
        owners_merge(&floor->cores[core].owners, party);
    hwloc_bitmap_free(cores);
    if (binding->gpus)
        FOR_EACH_ID (gpu, binding->gpus)
            owners_merge(&floor->gpus[gpu].owners, party);
}

static int compare_by_binding(const void *a, const void *b, void *plan)
{
    uintptr_t left = (uintptr_t)plan_seat(plan, *(const int *)a)->binding;
    uintptr_t right = (uintptr_t)plan_seat(plan, *(const int *)b)->binding;
    return (left > right) - (left < right);
}

void floor_seat(struct floor *floor, const struct plan *plan, const int *ranks, int count)
{
    int *sorted = NEW(int, count);
    for (int i = 0; i < count; i++)
        sorted[i] = ranks[i];
    qsort_r(sorted, count, sizeof *sorted, compare_by_binding, (void *)plan);
    for (int i = 0; i < count;) {
        const struct binding *binding = plan_seat(plan, sorted[i])->binding;
        struct owners party = {0};
        while (i < count && plan_seat(plan, sorted[i])->binding == binding)
            owners_add(&party, sorted[i++]);
        seat_party(floor, binding, &party);
    }
    free(sorted);
}

void floor_clear(struct floor *floor)
{
    free(floor->sockets);
    free(floor->domains);
    free(floor->cores);
    free(floor->cpus);
    free(floor->cpus_by_id);
    free(floor->gpus);
}
