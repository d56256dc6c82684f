#include "launcher/ledger/spawned.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/sets.h"
#include "launcher/ledger/lineage.h"

static bool is_own(const struct spawned_record *spawned, const char *name)
{
    return strcmp(name, spawned->launch->entry.name) == 0 ||
           (spawned->entry.name && strcmp(name, spawned->entry.name) == 0);
}

static void lock(struct spawn_ledger *ledger)
{
    struct spawned_record *spawned = (struct spawned_record *)ledger;
    struct acquisition *launch = spawned->launch;
    /* Without the lock the job goes by what it has read before. */
    spawned->locked = folder_lock(&launch->ledger, IMPATIENT, &(struct error){0}) == 0;
    if (!spawned->locked || launch->requester.overlaps)
        return;
    struct words names = {0};
    struct records all = {0};
    entry_list(&launch->ledger, &names);
    hwloc_bitmap_zero(ledger->busy);
    for (int i = 0; i < names.count; i++) {
        struct place place;
        if (!place_parse(names.list[i], &place) || place.waiting || is_own(spawned, names.list[i]))
            continue;
        const struct record *other = record_read(&launch->ledger, names.list[i]);
        if (!other)
            continue;
        records_add(&all, other);
        if (lineage_within(other->lineage, launch->requester.self.lineage) &&
            !lineage_includes(other->lineage, launch->entry.name))
            claim_add_cpus_on(&other->claim, plan_host_name(spawned->plan, 0), ledger->busy);
    }
    records_destroy(&all);
    words_clear(&names);
}

static void post(struct spawned_record *spawned, const struct spawned_claim *claim)
{
    const struct plan *plan = spawned->plan;
    struct record record = spawned->launch->requester.self;
    record.program = record_printable(claim->program);
    record.ranks = claim->ranks;
    record.since = time(NULL);
    record.claim = (struct claim){0};
    struct holding *holding = claim_add_host(&record.claim, alloc_string(plan_host_name(plan, 0)));
    if (spawned->launch->requester.overlaps) {
        hwloc_bitmap_copy(holding->spare, claim->cpus);
    } else {
        struct allotment allotment =
            cluster_allotment(plan_cluster(plan), plan_seat(plan, 0)->host);
        hwloc_bitmap_copy(holding->cpus, claim->cpus);
        holding->allotted = allotment.cpus ? hwloc_bitmap_weight(claim->cpus) : claim->ranks;
    }
    /* As at the launch, seats are used even if they cannot be recorded. */
    char *name = place_name(&record.place), *text = record_text(&record);
    entry_post(&spawned->entry, &spawned->launch->ledger, name, text, &(struct error){0});
    free(name);
    free(text);
    free(record.program);
    claim_clear(&record.claim);
}

static void unlock(struct spawn_ledger *ledger, const struct spawned_claim *claim)
{
    struct spawned_record *spawned = (struct spawned_record *)ledger;
    if (spawned->locked || claim->ranks == 0)
        entry_withdraw(&spawned->entry, &spawned->launch->ledger);
    if (!spawned->locked)
        return;
    if (claim->ranks > 0)
        post(spawned, claim);
    folder_unlock(&spawned->launch->ledger);
}

struct spawned_record *spawned_record_create(struct acquisition *launch)
{
    struct spawned_record *record = NEW(struct spawned_record, 1);
    *record =
        (struct spawned_record){{launch->others_cpus, lock, unlock}, launch, launch->replan->plan};
    return record;
}

void spawned_record_destroy(struct spawned_record *record)
{
    if (record)
        entry_withdraw(&record->entry, &record->launch->ledger);
    free(record);
}
