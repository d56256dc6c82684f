#include "launcher/ledger/acquire.h"

#include <stdlib.h>
#include <sys/param.h>
#include <time.h>

#include "base/complain.h"
#include "base/process.h"
#include "base/sets.h"
#include "launcher/job/supervisor.h"
#include "launcher/ledger/lineage.h"
#include "launcher/ledger/occupancy.h"
#include "launcher/ledger/preemption.h"
#include "launcher/ledger/wait.h"
#include "launcher/rank/programs.h"

enum { ASK_AGAIN_MS = 100 };
/* Beside 0, -1 and exit statuses. */
enum { NOT_YET = -2, NO_LEDGER = -3 };

/* Replaces the launch's entry. Takes over claim. */
static int post(struct acquisition *acquisition, struct claim claim, bool waiting,
                struct error *error)
{
    struct record *self = &acquisition->requester.self;
    claim_clear(&self->claim);
    self->claim = claim;
    self->place.waiting = waiting;
    self->since = time(NULL);
    if (waiting && !self->place.ticket)
        self->place.ticket = lineage_birth();

    entry_withdraw(&acquisition->entry, &acquisition->ledger);
    char *name = place_name(&self->place), *text = record_text(self);
    int status = entry_post(&acquisition->entry, &acquisition->ledger, name, text, error);
    free(name);
    free(text);
    return status;
}

/* Lists the launches that conflict with this one's claim. If no single launch does, lists all that
 * it had to plan around. */
static void describe_conflicts(const struct acquisition *acquisition, const struct attempt *attempt,
                               struct error *message)
{
    struct records all = {0}, conflicts = {0};
    records_add_all(&all, &attempt->holders);
    if (!attempt->replan)
        records_add_all(&all, &attempt->waiters);
    for (int i = 0; i < all.count; i++)
        if (record_obstructs(all.list[i], &acquisition->requester.self,
                             plan_cluster(acquisition->requester.ideal)))
            records_add(&conflicts, all.list[i]);
    records_describe(conflicts.count > 0 ? &conflicts : &all, message);
    free(all.list);
    free(conflicts.list);
}

/* With srun --overlap, other launches may use all of this one's seats. */
static void mark_all_spare(struct claim *claim)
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

/* Under the lock. Posts the seats that the attempt found, or the launch's place in the queue. */
static int record_attempt(struct acquisition *acquisition, struct attempt *attempt,
                          struct error *error)
{
    if (attempt->replan) {
        struct claim claim = attempt->replan->claim;
        attempt->replan->claim = (struct claim){0};
        if (acquisition->requester.overlaps)
            mark_all_spare(&claim);
        return post(acquisition, claim, false, error);
    }
    bool stays = acquisition->requester.when_busy == BUSY_WAIT || attempt->victims.count > 0;
    if (!stays || acquisition->entry.name)
        return 0;
    wait_catch_signals();
    return post(acquisition, claim_while_waiting(acquisition->requester.ideal), true, error);
}

static void take_seats(struct acquisition *acquisition, struct attempt *attempt,
                       struct warnings *warnings)
{
    if (attempt->replan->shares != SHARING_NOTHING) {
        struct error *warning = warnings_add(warnings);
        error_set(warning, "this launch shares seats with others; --when-busy wait would queue it");
        if (attempt->replan->shares == SHARING_ANYTHING)
            error_add(warning, "it also shares GPUs that another launch asked to have to itself, "
                               "or whose memory is reserved");
        describe_conflicts(acquisition, attempt, warning);
    }
    acquisition->others_cpus = set_new();
    for (int i = 0; i < attempt->holders.count && !acquisition->requester.overlaps; i++)
        claim_add_cpus_on(&attempt->holders.list[i]->claim,
                          plan_host_name(attempt->replan->plan, 0), acquisition->others_cpus);
    acquisition->replan = attempt->replan;
    attempt->replan = NULL;
}

static int refuse(struct acquisition *acquisition, const struct attempt *attempt,
                  struct error *error)
{
    claim_clear(&acquisition->requester.self.claim);
    acquisition->requester.self.claim = claim_while_waiting(acquisition->requester.ideal);
    error_set(error, "the seats that this launch needs are taken");
    describe_conflicts(acquisition, attempt, error);
    return error_add(
        error,
        "add --when-busy wait to queue it, or --when-busy share to start it on shared cores");
}

static void say(const struct acquisition *acquisition, const struct error *message)
{
    if (!acquisition->job->quiet)
        complain(stderr, message);
}

/* Finds the programs before waiting, so that a mistyped name neither queues nor preempts another
 * job. Only for one host, since other hosts' files cannot be seen from here. */
static int check_programs(const struct acquisition *acquisition, struct error *error)
{
    if (cluster_host_count(plan_cluster(acquisition->requester.ideal)) > 1)
        return 0;
    struct words paths = {0};
    int status =
        programs_find_all(acquisition->requester.ideal, &acquisition->job->rank, &paths, error);
    words_clear(&paths);
    if (status > 0)
        complain(stderr, error);
    return status;
}

static void preempt(struct acquisition *acquisition, const struct records *victims)
{
    struct records fresh = {0};
    for (int i = 0; i < victims->count; i++)
        if (preemption_ask(victims->list[i], &acquisition->requester.asked))
            records_add(&fresh, victims->list[i]);
    if (fresh.count > 0) {
        struct error message;
        error_set(&message, "preempting launches of a lower priority for their GPUs");
        records_describe(&fresh, &message);
        say(acquisition, &message);
    }
    free(fresh.list);
}

static int await(struct acquisition *acquisition, const struct attempt *attempt,
                 struct error *error)
{
    struct error message;
    if (!acquisition->wait_start_ms) {
        int status = check_programs(acquisition, error);
        if (status != 0)
            return status;
        acquisition->wait_start_ms = monotonic_ms();
        error_set(&message, "waiting for seats");
        describe_conflicts(acquisition, attempt, &message);
        if (attempt->victims.count == 0)
            say(acquisition, &message);
    }
    long long waited = monotonic_ms() - acquisition->wait_start_ms,
              limit = acquisition->wait_limit_ms;
    if (limit && waited >= limit) {
        error_set(&message, "no seats came free within %g s", (double)limit / 1000);
        describe_conflicts(acquisition, attempt, &message);
        complain(stderr, &message);
        return EXIT_TIME_LIMIT;
    }
    preempt(acquisition, &attempt->victims);

    long long until = next_alternative_ms(&acquisition->requester);
    if (limit)
        until = MIN(until, limit);
    if (attempt->victims.count > 0)
        until = MIN(until, waited + ASK_AGAIN_MS);
    wait_for_records(&acquisition->ledger, &attempt->awaited, until - waited);
    acquisition->requester.waited_ms = monotonic_ms() - acquisition->wait_start_ms;
    return NOT_YET;
}

static int try_for_seats(struct acquisition *acquisition, struct warnings *warnings,
                         struct error *error)
{
    bool waits = acquisition->requester.when_busy == BUSY_WAIT;
    if (folder_lock(&acquisition->ledger, waits ? PATIENT : IMPATIENT, error) < 0)
        return NO_LEDGER;
    struct attempt attempt = attempt_make(&acquisition->requester, &acquisition->ledger);
    int status = record_attempt(acquisition, &attempt, error) < 0 ? NO_LEDGER : 0;
    folder_unlock(&acquisition->ledger);

    /* Use the seats even if they could not be recorded. */
    if (attempt.replan)
        take_seats(acquisition, &attempt, warnings);
    else if (status == 0)
        status = waits || attempt.victims.count > 0 ? await(acquisition, &attempt, error)
                                                    : refuse(acquisition, &attempt, error);
    attempt_clear(&attempt);
    return status;
}

static int handle_signal(struct acquisition *acquisition, int status)
{
    int signal = wait_take_signal();
    if (signal != SIGTSTP)
        return signal ? status_after_signal(signal) : status;
    /* Leave the queue while suspended, so that later launches can go ahead. */
    if (status == NOT_YET)
        entry_withdraw(&acquisition->entry, &acquisition->ledger);
    wait_restore_signals();
    raise(SIGTSTP);
    return status;
}

int acquire_seats(struct acquisition *acquisition, struct warnings *warnings, struct error *error)
{
    int status = folder_open_ledger(&acquisition->ledger, error) < 0 ? NO_LEDGER : NOT_YET;
    while (status == NOT_YET) {
        status = try_for_seats(acquisition, warnings, error);
        if (status != NOT_YET)
            wait_restore_signals();
        status = handle_signal(acquisition, status);
    }
    wait_restore_signals();
    if (status != NO_LEDGER)
        return status;
    entry_withdraw(&acquisition->entry, &acquisition->ledger);
    struct error *warning = warnings_add(warnings);
    error_set(warning,
              "this launch cannot use the ledger, so it may share cores with other launches: %s",
              error->text);
    error_add(warning, "RANKSEAT_RUNTIME_DIR can name another folder for it");
    return 0;
}

void acquisition_clear(struct acquisition *acquisition)
{
    entry_withdraw(&acquisition->entry, &acquisition->ledger);
    folder_close(&acquisition->ledger);
    record_clear(&acquisition->requester.self);
    hwloc_bitmap_free(acquisition->requester.possible);
    hwloc_bitmap_free(acquisition->others_cpus);
    words_clear(&acquisition->requester.asked);
    replan_destroy(acquisition->replan);
}
