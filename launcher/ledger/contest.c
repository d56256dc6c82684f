#include "launcher/ledger/contest.h"

#include <stdlib.h>
#include <sys/param.h>
#include <time.h>

#include "base/complain.h"
#include "base/process.h"
#include "launcher/job/programs.h"
#include "launcher/job/supervisor.h"
#include "launcher/ledger/lineage.h"
#include "launcher/ledger/occupancy.h"
#include "launcher/ledger/preemption.h"
#include "launcher/ledger/vigil.h"

enum { ASK_AGAIN_MS = 100, SIGNAL_STATUS = 128 };
/* Beside 0, -1 and exit statuses. */
enum { NOT_YET = -2, NO_LEDGER = -3 };

/* Replaces the launch's entry. Takes over claim. */
static int post(struct contest *contest, struct claim claim, bool waiting, struct error *error)
{
    struct record *self = &contest->self;
    claim_clear(&self->claim);
    self->claim = claim;
    self->place.waiting = waiting;
    self->since = time(NULL);
    if (waiting && !self->place.ticket)
        self->place.ticket = lineage_birth();

    entry_withdraw(&contest->entry, &contest->ledger);
    char *name = place_name(&self->place), *text = record_text(self);
    int status = entry_post(&contest->entry, &contest->ledger, name, text, error);
    free(name);
    free(text);
    return status;
}

/* Names those in the way of the launch's claim or, failing that, all that it had to mind. */
static void name_rivals(const struct contest *contest, const struct turn *turn,
                        struct error *message)
{
    struct records all = {0}, rivals = {0};
    records_add_all(&all, &turn->holders);
    if (!turn->detour)
        records_add_all(&all, &turn->waiters);
    for (int i = 0; i < all.count; i++)
        if (record_obstructs(all.list[i], &contest->self, plan_cluster(contest->ideal)))
            records_add(&rivals, all.list[i]);
    records_describe(rivals.count > 0 ? &rivals : &all, message);
    free(all.list);
    free(rivals.list);
}

/* A step that overlaps needs none of its seats to itself. */
static void disclaim(struct claim *claim)
{
    for (struct holding *holding = claim->hosts; holding != claim->hosts + claim->count;
         holding++) {
        hwloc_bitmap_or(holding->spare, holding->spare, holding->cpus);
        hwloc_bitmap_zero(holding->cpus);
        holding->allotted = 0;
        while (holding->gpu_count > 0)
            free(holding->gpus[--holding->gpu_count].identity);
    }
}

/* Under the lock. Says in the ledger what the turn has come to. */
static int record_turn(struct contest *contest, struct turn *turn, struct error *error)
{
    if (turn->detour) {
        struct claim claim = turn->detour->claim;
        turn->detour->claim = (struct claim){0};
        if (contest->contender.overlaps)
            disclaim(&claim);
        return post(contest, claim, false, error);
    }
    bool stays = contest->contender.when_busy == BUSY_WAIT || turn->victims.count > 0;
    if (!stays || contest->entry.name)
        return 0;
    vigil_begin();
    return post(contest, claim_while_waiting(contest->ideal), true, error);
}

static void take_seats(struct contest *contest, struct turn *turn, struct warnings *warnings)
{
    if (turn->detour->shares != SHARING_NOTHING) {
        struct error *warning = warnings_add(warnings);
        error_set(warning, "this launch shares seats with others; --when-busy wait would queue it");
        if (turn->detour->shares == SHARING_ANYTHING)
            error_add(warning, "that includes GPUs which a launch wants to itself, or whose memory "
                               "is reserved");
        name_rivals(contest, turn, warning);
    }
    contest->detour = turn->detour;
    turn->detour = NULL;
    lineage_export(contest->entry.name);
}

static int refuse(struct contest *contest, const struct turn *turn, struct error *error)
{
    claim_clear(&contest->self.claim);
    contest->self.claim = claim_while_waiting(contest->ideal);
    error_set(error, "the seats that this launch needs are taken");
    name_rivals(contest, turn, error);
    return error_add(error, "--when-busy wait would queue it, and share would start it now");
}

static void say(const struct contest *contest, const struct error *message)
{
    if (!contest->job->quiet)
        complain(stderr, message);
}

/* A mistyped name should neither wait for its turn nor cost another job its GPUs. Other hosts'
 * files cannot be seen from here. */
static int check_programs(const struct contest *contest, struct error *error)
{
    if (cluster_host_count(plan_cluster(contest->ideal)) > 1)
        return 0;
    struct words paths = {0};
    int status = programs_find_all(contest->ideal, contest->job, &paths, error);
    words_clear(&paths);
    if (status > 0)
        complain(stderr, error);
    return status;
}

static void preempt(struct contest *contest, const struct records *victims)
{
    struct records fresh = {0};
    for (int i = 0; i < victims->count; i++)
        if (preemption_ask(victims->list[i], &contest->contender.asked))
            records_add(&fresh, victims->list[i]);
    if (fresh.count > 0) {
        struct error message;
        error_set(&message, "preempting launches of a lower priority for their GPUs");
        records_describe(&fresh, &message);
        say(contest, &message);
    }
    free(fresh.list);
}

static int await(struct contest *contest, const struct turn *turn, struct error *error)
{
    struct error message;
    if (!contest->wait_start_ms) {
        int status = check_programs(contest, error);
        if (status != 0)
            return status;
        contest->wait_start_ms = monotonic_ms();
        error_set(&message, "waiting for seats");
        name_rivals(contest, turn, &message);
        if (turn->victims.count == 0)
            say(contest, &message);
    }
    long long waited = monotonic_ms() - contest->wait_start_ms, limit = contest->wait_limit_ms;
    if (limit && waited >= limit) {
        error_set(&message, "no seats came free within %g s", (double)limit / 1000);
        name_rivals(contest, turn, &message);
        complain(stderr, &message);
        return EXIT_TIME_LIMIT;
    }
    preempt(contest, &turn->victims);

    long long until = wish_next_change_ms(&contest->contender.wish);
    if (limit)
        until = MIN(until, limit);
    if (turn->victims.count > 0)
        until = MIN(until, waited + ASK_AGAIN_MS);
    vigil_sleep(&contest->ledger, &turn->awaited, until - waited);
    contest->contender.wish.waited_ms = monotonic_ms() - contest->wait_start_ms;
    return NOT_YET;
}

static int try_for_seats(struct contest *contest, struct warnings *warnings, struct error *error)
{
    bool waits = contest->contender.when_busy == BUSY_WAIT;
    if (folder_lock(&contest->ledger, waits ? PATIENT : IMPATIENT, error) < 0)
        return NO_LEDGER;
    struct turn turn = turn_take(&contest->contender, &contest->ledger);
    int status = record_turn(contest, &turn, error) < 0 ? NO_LEDGER : 0;
    folder_unlock(&contest->ledger);

    /* Seats that cannot be recorded are still the best that there are. */
    if (turn.detour)
        take_seats(contest, &turn, warnings);
    else if (status == 0)
        status = waits || turn.victims.count > 0 ? await(contest, &turn, error)
                                                 : refuse(contest, &turn, error);
    turn_clear(&turn);
    return status;
}

static int heed_signal(struct contest *contest, int status)
{
    int signal = vigil_take_signal();
    if (signal != SIGTSTP)
        return signal ? SIGNAL_STATUS + signal : status;
    /* While it is suspended, those behind it go ahead. */
    if (status == NOT_YET)
        entry_withdraw(&contest->entry, &contest->ledger);
    vigil_end();
    raise(SIGTSTP);
    return status;
}

int contest_run(struct contest *contest, struct warnings *warnings, struct error *error)
{
    int status = folder_open_ledger(&contest->ledger, error) < 0 ? NO_LEDGER : NOT_YET;
    while (status == NOT_YET) {
        status = try_for_seats(contest, warnings, error);
        if (status != NOT_YET)
            vigil_end();
        status = heed_signal(contest, status);
    }
    vigil_end();
    if (status != NO_LEDGER)
        return status;
    entry_withdraw(&contest->entry, &contest->ledger);
    struct error *warning = warnings_add(warnings);
    error_set(warning, "this launch goes without the ledger, and may share seats: %s", error->text);
    error_add(warning, "RANKSEAT_RUNTIME_DIR can name another folder for it");
    return 0;
}

void contest_clear(struct contest *contest)
{
    entry_withdraw(&contest->entry, &contest->ledger);
    folder_close(&contest->ledger);
    record_clear(&contest->self);
    words_clear(&contest->contender.asked);
    detour_destroy(contest->detour);
}
