#include "launcher/ledger/turn.h"

#include <stdlib.h>
#include <string.h>

#include "launcher/ledger/lineage.h"
#include "launcher/ledger/occupancy.h"
#include "launcher/ledger/preemption.h"

struct listed {
    struct place place;
    const char *name;
};

struct look {
    struct contender *contender;
    const struct folder *ledger;
    const struct cluster *cluster;
    struct turn turn;
    struct listed *ahead; /* in the queue, not yet read */
    int ahead_count;
};

static const struct record *read_record(struct look *look, const char *name)
{
    const struct record *record = record_read(look->ledger, name);
    if (record)
        records_add(&look->turn.owned, record);
    return record;
}

static int compare_listed(const void *a, const void *b)
{
    return place_compare(&((const struct listed *)a)->place, &((const struct listed *)b)->place);
}

/* Reads the holders, and puts the queue in order. */
static void topology_query(struct look *look, const struct words *names)
{
    struct record *self = look->contender->self;
    for (int i = 0; i < names->count; i++) {
        struct listed listed = {.name = names->list[i]};
        if (!place_parse(listed.name, &listed.place))
            continue;
        if (!listed.place.waiting) {
            read_record(look, listed.name);
            continue;
        }
        if (!self->place.ticket)
            self->place.ticket = lineage_birth();
        if (place_compare(&listed.place, &self->place) < 0)
            APPEND(look->ahead, look->ahead_count, listed);
    }
    if (look->ahead)
        qsort(look->ahead, look->ahead_count, sizeof *look->ahead, compare_listed);

    const struct records *all = &look->turn.owned;
    if (!self->lineage)
        self->lineage = lineage_find(all);
    for (int i = 0; i < all->count; i++)
        if (lineage_within(all->list[i]->lineage, self->lineage) &&
            record_touches(all->list[i], look->cluster))
            records_add(&look->turn.holders, all->list[i]);
}

/* Reads up the queue until those ahead leave no room even on an idle cluster, if they ever do. */
static bool queue_blocks(struct look *look)
{
    const struct contender *contender = look->contender;
    struct records *waiters = &look->turn.waiters;
    for (int next_test = 1; look->ahead_count > 0;) {
        const struct record *waiter = read_record(look, look->ahead[--look->ahead_count].name);
        if (!waiter || strcmp(waiter->lineage, contender->self->lineage) != 0 ||
            !record_touches(waiter, look->cluster) || record_lets_pass(waiter))
            continue;
        records_add(waiters, waiter);
        if (waiters->count < next_test)
            continue;
        if (!detour_exists(&contender->wish, waiters, SHARING_NOTHING))
            return true;
        next_test *= 2;
    }
    return false;
}

static void choose_victims(struct look *look, const struct records *others)
{
    const struct contender *contender = look->contender;
    if (plan_request(contender->wish.ideal)->gpus.standing.preempts)
        look->turn.victims = preemption_choose(
            &contender->wish, others,
            contender->when_busy == BUSY_SHARE ? SHARING_CPUS : SHARING_NOTHING, &contender->asked);
}

/* A launch that will not stand in line waits for its victims alone. */
static void push_in(struct look *look)
{
    const struct contender *contender = look->contender;
    struct turn *turn = &look->turn;
    choose_victims(look, &turn->holders);
    if (turn->victims.count > 0) {
        turn->awaited.count = 0;
        records_add_all(&turn->awaited, &turn->holders);
    } else if (contender->when_busy == BUSY_SHARE) {
        turn->detour = detour_find(&contender->wish, &turn->holders, SHARING_ANYTHING);
    } else if (contender->asked.count > 0) {
        turn->detour = detour_find(&contender->wish, &turn->holders, SHARING_NOTHING);
    }
}

static void decide(struct look *look)
{
    const struct contender *contender = look->contender;
    struct turn *turn = &look->turn;
    bool blocked = queue_blocks(look);
    records_add_all(&turn->awaited, &turn->waiters);
    if (!blocked) {
        records_add_all(&turn->awaited, &turn->holders);
        turn->detour = detour_find(&contender->wish, &turn->awaited, SHARING_NOTHING);
    }
    if (turn->detour)
        return;
    if (contender->when_busy != BUSY_WAIT)
        push_in(look);
    else if (!blocked)
        choose_victims(look, &turn->awaited);
}

struct turn turn_take(struct contender *contender, const struct folder *ledger)
{
    struct look look = {
        .contender = contender, .ledger = ledger, .cluster = plan_cluster(contender->wish.ideal)};
    struct words names = {0};
    entry_list(ledger, &names);
    topology_query(&look, &names);
    if (contender->overlaps)
        look.turn.detour = detour_find(&contender->wish, &(struct records){0}, SHARING_NOTHING);
    else
        decide(&look);
    free(look.ahead);
    words_clear(&names);
    return look.turn;
}

void turn_clear(struct turn *turn)
{
    detour_destroy(turn->detour);
    free(turn->awaited.list);
    free(turn->victims.list);
    free(turn->holders.list);
    free(turn->waiters.list);
    records_destroy(&turn->owned);
}
