#include "launcher/ledger/booking.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#include "launcher/complain.h"
#include "launcher/job/mps.h"
#include "launcher/job/programs.h"
#include "launcher/job/supervisor.h"
#include "launcher/ledger/lineage.h"
#include "launcher/ledger/occupancy.h"
#include "launcher/ledger/preemption.h"
#include "launcher/ledger/rerun.h"
#include "launcher/ledger/turn.h"
#include "launcher/ledger/vigil.h"
#include "launcher/scheduler.h"
#include "placement/base/bounds.h"
#include "placement/base/sets.h"

enum { ASK_AGAIN_MS = 100, SIGNAL_EXIT = 128 };
/* Beside 0, -1 and exit statuses. */
enum { NOT_YET = -2, NO_LEDGER = -3 };

struct booking {
    const struct invocation *invocation;
    struct plan *ideal;
    struct detour *detour; /* NULL without a ledger */
    struct rerun *rerun;   /* NULL unless it would be run again */

    struct folder ledger;
    struct entry entry;
    struct record self;
    struct contender contender;
    hwloc_cpuset_t possible_cpus;
    long long wait_limit_ms, wait_start_ms; /* 0 for none, and for not yet */
};

/* The scheduler's name for the job whose allotments this launch is to keep within. */
static char *find_allocation(void)
{
    static const char *const variables[] = {[SCHEDULER_SLURM] = "SLURM_JOB_ID",
                                            [SCHEDULER_LSF] = "LSB_JOBID",
                                            [SCHEDULER_PBS] = "PBS_JOBID"};
    const char *variable = variables[hosts_scheduler()], *name = variable ? getenv(variable) : NULL;
    return record_printable(name ? name : "");
}

/* A topology that describes this machine may have CPUs that a launch could not be moved to. */
static hwloc_cpuset_t find_possible_cpus(const struct plan *ideal)
{
    hwloc_topology_t described = plan_node(ideal, 0)->machine->topology;
    if (cluster_host_count(plan_cluster(ideal)) > 1 || hwloc_topology_is_thissystem(described))
        return NULL;
    cpu_set_t mask[MAX_CPUS / CPU_SETSIZE];
    if (sched_getaffinity(0, sizeof mask, mask) < 0)
        return NULL;
    hwloc_cpuset_t cpus = set_new();
    FOR_EACH_ID (cpu, plan_node(ideal, 0)->cpus)
        if (CPU_ISSET_S(cpu, sizeof mask, mask))
            hwloc_bitmap_set(cpus, cpu);
    return cpus;
}

static void introduce(struct booking *booking, bool again)
{
    const struct invocation *invocation = booking->invocation;
    const struct sharing *sharing = &invocation->sharing;
    const struct gpu_request *gpus = &invocation->request.gpus;
    const struct words *command = plan_app(booking->ideal, plan_seat(booking->ideal, 0)->app);
    booking->self = (struct record){
        .place = {.priority = gpus->standing.priority, .pid = getpid()},
        .author = {geteuid(), getpid()},
        .program = record_printable(command->count > 0 ? basename(command->list[0]) : ""),
        .queue = record_printable(invocation->lsf.queue ? invocation->lsf.queue : ""),
        .allocation = find_allocation(),
        .mps_group = mps_group(gpus),
        .ranks = plan_size(booking->ideal),
        .waits = sharing->when_busy == BUSY_WAIT,
        .shares_gpus = gpus->shared,
        .preemptible = gpus->standing.preemptible};

    enum when_busy when_busy = sharing->when_busy ? sharing->when_busy : BUSY_SHARE;
    booking->possible_cpus = find_possible_cpus(booking->ideal);
    booking->contender = (struct contender){.wish = {.ideal = booking->ideal,
                                                     .self = &booking->self,
                                                     .possible = booking->possible_cpus},
                                            .self = &booking->self,
                                            .when_busy = again ? BUSY_WAIT : when_busy,
                                            .overlaps = sharing->overlaps};
    booking->wait_limit_ms = sharing->wait_limit_ms;
    if (!sharing->wait_limit_ms && !sharing->time_limit_spares_wait && !again)
        booking->wait_limit_ms = invocation->job.time_limit_ms;
}

/* Replaces the launch's entry. Takes over claim. */
static int post(struct booking *booking, struct claim claim, bool waiting, struct error *error)
{
    struct record *self = &booking->self;
    claim_clear(&self->claim);
    self->claim = claim;
    self->place.waiting = waiting;
    self->since = time(NULL);
    if (waiting && !self->place.ticket)
        self->place.ticket = lineage_birth();

    entry_withdraw(&booking->entry, &booking->ledger);
    char *name = place_name(&self->place), *text = record_text(self);
    int status = entry_post(&booking->entry, &booking->ledger, name, text, error);
    free(name);
    free(text);
    return status;
}

/* Names those in the way of the launch's claim or, failing that, all that it had to mind. */
static void name_rivals(const struct booking *booking, const struct turn *turn,
                        struct error *message)
{
    struct records all = {0}, rivals = {0};
    records_add_all(&all, &turn->holders);
    if (!turn->detour)
        records_add_all(&all, &turn->waiters);
    for (int i = 0; i < all.count; i++)
        if (record_obstructs(all.list[i], &booking->self, plan_cluster(booking->ideal)))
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
static int record_turn(struct booking *booking, struct turn *turn, struct error *error)
{
    if (turn->detour) {
        struct claim claim = turn->detour->claim;
        turn->detour->claim = (struct claim){0};
        if (booking->contender.overlaps)
            disclaim(&claim);
        return post(booking, claim, false, error);
    }
    bool stays = booking->contender.when_busy == BUSY_WAIT || turn->victims.count > 0;
    if (stays && !booking->entry.name)
        return post(booking, claim_while_waiting(booking->ideal), true, error);
    return 0;
}

static void take_seats(struct booking *booking, struct turn *turn, struct warnings *warnings)
{
    if (turn->detour->shares) {
        struct error *warning = warnings_add(warnings);
        error_set(warning, "this launch shares seats with others; --when-busy wait would queue it");
        name_rivals(booking, turn, warning);
    }
    booking->detour = turn->detour;
    turn->detour = NULL;
    lineage_export(booking->entry.name);
}

static int refuse(struct booking *booking, const struct turn *turn, struct error *error)
{
    claim_clear(&booking->self.claim);
    booking->self.claim = claim_while_waiting(booking->ideal);
    error_set(error, "the seats that this launch needs are taken");
    name_rivals(booking, turn, error);
    return error_add(error, "--when-busy wait would queue it, and share would start it now");
}

static void say(const struct booking *booking, const struct error *message)
{
    if (!booking->invocation->quiet)
        complain(stderr, message);
}

/* A mistyped name should neither wait for its turn nor cost another job its GPUs. Options that
 * change where programs are found leave that to the launch. */
static int check_programs(const struct booking *booking, struct error *error)
{
    const struct invocation *invocation = booking->invocation;
    bool elsewhere = invocation->job.folder || invocation->request.settings ||
                     cluster_host_count(plan_cluster(booking->ideal)) > 1;
    for (int i = 0; i < invocation->job.variables.count; i++)
        elsewhere |= strncmp(invocation->job.variables.list[i], "PATH", 4) == 0;
    struct words paths = {0};
    int status = elsewhere ? 0 : programs_find(booking->ideal, getenv("PATH"), &paths, error);
    words_clear(&paths);
    if (status != 0)
        complain(stderr, error);
    return status;
}

static void preempt(struct booking *booking, const struct records *victims)
{
    struct records fresh = {0};
    for (int i = 0; i < victims->count; i++)
        if (preemption_ask(victims->list[i], &booking->contender.asked))
            records_add(&fresh, victims->list[i]);
    if (fresh.count > 0) {
        struct error message;
        error_set(&message, "preempting, for GPUs, what has a lower priority");
        records_describe(&fresh, &message);
        say(booking, &message);
    }
    free(fresh.list);
}

/* Of two times, of which -1 is never. */
static long long sooner(long long a, long long b)
{
    return a < 0 || b < 0 ? MAX(a, b) : MIN(a, b);
}

static int await(struct booking *booking, const struct turn *turn, struct error *error)
{
    struct error message;
    if (!booking->wait_start_ms) {
        int status = check_programs(booking, error);
        if (status != 0)
            return status;
        booking->wait_start_ms = vigil_clock_ms();
        error_set(&message, "waiting for seats");
        name_rivals(booking, turn, &message);
        if (turn->victims.count == 0)
            say(booking, &message);
    }
    long long waited = vigil_clock_ms() - booking->wait_start_ms, limit = booking->wait_limit_ms;
    if (limit && waited >= limit) {
        error_set(&message, "no seats came free within %g s", (double)limit / 1000);
        name_rivals(booking, turn, &message);
        complain(stderr, &message);
        return EXIT_TIME_LIMIT;
    }
    preempt(booking, &turn->victims);

    long long until = sooner(limit ? limit : -1, wish_next_change_ms(&booking->contender.wish));
    if (turn->victims.count > 0)
        until = sooner(until, waited + ASK_AGAIN_MS);
    vigil_sleep(&booking->ledger, &turn->awaited, until < 0 ? -1 : MAX(until - waited, 0));
    booking->contender.wish.waited_ms = vigil_clock_ms() - booking->wait_start_ms;
    return NOT_YET;
}

static int try_for_seats(struct booking *booking, struct warnings *warnings, struct error *error)
{
    bool waits = booking->contender.when_busy == BUSY_WAIT;
    if (folder_lock(&booking->ledger, waits ? PATIENT : IMPATIENT, error) < 0)
        return NO_LEDGER;
    struct turn turn = turn_take(&booking->contender, &booking->ledger);
    int status = record_turn(booking, &turn, error) < 0 ? NO_LEDGER : 0;
    folder_unlock(&booking->ledger);

    /* Seats that cannot be recorded are still the best that there are. */
    if (turn.detour)
        take_seats(booking, &turn, warnings);
    else if (status == 0)
        status = waits || turn.victims.count > 0 ? await(booking, &turn, error)
                                                 : refuse(booking, &turn, error);
    turn_clear(&turn);
    return status;
}

static int book(struct booking *booking, struct warnings *warnings, struct error *error)
{
    int status = folder_open_ledger(&booking->ledger, error) < 0 ? NO_LEDGER : NOT_YET;
    while (status == NOT_YET) {
        status = try_for_seats(booking, warnings, error);
        int signal = vigil_take_signal();
        if (signal && signal != SIGTSTP)
            status = SIGNAL_EXIT + signal;
        /* While it is suspended, those behind it go ahead. */
        if (signal == SIGTSTP && status == NOT_YET) {
            entry_withdraw(&booking->entry, &booking->ledger);
            vigil_suspend();
        }
    }
    vigil_end();
    if (status != NO_LEDGER)
        return status;
    entry_withdraw(&booking->entry, &booking->ledger);
    struct error *warning = warnings_add(warnings);
    error_set(warning, "this launch goes without the ledger, and may share seats: %s", error->text);
    error_add(warning, "RANKSEAT_RUNTIME_DIR can name another folder for it");
    return 0;
}

static void destroy(struct booking *booking)
{
    entry_withdraw(&booking->entry, &booking->ledger);
    folder_close(&booking->ledger);
    record_clear(&booking->self);
    words_clear(&booking->contender.asked);
    hwloc_bitmap_free(booking->possible_cpus);
    detour_destroy(booking->detour);
    plan_destroy(booking->ideal);
    rerun_destroy(booking->rerun);
    free(booking);
}

int booking_make(struct booking **made, const struct booking_terms *terms,
                 struct warnings *warnings, struct error *error)
{
    const struct invocation *invocation = terms->invocation;
    const struct gpu_standing *standing = &invocation->request.gpus.standing;
    struct warnings of_ideal = {0};
    struct booking *booking = NEW(struct booking, 1);
    booking->invocation = invocation;
    booking->ideal = plan_create(&invocation->request, terms->cluster, &of_ideal, error);
    int status = booking->ideal ? 0 : -1;
    if (status == 0 && !invocation->dry_run) {
        introduce(booking, rerun_is_under_way());
        if (standing->preemptible && standing->reruns)
            booking->rerun = rerun_prepare(terms->argv);
        status = book(booking, warnings, error);
    }

    bool moved = booking_plan(booking) != booking->ideal;
    const struct warnings *of_plan = moved ? &booking->detour->warnings : &of_ideal;
    for (int i = 0; i < of_plan->count; i++)
        *warnings_add(warnings) = of_plan->list[i];
    warnings_clear(&of_ideal);
    if (status == 0)
        *made = booking;
    else
        destroy(booking);
    return status;
}

const struct plan *booking_plan(const struct booking *booking)
{
    return booking->detour ? booking->detour->plan : booking->ideal;
}

int booking_end(struct booking *booking, int status)
{
    entry_withdraw(&booking->entry, &booking->ledger);
    if (status == STATUS_PREEMPTED) {
        struct error message;
        error_set(&message, "a launch of a higher priority has taken this job's GPUs; %s",
                  booking->rerun ? "it will run again from its start"
                                 : "RERUNNABLE=yes would have run it again");
        complain(stderr, &message);
        if (booking->rerun && rerun_start(booking->rerun, &message) < 0)
            complain(stderr, &message);
        status = SIGNAL_EXIT + SIGTERM;
    }
    destroy(booking);
    return status;
}
