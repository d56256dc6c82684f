#include "placement/model/universe.h"

#include <stdlib.h>

#include "base/sets.h"
#include "placement/model/request.h"

struct further_seat {
    hwloc_cpuset_t spare_cpus; /* NULL for a seat that --universe holds */
    bool taken;
};

struct universe {
    const struct plan *plan;
    struct further_seat *seats;
    int count;
    hwloc_cpuset_t cpus; /* of the launch's own seats, and the held ones */
};

/* A spare seat is as wide as rank 0's, in whole cores. */
static int cores_of_a_seat(const struct plan *plan)
{
    const struct node *node = plan_node(plan, 0);
    int cpus = request_rank_width(plan_request(plan)), threads = node->cores[0].cpu_count;
    return cpus ? (cpus + threads - 1) / threads
                : node_cores_touched(node, plan_seat(plan, 0)->binding->cpus);
}

static void add_spare_seats(struct universe *universe, hwloc_const_cpuset_t open)
{
    const struct plan *held = plan_universe(universe->plan);
    const struct node *node = plan_node(held, 0);
    int width = cores_of_a_seat(held), gathered = 0;
    int left = cluster_rank_limit(plan_cluster(held), plan_seat(held, 0)->host,
                                  width * node->cores[0].cpu_count, false) -
               plan_size(held);
    hwloc_cpuset_t cpus = set_new();
    for (int i = 0; i < node->core_count && left > 0; i++) {
        if (!hwloc_bitmap_isincluded(node->cores[i].cpus, open))
            continue;
        hwloc_bitmap_or(cpus, cpus, node->cores[i].cpus);
        if (++gathered < width)
            continue;
        APPEND(universe->seats, universe->count, (struct further_seat){cpus});
        cpus = set_new();
        gathered = 0;
        left--;
    }
    hwloc_bitmap_free(cpus);
}

struct universe *universe_create(const struct plan *plan, hwloc_const_cpuset_t usable)
{
    struct universe *universe = NEW(struct universe, 1);
    *universe = (struct universe){.plan = plan, .cpus = set_new()};
    const struct plan *held = plan_universe(plan);
    hwloc_cpuset_t needed = set_new(), open = set_new();
    for (int rank = 0; rank < plan_size(held); rank++) {
        plan_add_needed_cpus(held, rank, needed);
        hwloc_bitmap_or(universe->cpus, universe->cpus, plan_seat(held, rank)->binding->cpus);
        if (rank >= plan_size(plan))
            APPEND(universe->seats, universe->count, (struct further_seat){0});
    }
    hwloc_bitmap_andnot(open, usable, needed);
    add_spare_seats(universe, open);
    hwloc_bitmap_free(needed);
    hwloc_bitmap_free(open);
    return universe;
}

void universe_destroy(struct universe *universe)
{
    if (!universe)
        return;
    for (int seat = 0; seat < universe->count; seat++)
        hwloc_bitmap_free(universe->seats[seat].spare_cpus);
    hwloc_bitmap_free(universe->cpus);
    free(universe->seats);
    free(universe);
}

static bool is_vacant(const struct further_seat *seat, hwloc_const_cpuset_t busy)
{
    return !seat->taken && !(seat->spare_cpus && hwloc_bitmap_intersects(seat->spare_cpus, busy));
}

int universe_vacancies(const struct universe *universe, hwloc_const_cpuset_t busy)
{
    int count = 0;
    for (int seat = 0; seat < universe->count; seat++)
        count += is_vacant(&universe->seats[seat], busy);
    return count;
}

int universe_size(const struct universe *universe, hwloc_const_cpuset_t busy)
{
    const struct plan *plan = universe->plan;
    struct allotment allotment = cluster_allotment(plan_cluster(plan), plan_seat(plan, 0)->host);
    if (plan_request(plan)->universe)
        return plan_request(plan)->universe;
    if (!allotment.slots_yield && allotment.slots > plan_size(plan))
        return allotment.slots;
    return plan_size(plan) + universe_vacancies(universe, busy);
}

int universe_take(struct universe *universe, hwloc_const_cpuset_t busy)
{
    for (int seat = 0; seat < universe->count; seat++) {
        if (is_vacant(&universe->seats[seat], busy)) {
            universe->seats[seat].taken = true;
            return seat;
        }
    }
    return NO_SEAT;
}

void universe_release(struct universe *universe, int seat)
{
    if (seat != NO_SEAT)
        universe->seats[seat].taken = false;
}

int universe_held_rank(const struct universe *universe, int seat)
{
    return seat == NO_SEAT || universe->seats[seat].spare_cpus ? -1
                                                               : plan_size(universe->plan) + seat;
}

struct binding universe_binding(const struct universe *universe, int seat,
                                const struct binding *spawner)
{
    int rank = universe_held_rank(universe, seat);
    if (rank >= 0)
        return *plan_seat(plan_universe(universe->plan), rank)->binding;
    return (struct binding){.cpus = seat == NO_SEAT ? NULL : universe->seats[seat].spare_cpus,
                            .gpus = spawner->gpus};
}

hwloc_cpuset_t universe_cpus(const struct universe *universe, hwloc_const_cpuset_t busy)
{
    hwloc_cpuset_t cpus = set_copy(universe->cpus);
    for (int seat = 0; seat < universe->count; seat++) {
        hwloc_const_cpuset_t spare = universe->seats[seat].spare_cpus;
        if (spare && !hwloc_bitmap_intersects(spare, busy))
            hwloc_bitmap_or(cpus, cpus, spare);
    }
    return cpus;
}

int universe_spare_in_use(const struct universe *universe, hwloc_cpuset_t cpus)
{
    int count = 0;
    hwloc_bitmap_zero(cpus);
    for (int seat = 0; seat < universe->count; seat++) {
        if (universe->seats[seat].taken && universe->seats[seat].spare_cpus) {
            hwloc_bitmap_or(cpus, cpus, universe->seats[seat].spare_cpus);
            count++;
        }
    }
    return count;
}
