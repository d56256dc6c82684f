#include "placement/output/diagram.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/sets.h"
#include "placement/mappers/gpu/share.h"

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

static int l3_of(const struct node *node, hwloc_obj_t cpu)
{
    int l3 = node->l3_count - 1;
    while (l3 >= 0 && !hwloc_bitmap_isset(node->l3s[l3].all_cpus, cpu->os_index))
        l3--;
    return l3;
}

static void add_core(struct diagram *diagram, hwloc_obj_t cpu, hwloc_const_cpuset_t performance)
{
    diagram->cores[diagram->core_count++] =
        (struct diagram_core){.cpus = &diagram->cpus[diagram->cpu_count],
                              .index = -1,
                              .l3 = l3_of(diagram->node, cpu),
                              .efficiency = !hwloc_bitmap_isset(performance, cpu->os_index)};
    diagram->domains[diagram->domain_count - 1].core_count++;
}

static void add_parts(struct diagram *diagram)
{
    const struct machine *machine = diagram->node->machine;
    hwloc_cpuset_t performance = machine_performance_cpus(machine);
    int usable_cores = 0;
    FOR_EACH_OBJECT (cpu, machine, HWLOC_OBJ_PU) {
        hwloc_obj_t before = cpu->prev_cousin, home = memory_home_of(machine, cpu);
        bool new_socket = !before || machine_package_of(before) != machine_package_of(cpu);
        bool new_domain = new_socket || home != diagram->domains[diagram->domain_count - 1].home;
        if (new_socket)
            diagram->sockets[diagram->socket_count++].domains =
                &diagram->domains[diagram->domain_count];
        if (new_domain) {
            diagram->domains[diagram->domain_count++] =
                (struct diagram_domain){home, &diagram->cores[diagram->core_count]};
            diagram->sockets[diagram->socket_count - 1].domain_count++;
        }
        if (new_domain || machine_core_of(before) != machine_core_of(cpu))
            add_core(diagram, cpu, performance);

        struct diagram_core *core = &diagram->cores[diagram->core_count - 1];
        if (core->index < 0 && hwloc_bitmap_isset(diagram->node->cpus, cpu->os_index))
            core->index = usable_cores++;
        core->cpu_count++;
        diagram->cpus_by_id[cpu->os_index] = &diagram->cpus[diagram->cpu_count];
        diagram->cpus[diagram->cpu_count++] =
            (struct diagram_cpu){(int)cpu->os_index, diagram->core_count - 1};
    }
    hwloc_bitmap_free(performance);
}

static bool touches(const struct diagram_domain *domain, hwloc_const_cpuset_t cpus)
{
    for (int core = 0; core < domain->core_count; core++)
        for (int cpu = 0; cpu < domain->cores[core].cpu_count; cpu++)
            if (hwloc_bitmap_isset(cpus, domain->cores[core].cpus[cpu].id))
                return true;
    return false;
}

static struct diagram_device locate(const struct diagram *diagram, hwloc_const_cpuset_t cpus)
{
    struct diagram_device place = {0};
    for (const struct diagram_socket *socket = diagram->sockets;
         socket != diagram->sockets + diagram->socket_count; socket++) {
        for (int i = 0; i < socket->domain_count; i++) {
            if (!touches(&socket->domains[i], cpus))
                continue;
            if (place.socket && place.socket != socket)
                return (struct diagram_device){0};
            place.domain = place.socket ? NULL : &socket->domains[i];
            place.socket = socket;
        }
    }
    place.socket = place.domain ? NULL : place.socket;
    return place;
}

struct diagram diagram_create(const struct node *node)
{
    const struct gpus *gpus = &node->machine->gpus;
    const struct network *network = &node->machine->network;
    int cpus = hwloc_get_nbobjs_by_type(node->machine->topology, HWLOC_OBJ_PU);
    int highest = hwloc_bitmap_last(hwloc_get_root_obj(node->machine->topology)->cpuset);
    struct diagram diagram = {.node = node,
                              .sockets = NEW(struct diagram_socket, cpus),
                              .domains = NEW(struct diagram_domain, cpus),
                              .cores = NEW(struct diagram_core, cpus),
                              .cpus = NEW(struct diagram_cpu, cpus),
                              .cpus_by_id = NEW(struct diagram_cpu *, highest + 1),
                              .devices = NEW(struct diagram_device, gpus->count + network->count)};
    add_parts(&diagram);
    for (int i = 0; i < gpus->count; i++)
        diagram.devices[diagram.device_count++] =
            locate(&diagram, gpus->list[i].reach[REACH_NEXT_TO]);
    for (int i = 0; i < network->count; i++)
        diagram.devices[diagram.device_count++] =
            locate(&diagram, network->places[i].reach[REACH_NEXT_TO]);
    return diagram;
}

static void add_to_devices(struct diagram *diagram, const struct binding *binding,
                           const struct owners *ranks_bound)
{
    const struct machine *machine = diagram->node->machine;
    struct diagram_device *cards = diagram->devices + machine->gpus.count;
    if (binding->card)
        owners_merge(&cards[binding->card - machine->network.cards].owners, ranks_bound);
    if (!binding->gpus)
        return;
    bool far = !gpus_reach(diagram->node, binding->gpus, REACH_NUMA_NODE, binding->cpus);
    FOR_EACH_ID (gpu, binding->gpus) {
        owners_merge(&diagram->devices[gpu].owners, ranks_bound);
        if (far)
            owners_merge(&diagram->devices[gpu].far_owners, ranks_bound);
    }
}

/* Adds all the ranks of one binding at once, so that its CPUs are visited once. */
static void add_binding(struct diagram *diagram, const struct binding *binding,
                        const struct owners *ranks_bound)
{
    hwloc_bitmap_t cores = set_new();
    FOR_EACH_ID (id, binding->set_cpus) {
        struct diagram_cpu *cpu = diagram->cpus_by_id[id];
        bool bound = hwloc_bitmap_isset(binding->cpus, id);
        owners_merge(bound ? &cpu->owners : &cpu->set_owners, ranks_bound);
        if (bound)
            hwloc_bitmap_set(cores, cpu->core);
    }
    FOR_EACH_ID (core, cores)
        owners_merge(&diagram->cores[core].owners, ranks_bound);
    hwloc_bitmap_free(cores);
    add_to_devices(diagram, binding, ranks_bound);
}

static int compare_by_binding(const void *a, const void *b, void *plan)
{
    uintptr_t left = (uintptr_t)plan_seat(plan, *(const int *)a)->binding;
    uintptr_t right = (uintptr_t)plan_seat(plan, *(const int *)b)->binding;
    return (left > right) - (left < right);
}

void diagram_add_ranks(struct diagram *diagram, const struct plan *plan, const int *ranks,
                       int count)
{
    int *sorted = NEW(int, count);
    for (int i = 0; i < count; i++)
        sorted[i] = ranks[i];
    qsort_r(sorted, count, sizeof *sorted, compare_by_binding, (void *)plan);
    for (int i = 0; i < count;) {
        const struct binding *binding = plan_seat(plan, sorted[i])->binding;
        struct owners ranks_bound = {0};
        while (i < count && plan_seat(plan, sorted[i])->binding == binding)
            owners_add(&ranks_bound, sorted[i++]);
        add_binding(diagram, binding, &ranks_bound);
    }
    free(sorted);
}

void diagram_clear(struct diagram *diagram)
{
    free(diagram->sockets);
    free(diagram->domains);
    free(diagram->cores);
    free(diagram->cpus);
    free(diagram->cpus_by_id);
    free(diagram->devices);
}
