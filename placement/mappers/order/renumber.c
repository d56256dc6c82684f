#include "placement/mappers/order/renumber.h"

#include <stdlib.h>

#include "placement/mappers/order/tiles.h"
#include "placement/model/draft.h"

/* The ranks of one app. An order numbers them from 0, whatever their numbers in the job. */
struct members {
    int app, count;
    int *ranks;
};

/* The first app that has as many ranks as the order; or else that of rank 0. */
static struct members find_members(const struct plan *plan, int wanted)
{
    int *sizes = NEW(int, plan_app_count(plan)), app = 0;
    for (int rank = 0; rank < plan->size; rank++)
        sizes[plan->seats[rank].app]++;
    while (app < plan_app_count(plan) && sizes[app] != wanted)
        app++;

    struct members members = {.app = app < plan_app_count(plan) ? app : plan->seats[0].app};
    members.ranks = NEW(int, sizes[members.app]);
    for (int rank = 0; rank < plan->size; rank++)
        if (plan->seats[rank].app == members.app)
            members.ranks[members.count++] = rank;
    free(sizes);
    return members;
}

static int check_list(const struct rank_order *order, int count, const char *owner,
                      struct error *error)
{
    int highest = 0, missing = 0;
    bool *listed = NEW(bool, count + 1);
    for (int i = 0; i < order->size; i++) {
        highest = order->ranks[i] > highest ? order->ranks[i] : highest;
        if (order->ranks[i] < count)
            listed[order->ranks[i]] = true;
    }
    while (listed[missing])
        missing++;
    free(listed);
    if (highest >= count)
        source_error(&order->file, order->highest_at, error,
                     "there is no rank %d, for %s has %d rank%s", highest, owner, count,
                     plural(count));
    else if (missing < count)
        source_error(&order->file, order->end_at, error,
                     "rank %d is missing: the file lists %d of the %d ranks that %s has", missing,
                     order->size, count, owner);
    else
        return 0;
    return error_add(error, "list each rank from 0 to %d once", count - 1);
}

static int check_size(const struct plan *plan, const struct rank_order *order, int count,
                      struct error *error)
{
    const char *owner = count == plan->size ? "the job" : "the first program";
    if (order->ranks ? check_list(order, count, owner, error) == 0 : order->size == count)
        return 0;
    if (!order->ranks) {
        error_set(error, "--rank-order: the grid has %d rank%s, but %s has %d", order->size,
                  plural(order->size), owner, count);
        error_add(error, "ask for %d rank%s, or give sizes whose product is %d", order->size,
                  plural(order->size), count);
    }
    return count == plan->size ? -1
                               : error_add(error, "with several programs, the order applies to the "
                                                  "first one that has exactly that many ranks");
}

static const struct seat *seat_of(const struct plan *plan, const struct members *members,
                                  int member)
{
    return &plan->seats[members->ranks[member]];
}

/* The members host after host, with the hosts in the order of their first ranks. */
static int *list_by_host(const struct plan *plan, const struct members *members)
{
    int host_count = cluster_host_count(plan->cluster);
    int *sizes = NEW(int, host_count), *next = NEW(int, host_count);
    for (int member = 0; member < members->count; member++)
        sizes[seat_of(plan, members, member)->host]++;

    int *listed = NEW(int, members->count);
    for (int member = 0, taken = 0; member < members->count; member++) {
        int host = seat_of(plan, members, member)->host;
        if (sizes[host]) {
            next[host] = taken;
            taken += sizes[host];
            sizes[host] = 0;
        }
        listed[next[host]++] = member;
    }
    free(sizes);
    free(next);
    return listed;
}

/* Seats that span sockets count as one more socket. */
static int find_package(const struct node *node, hwloc_const_cpuset_t cpus)
{
    int package = 0;
    while (package < node->package_count &&
           !hwloc_bitmap_isincluded(cpus, node->packages[package].cpus))
        package++;
    return package;
}

struct sockets {
    struct socket_load *list;
    int count;
    int *of_member; /* as the mapper left them */
};

/* Adds the sockets of the host that the first of `count` members is on. Returns its members. */
static int add_host_sockets(struct sockets *sockets, const struct plan *plan,
                            const struct members *members, const int *by_host, int count)
{
    int host = seat_of(plan, members, *by_host)->host, taken = 0;
    const struct node *node = cluster_node(plan->cluster, host);
    int *numbers = NEW(int, node->package_count + 1); /* in the list, from 1 */
    for (; taken < count && seat_of(plan, members, by_host[taken])->host == host; taken++) {
        const struct binding *binding = seat_of(plan, members, by_host[taken])->binding;
        int *number = &numbers[find_package(node, binding->cpus)];
        if (!*number) {
            sockets->list[sockets->count++].host = host;
            *number = sockets->count;
        }
        sockets->list[*number - 1].seats++;
        sockets->of_member[by_host[taken]] = *number - 1;
    }
    free(numbers);
    return taken;
}

/* On each socket, members take the seats in the order of their numbers. */
static void fill_sockets(const struct sockets *sockets, const int *socket_of, int count,
                         int *source)
{
    int *next = NEW(int, sockets->count), *seats = NEW(int, count);
    for (int socket = 0, end = 0; socket < sockets->count; socket++)
        next[socket] = end += sockets->list[socket].seats;
    for (int member = count - 1; member >= 0; member--)
        seats[--next[sockets->of_member[member]]] = member;
    for (int member = 0; member < count; member++)
        source[member] = seats[next[socket_of[member]]++];
    free(next);
    free(seats);
}

static bool parts_fewer(struct neighbours one, struct neighbours other)
{
    return one.across_hosts != other.across_hosts ? one.across_hosts < other.across_hosts
                                                  : one.across_sockets < other.across_sockets;
}

/* Leaves the mapper's order where tiles would be no better. */
static void order_by_grid(struct plan *plan, const struct members *members,
                          const struct rank_grid *grid, const int *by_host, int *source)
{
    struct sockets sockets = {.list = NEW(struct socket_load, members->count),
                              .of_member = NEW(int, members->count)};
    for (int done = 0; done < members->count;)
        done += add_host_sockets(&sockets, plan, members, by_host + done, members->count - done);

    int *tiled = NEW(int, members->count);
    tiles_assign(grid, sockets.list, sockets.count, tiled);
    struct neighbours before = tiles_count_neighbours(grid, sockets.list, sockets.of_member),
                      after = tiles_count_neighbours(grid, sockets.list, tiled);
    bool better = parts_fewer(after, before);
    fill_sockets(&sockets, better ? tiled : sockets.of_member, members->count, source);
    plan->order_effect = (struct order_effect){members->app, before, better ? after : before};
    free(tiled);
    free(sockets.of_member);
    free(sockets.list);
}

/* In place, one cycle of the permutation at a time, so that a large plan is not held twice. */
static void move_seats(struct plan *plan, const struct members *members, int *source)
{
    for (int first = 0; first < members->count; first++) {
        struct seat first_seat = *seat_of(plan, members, first);
        for (int member = first, from; source[member] != member; member = from) {
            from = source[member];
            source[member] = member;
            plan->seats[members->ranks[member]] =
                from == first ? first_seat : *seat_of(plan, members, from);
        }
    }
}

int rank_order_apply(struct plan *plan, const struct rank_order *order, struct error *error)
{
    struct members members = find_members(plan, order->size);
    int status = check_size(plan, order, members.count, error);
    if (status == 0) {
        int *by_host = list_by_host(plan, &members);
        int *source = NEW(int, members.count); /* by member: the one whose seat it takes */
        if (order->ranks)
            for (int seat = 0; seat < members.count; seat++)
                source[order->ranks[seat]] = by_host[seat];
        else
            order_by_grid(plan, &members, &order->grid, by_host, source);
        move_seats(plan, &members, source);
        free(source);
        free(by_host);
    }
    free(members.ranks);
    return status;
}
