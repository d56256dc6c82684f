#include "placement/mappers/mpirun/assignment.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* What one pass over the hosts may do. */
struct pass {
    bool past_quota, overloading;
    bool evenly; /* one rank to each host in turn, whatever the scheme */
};

static long long pattern_on(const struct assignment *assignment, const struct assigned_host *host)
{
    return (long long)assignment->policy->rules.ranks_per_object * host->shape->object_count;
}

static int round_on(const struct assignment *assignment, struct turn turn)
{
    const struct mapping *rules = &assignment->policy->rules;
    if (rules->scheme == SCHEME_SEQUENCE)
        return 1;
    if (rules->ranks_per_round || turn.slots)
        return rules->ranks_per_round ? rules->ranks_per_round : turn.slots;
    const struct assigned_host *host = &assignment->hosts[turn.host];
    int ranks = rules->rounds_of_cores ? host->shape->default_slots : 1;
    return host->affordable ? MIN(ranks, host->affordable) : ranks;
}

long long assignment_pattern_size(const struct assignment *assignment, struct app_hosts choice)
{
    long long size = 0;
    for (int i = 0; i < choice.count; i++)
        size += pattern_on(assignment, &assignment->hosts[choice.list[i]]);
    return size;
}

long long assignment_default_count(const struct assignment *assignment, struct app_hosts choice)
{
    const struct mapping *rules = &assignment->policy->rules;
    if (rules->scheme == SCHEME_PATTERN)
        return assignment_pattern_size(assignment, choice);
    long long count = 0;
    for (int i = 0; i < choice.turn_count; i++)
        count += round_on(assignment, choice.turns[i]);
    for (int i = 0; i < choice.count && !takes_turns(rules); i++) {
        const struct assigned_host *host = &assignment->hosts[choice.list[i]];
        count +=
            rules->units_per_rank > 1 ? MIN(host->quota, host->shape->place_count) : host->quota;
    }
    if (rules->listed_units && rules->scheme == SCHEME_FILL && rules->level == LEVEL_HOST)
        count = MIN(count, rules->listed_count / rules->units_per_rank);
    return MAX(count, 1);
}

/* An overloaded host uses each of its places once before it uses any again. */
static int room_in(const struct assigned_host *host, int object, bool overloading)
{
    const struct shape *shape = host->shape;
    int places = shape->objects[object].place_count;
    if (places == 0 || host->unbound)
        return places ? INT_MAX : 0;
    int laps = overloading ? host->ranks / shape->place_count + 1 : 1;
    return laps * places - (host->object_ranks ? host->object_ranks[object] : 0);
}

static void give(struct assignment *assignment, struct assigned_host *host, int object)
{
    const struct map_object *places = &host->shape->objects[object];
    if (host->ranks++ == 0) {
        host->order = assignment->used_hosts++;
        host->object_ranks = NEW(int, host->shape->object_count);
    }
    int turn = host->object_ranks[object]++;
    host->overloaded |=
        host->unbound ? host->ranks > host->shape->place_count : turn >= places->place_count;
    host->over_slots |= ++host->app_ranks > host->quota;
    APPEND(assignment->ranks, assignment->rank_count,
           (struct assigned_rank){(int)(host - assignment->hosts),
                                  places->first_place + turn % places->place_count});
}

/* To the host's next object that has room. */
static bool give_next(struct assignment *assignment, struct assigned_host *host, struct pass pass)
{
    const struct shape *shape = host->shape;
    if (host->ranks >= host->limit || (!pass.past_quota && host->app_ranks >= host->quota) ||
        (!pass.overloading && !host->unbound && host->ranks >= shape->place_count))
        return false;
    for (int tried = 0; tried < shape->object_count; tried++) {
        int object = host->next_object;
        host->next_object = (object + 1) % shape->object_count;
        if (room_in(host, object, pass.overloading) > 0) {
            give(assignment, host, object);
            return true;
        }
    }
    return false;
}

/* How many ranks a host takes before the next has its turn. */
static int block_for(const struct assignment *assignment, const struct assigned_host *host,
                     struct pass pass)
{
    enum scheme scheme = assignment->policy->rules.scheme;
    if (pass.evenly || scheme == SCHEME_NODE)
        return 1;
    if (scheme != SCHEME_SPAN)
        return INT_MAX;
    int open = 0;
    for (int object = 0; object < host->shape->object_count; object++)
        open += room_in(host, object, pass.overloading) > 0;
    return open;
}

static int assign_in_turns(struct assignment *assignment, struct app_hosts choice, int left,
                           struct pass pass)
{
    int *open = NEW(int, choice.count), open_count = choice.count;
    memcpy(open, choice.list, choice.count * sizeof *open);
    while (left > 0 && open_count > 0) {
        int still_open = 0;
        for (int i = 0; i < open_count && left > 0; i++) {
            struct assigned_host *host = &assignment->hosts[open[i]];
            int before = left, block = block_for(assignment, host, pass);
            while (left > 0 && before - left < block && give_next(assignment, host, pass))
                left--;
            if (left < before)
                open[still_open++] = open[i];
        }
        open_count = still_open;
    }
    free(open);
    return left;
}

static int assign_rounds(struct assignment *assignment, struct app_hosts choice, int left)
{
    struct pass pass = {.past_quota = true, .overloading = assignment->may_overload};
    for (int idle_turns = 0; left > 0 && idle_turns <= choice.turn_count;) {
        struct turn turn = choice.turns[assignment->turn % choice.turn_count];
        struct assigned_host *host = &assignment->hosts[turn.host];
        bool its_turn = assignment->turn_ranks < round_on(assignment, turn);
        if (its_turn && give_next(assignment, host, pass)) {
            assignment->turn_ranks++;
            left--;
            idle_turns = 0;
        } else if (its_turn && host->ranks < host->limit) {
            break;
        } else {
            assignment->turn = (assignment->turn + 1) % choice.turn_count;
            assignment->turn_ranks = 0;
            idle_turns++;
        }
    }
    return left;
}

static int assign_pattern(struct assignment *assignment, struct app_hosts choice, int left,
                          bool past_quota)
{
    int each = assignment->policy->rules.ranks_per_object;
    for (int i = 0; i < choice.count && left > 0; i++) {
        struct assigned_host *host = &assignment->hosts[choice.list[i]];
        for (int object = 0; object < host->shape->object_count; object++) {
            int block = MIN(left, each);
            block = MIN(block, host->limit - host->ranks);
            if (!past_quota)
                block = MIN(block, host->quota - host->app_ranks);
            bool fits = assignment->may_overload ? host->shape->objects[object].place_count > 0
                                                 : room_in(host, object, false) >= each;
            for (; fits && block > 0; block--, left--)
                give(assignment, host, object);
        }
    }
    return left;
}

/* Open MPI drops its default binding on a host that has more slots than units, even if few ranks go
 * there. */
static bool slots_exceed_units(const struct assignment *assignment,
                               const struct assigned_host *host)
{
    const struct mapping *rules = &assignment->policy->rules;
    long long possible = rules->scheme == SCHEME_PATTERN ? pattern_on(assignment, host)
                         : rules->scheme == SCHEME_FILL && rules->level == LEVEL_HOST ? host->quota
                                                                                      : 0;
    return assignment->policy->binding_implied && possible <= host->quota &&
           possible > host->shape->place_count - host->ranks;
}

int assignment_add(struct assignment *assignment, struct app_hosts choice, int count)
{
    const struct mapping *rules = &assignment->policy->rules;
    long long slots = 0;
    for (int i = 0; i < choice.count; i++) {
        struct assigned_host *host = &assignment->hosts[choice.list[i]];
        host->app_ranks = 0;
        if (!takes_turns(rules))
            host->next_object = 0;
        host->unbound |= assignment->policy->unbound || slots_exceed_units(assignment, host);
        slots += rules->scheme == SCHEME_PATTERN ? MIN(host->quota, pattern_on(assignment, host))
                                                 : host->quota;
    }

    if (takes_turns(rules))
        return assign_rounds(assignment, choice, count);

    /* Only SCHEME_FILL keeps to the slots once the job may oversubscribe. */
    bool past_quota =
        rules->scheme != SCHEME_FILL && (count > slots || rules->oversubscribe == PERMISSION_GIVEN);
    if (rules->scheme == SCHEME_PATTERN)
        return assign_pattern(assignment, choice, count, past_quota);

    bool overloading = rules->overload == PERMISSION_GIVEN && rules->units_per_rank == 1;
    const struct pass passes[] = {{past_quota, overloading, false},
                                  {past_quota, assignment->may_overload, true},
                                  {count > slots, false, true},
                                  {count > slots, assignment->may_overload, true}};
    for (int i = 0; i < LENGTH(passes) && count > 0; i++)
        count = assign_in_turns(assignment, choice, count, passes[i]);
    return count;
}

struct entry {
    int keys[3];
    struct assigned_rank rank;
};

static int compare_entries(const void *a, const void *b)
{
    const struct entry *left = a, *right = b;
    for (int i = 0; i < LENGTH(left->keys); i++)
        if (left->keys[i] != right->keys[i])
            return left->keys[i] - right->keys[i];
    return 0;
}

void assignment_number(struct assignment *assignment, int first)
{
    enum numbering numbering = assignment->policy->rules.numbering;
    if (numbering == NUMBER_DEALT)
        return;
    struct assigned_rank *ranks = assignment->ranks + first;
    int count = assignment->rank_count - first;
    struct entry *entries = NEW(struct entry, count);
    for (int i = 0; i < count; i++) {
        const struct assigned_host *host = &assignment->hosts[ranks[i].host];
        entries[i] =
            (struct entry){{host->order, host->shape->places[ranks[i].place].group, i}, ranks[i]};
    }
    qsort(entries, count, sizeof *entries, compare_entries);

    if (numbering != NUMBER_FILL) {
        for (int i = 0, host = -1, group = -1, turn = 0; i < count; i++) {
            turn = entries[i].keys[0] == host && entries[i].keys[1] == group ? turn + 1 : 0;
            host = entries[i].keys[0];
            group = entries[i].keys[1];
            entries[i] = numbering == NUMBER_SPAN
                             ? (struct entry){{turn, host, group}, entries[i].rank}
                             : (struct entry){{host, turn, group}, entries[i].rank};
        }
        qsort(entries, count, sizeof *entries, compare_entries);
    }
    for (int i = 0; i < count; i++)
        ranks[i] = entries[i].rank;
    free(entries);
}
