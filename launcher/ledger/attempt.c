#include "launcher/ledger/attempt.h"

#include <stdlib.h>
#include <string.h>

#include "launcher/ledger/lineage.h"
#include "launcher/ledger/occupancy.h"
#include "launcher/ledger/preemption.h"

struct listed {
    struct place place;
    const char *name;
};

struct scan {
    struct requester *requester;
    const struct folder *ledger;
    const struct cluster *cluster;
    struct attempt attempt;
    struct listed *ahead; /* in the queue, not yet read */
    int ahead_count;
};

static const struct record *read_record(struct scan *scan, const char *name)
{
    const struct record *record = record_read(scan->ledger, name);
    if (record)
        records_add(&scan->attempt.owned, record);
    return record;
}

static int compare_listed(const void *a, const void *b)
{
    return place_compare(&((const struct listed *)a)->place, &((const struct listed *)b)->place);
}

/* Reads the holders, and puts the queue in order. */
static void read_ledger(struct scan *scan, const struct words *names)
{
    struct record *self = &scan->requester->self;
    for (int i = 0; i < names->count; i++) {
        struct listed listed = {.name = names->list[i]};
        if (!place_parse(listed.name, &listed.place))
            continue;
        if (!listed.place.waiting) {
            read_record(scan, listed.name);
            continue;
        }
        if (!self->place.ticket)
            self->place.ticket = lineage_birth();
        if (place_compare(&listed.place, &self->place) < 0)
            APPEND(scan->ahead, scan->ahead_count, listed);
    }
    if (scan->ahead)
        qsort(scan->ahead, scan->ahead_count, sizeof *scan->ahead, compare_listed);

    const struct records *all = &scan->attempt.owned;
    if (!self->lineage)
        self->lineage = lineage_find(all);
    for (int i = 0; i < all->count; i++)
        if (lineage_within(all->list[i]->lineage, self->lineage) &&
            record_touches(all->list[i], scan->cluster))
            records_add(&scan->attempt.holders, all->list[i]);
}

/* Whether the launches ahead in the queue would leave no room even on an idle cluster. Reads them
 * nearest first, and tests after 1, 2, 4... of them, so that a long queue is seldom read whole. */
static bool queue_blocks(struct scan *scan)
{
    const struct requester *requester = scan->requester;
    struct records *waiters = &scan->attempt.waiters;
    for (int next_test = 1; scan->ahead_count > 0;) {
        const struct record *waiter = read_record(scan, scan->ahead[--scan->ahead_count].name);
        if (!waiter || strcmp(waiter->lineage, requester->self.lineage) != 0 ||
            !record_touches(waiter, scan->cluster) || record_is_stopped_waiter(waiter))
            continue;
        records_add(waiters, waiter);
        if (waiters->count < next_test)
            continue;
        if (!replan_exists(requester, waiters, SHARING_NOTHING))
            return true;
        next_test *= 2;
    }
    return false;
}

static void choose_victims(struct scan *scan, const struct records *others)
{
    const struct requester *requester = scan->requester;
    if (plan_request(requester->ideal)->gpus.standing.preempts)
        scan->attempt.victims = preemption_choose(
            requester, others, requester->when_busy == BUSY_SHARE ? SHARING_CPUS : SHARING_NOTHING);
}

/* With --when-busy share or fail, a launch waits only for the launches that it preempts. */
static void decide_without_queuing(struct scan *scan)
{
    const struct requester *requester = scan->requester;
    struct attempt *attempt = &scan->attempt;
    choose_victims(scan, &attempt->holders);
    if (attempt->victims.count > 0) {
        attempt->awaited.count = 0;
        records_add_all(&attempt->awaited, &attempt->holders);
    } else if (requester->when_busy == BUSY_SHARE) {
        attempt->replan = replan_find(requester, &attempt->holders, SHARING_ANYTHING);
    } else if (requester->asked.count > 0) {
        attempt->replan = replan_find(requester, &attempt->holders, SHARING_NOTHING);
    }
}

static void decide(struct scan *scan)
{
    const struct requester *requester = scan->requester;
    struct attempt *attempt = &scan->attempt;
    bool blocked = queue_blocks(scan);
    records_add_all(&attempt->awaited, &attempt->waiters);
    if (!blocked) {
        records_add_all(&attempt->awaited, &attempt->holders);
        attempt->replan = replan_find(requester, &attempt->awaited, SHARING_NOTHING);
    }
    if (attempt->replan)
        return;
    if (requester->when_busy != BUSY_WAIT)
        decide_without_queuing(scan);
    else if (!blocked)
        choose_victims(scan, &attempt->awaited);
}

struct attempt attempt_make(struct requester *requester, const struct folder *ledger)
{
    struct scan scan = {
        .requester = requester, .ledger = ledger, .cluster = plan_cluster(requester->ideal)};
    struct words names = {0};
    entry_list(ledger, &names);
    read_ledger(&scan, &names);
    if (requester->overlaps)
        scan.attempt.replan = replan_find(requester, &(struct records){0}, SHARING_NOTHING);
    else
        decide(&scan);
    free(scan.ahead);
    words_clear(&names);
    return scan.attempt;
}

void attempt_clear(struct attempt *attempt)
{
    replan_destroy(attempt->replan);
    free(attempt->awaited.list);
    free(attempt->victims.list);
    free(attempt->holders.list);
    free(attempt->waiters.list);
    records_destroy(&attempt->owned);
}
