#include "placement/mappers/mpirun/dealer.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* What one pass over the hosts may do. */
struct terms {
    bool past_quota, crowding;
    bool evenly; /* one rank to each host in turn, whatever the scheme */
};

static long long pattern_on(const struct dealer *dealer, const struct dealt_host *host)
{
    return (long long)dealer->policy->rules.ranks_per_object * host->shape->object_count;
}

static int round_on(const struct dealer *dealer, const struct dealt_host *host)
{
    int stated = dealer->policy->rules.ranks_per_round;
    return stated ? stated : MAX(host->slots, 1);
}

long long dealer_pattern_size(const struct dealer *dealer, struct app_hosts choice)
{
    long long size = 0;
    for (int i = 0; i < choice.count; i++)
        size += pattern_on(dealer, &dealer->hosts[choice.list[i]]);
    return size;
}

long long dealer_default_count(const struct dealer *dealer, struct app_hosts choice)
{
    const struct mapping *rules = &dealer->policy->rules;
    if (rules->scheme == SCHEME_PATTERN)
        return dealer_pattern_size(dealer, choice);
    long long count = 0;
    for (int i = 0; i < choice.count; i++) {
        const struct dealt_host *host = &dealer->hosts[choice.list[i]];
        count += rules->scheme == SCHEME_ROUNDS ? round_on(dealer, host)
                 : rules->units_per_rank > 1    ? MIN(host->quota, host->shape->place_count)
                                                : host->quota;
    }
    if (rules->listed_units && rules->scheme == SCHEME_FILL && rules->level == LEVEL_HOST)
        count = MIN(count, rules->listed_count / rules->units_per_rank);
    return MAX(count, 1);
}

/* A crowded host deals all its places once before it deals any again. */
static int room_in(const struct dealt_host *host, int object, bool crowding)
{
    const struct shape *shape = host->shape;
    int places = shape->objects[object].place_count;
    if (places == 0 || host->loose)
        return places ? INT_MAX : 0;
    int laps = crowding ? host->ranks / shape->place_count + 1 : 1;
    return laps * places - (host->object_ranks ? host->object_ranks[object] : 0);
}

static void give(struct dealer *dealer, struct dealt_host *host, int object)
{
    const struct map_object *places = &host->shape->objects[object];
    if (host->ranks++ == 0) {
        host->order = dealer->used_hosts++;
        host->object_ranks = NEW(int, host->shape->object_count);
    }
    int turn = host->object_ranks[object]++;
    host->crowded |=
        host->loose ? host->ranks > host->shape->place_count : turn >= places->place_count;
    host->over_slots |= ++host->app_ranks > host->quota;
    APPEND(dealer->ranks, dealer->rank_count,
           (struct dealt_rank){(int)(host - dealer->hosts),
                               places->first_place + turn % places->place_count});
}

/* To the host's next object that has room. */
static bool give_next(struct dealer *dealer, struct dealt_host *host, struct terms terms)
{
    const struct shape *shape = host->shape;
    if (host->ranks >= host->limit || (!terms.past_quota && host->app_ranks >= host->quota) ||
        (!terms.crowding && !host->loose && host->ranks >= shape->place_count))
        return false;
    for (int tried = 0; tried < shape->object_count; tried++) {
        int object = host->next_object;
        host->next_object = (object + 1) % shape->object_count;
        if (room_in(host, object, terms.crowding) > 0) {
            give(dealer, host, object);
            return true;
        }
    }
    return false;
}

/* How many ranks a host takes before the next has its turn. */
static int block_for(const struct dealer *dealer, const struct dealt_host *host, struct terms terms)
{
    enum scheme scheme = dealer->policy->rules.scheme;
    if (terms.evenly || scheme == SCHEME_NODE)
        return 1;
    if (scheme != SCHEME_SPAN)
        return INT_MAX;
    int open = 0;
    for (int object = 0; object < host->shape->object_count; object++)
        open += room_in(host, object, terms.crowding) > 0;
    return open;
}

static int deal_in_turns(struct dealer *dealer, struct app_hosts choice, int left,
                         struct terms terms)
{
    int *open = NEW(int, choice.count), open_count = choice.count;
    memcpy(open, choice.list, choice.count * sizeof *open);
    while (left > 0 && open_count > 0) {
        int still_open = 0;
        for (int i = 0; i < open_count && left > 0; i++) {
            struct dealt_host *host = &dealer->hosts[open[i]];
            int before = left, block = block_for(dealer, host, terms);
            while (left > 0 && before - left < block && give_next(dealer, host, terms))
                left--;
            if (left < before)
                open[still_open++] = open[i];
        }
        open_count = still_open;
    }
    free(open);
    return left;
}

static int deal_rounds(struct dealer *dealer, struct app_hosts choice, int left)
{
    struct terms terms = {.past_quota = true, .crowding = dealer->may_crowd};
    for (int idle_turns = 0; left > 0 && idle_turns <= choice.count;) {
        struct dealt_host *host = &dealer->hosts[choice.list[dealer->turn % choice.count]];
        if (dealer->turn_ranks < round_on(dealer, host) && give_next(dealer, host, terms)) {
            dealer->turn_ranks++;
            left--;
            idle_turns = 0;
        } else if (dealer->turn_ranks < round_on(dealer, host) && host->ranks < host->limit) {
            break;
        } else {
            dealer->turn = (dealer->turn + 1) % choice.count;
            dealer->turn_ranks = 0;
            idle_turns++;
        }
    }
    return left;
}

static int deal_pattern(struct dealer *dealer, struct app_hosts choice, int left, bool past_quota)
{
    int each = dealer->policy->rules.ranks_per_object;
    for (int i = 0; i < choice.count && left > 0; i++) {
        struct dealt_host *host = &dealer->hosts[choice.list[i]];
        for (int object = 0; object < host->shape->object_count; object++) {
            int block = MIN(left, each);
            block = MIN(block, host->limit - host->ranks);
            if (!past_quota)
                block = MIN(block, host->quota - host->app_ranks);
            bool fits = dealer->may_crowd ? host->shape->objects[object].place_count > 0
                                          : room_in(host, object, false) >= each;
            for (; fits && block > 0; block--, left--)
                give(dealer, host, object);
        }
    }
    return left;
}

/* Open MPI drops a binding of its own choosing on a host whose slots invite more ranks than it has
 * units, however few come. */
static bool invites_crowd(const struct dealer *dealer, const struct dealt_host *host)
{
    const struct mapping *rules = &dealer->policy->rules;
    long long invited = rules->scheme == SCHEME_PATTERN ? pattern_on(dealer, host)
                        : rules->scheme == SCHEME_FILL && rules->level == LEVEL_HOST ? host->quota
                                                                                     : 0;
    return dealer->policy->binding_implied && invited <= host->quota &&
           invited > host->shape->place_count - host->ranks;
}

int dealer_deal(struct dealer *dealer, struct app_hosts choice, int count)
{
    const struct mapping *rules = &dealer->policy->rules;
    long long slots = 0;
    for (int i = 0; i < choice.count; i++) {
        struct dealt_host *host = &dealer->hosts[choice.list[i]];
        host->app_ranks = 0;
        if (rules->scheme != SCHEME_ROUNDS)
            host->next_object = 0;
        host->loose |= dealer->policy->unbound || invites_crowd(dealer, host);
        slots += rules->scheme == SCHEME_PATTERN ? MIN(host->quota, pattern_on(dealer, host))
                                                 : host->quota;
    }

    if (rules->scheme == SCHEME_ROUNDS)
        return deal_rounds(dealer, choice, count);

    /* A scheme that does not fill slots forgets them once the job may pass them. */
    bool past_quota =
        rules->scheme != SCHEME_FILL && (count > slots || rules->oversubscribe == LEAVE_GIVEN);
    if (rules->scheme == SCHEME_PATTERN)
        return deal_pattern(dealer, choice, count, past_quota);

    bool crowding = rules->overload == LEAVE_GIVEN && rules->units_per_rank == 1;
    const struct terms passes[] = {{past_quota, crowding, false},
                                   {past_quota, dealer->may_crowd, true},
                                   {count > slots, false, true},
                                   {count > slots, dealer->may_crowd, true}};
    for (int i = 0; i < LENGTH(passes) && count > 0; i++)
        count = deal_in_turns(dealer, choice, count, passes[i]);
    return count;
}
