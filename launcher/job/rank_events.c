#include <signal.h>
#include <string.h>
#include <sys/wait.h>

#include "base/bounds.h"
#include "base/system.h"
#include "launcher/job/supervisor.h"

enum {
    /* Several checks, since a client that needs no other rank may join and leave meanwhile. */
    ABSENCE_CHECKS = 3,
    ABSENCE_CHECK_MS = 400,
    FAILURES_NAMED = 10,
};

static struct client_status client_status(const struct supervisor *supervisor, int rank)
{
    return supervisor->parts->backend->client_status(supervisor->parts->backend, rank);
}

static struct world *world_of(const struct supervisor *supervisor, int rank)
{
    struct world *world = supervisor->worlds;
    while (rank < world->first)
        world = world->next;
    return world;
}

struct rank_name {
    char text[MAX_HOST_NAME + 64];
};

/* "rank 3 on n1", or "rank 3 of spawn 2 on n1". */
static struct rank_name name_of(const struct supervisor *supervisor, int rank)
{
    const struct world *world = world_of(supervisor, rank);
    struct rank_name name;
    char spawn[sizeof " of spawn -2147483647"] = "";
    if (world->spawn)
        snprintf(spawn, sizeof spawn, " of spawn %d", world->spawn);
    snprintf(name.text, sizeof name.text, "rank %d%s on %s", rank - world->first, spawn,
             plan_host_name(world->plan, rank - world->first));
    return name;
}

/* The report comes as soon as it is whole, not when a long job ends. */
static void account_for(struct supervisor *supervisor, int rank)
{
    struct world *world = world_of(supervisor, rank);
    if (world->accounted_for[rank - world->first])
        return;
    world->accounted_for[rank - world->first] = true;
    if (--world->unaccounted == 0 && !world->withdrawn)
        supervisor_publish_report(supervisor, world->report);
}

/* Said once, and fatal under --strict. */
static void warn_or_fail(struct supervisor *supervisor, bool *told, int rank, const char *fact,
                         const char *detail)
{
    bool strict = supervisor->options->strict;
    if (*told || supervisor->ending)
        return;
    *told = true;
    supervisor_say(supervisor, "%s%s %s: %s",
                   strict ? "--strict: " : "warning: ", name_of(supervisor, rank).text, fact,
                   detail);
    if (strict) {
        supervisor_set_status(supervisor, EXIT_REFUSED);
        supervisor_end_job(supervisor, SIGTERM);
    }
}

void supervisor_rank_observed(struct supervisor *supervisor, struct observation *seen)
{
    int rank = seen->rank;
    if (rank >= supervisor->size)
        return;
    const struct world *world = world_of(supervisor, rank);
    int size = plan_size(world->plan);
    /* Samples cannot tell what the shim has since corrected, so where it ran its verdict stands. */
    if (seen->stage == STAGE_USAGE && report_saw_init(world->report, rank - world->first))
        seen->verdict = VERDICT_OK;
    if (seen->verdict == VERDICT_DRIFT)
        warn_or_fail(supervisor, &supervisor->drift_told, rank, "is not where the plan says",
                     seen->remark ? seen->remark : "");
    if (seen->world_size == 1 && size > 1 && !supervisor->options->rank.no_pmix)
        warn_or_fail(supervisor, &supervisor->singleton_told, rank, "runs as a job of its own",
                     "its MPI library speaks no protocol that the launch offers");
    bool initialized = seen->stage == STAGE_MPI_INIT;
    report_take(world->report, rank - world->first, seen);
    if (initialized)
        account_for(supervisor, rank);
}

void supervisor_rank_aborted(struct supervisor *supervisor, int rank, int code)
{
    if (supervisor->ending || world_of(supervisor, rank)->withdrawn)
        return;
    if (code == ABORT_HUNG_UP)
        supervisor_say(supervisor,
                       "%s has closed its connection to the launcher, and would hang in MPI; after "
                       "MPI_Init, close only the descriptors that the program has opened",
                       name_of(supervisor, rank).text);
    else
        supervisor_say(supervisor, "%s called MPI_Abort with code %d",
                       name_of(supervisor, rank).text, code);
    /* An exit status has eight bits, and 256 must not read as success. */
    supervisor_set_status(supervisor, code && !(code & 0xff) ? 1 : code & 0xff);
    supervisor_end_job(supervisor, SIGTERM);
}

static bool absentee_awaited(const struct supervisor *supervisor)
{
    int joins = client_status(supervisor, supervisor->absentee).joins;
    for (int rank = 0; rank < plan_size(supervisor->plan); rank++) {
        struct client_status other = client_status(supervisor, rank);
        if (other.state == CLIENT_JOINED && other.joins > joins)
            return true;
    }
    return false;
}

CALLBACK(supervisor_on_absence)
{
    struct supervisor *supervisor = argument;
    int rank = supervisor->absentee;
    if (supervisor->ending || supervisor->ended == supervisor->size || rank < 0)
        return;
    supervisor->absences = absentee_awaited(supervisor) ? supervisor->absences + 1 : 0;
    if (supervisor->absences < ABSENCE_CHECKS) {
        timer_start(supervisor->absence, ABSENCE_CHECK_MS);
        return;
    }
    supervisor_say(supervisor,
                   "rank %d on %s ended without calling MPI_Init, while other ranks wait for it",
                   rank, plan_host_name(supervisor->plan, rank));
    supervisor_set_status(supervisor, 1);
    supervisor_end_job(supervisor, SIGTERM);
}

static void name_failure(struct supervisor *supervisor, int rank, int wait_status, bool unfinalized)
{
    struct rank_name name = name_of(supervisor, rank);
    int signal = WTERMSIG(wait_status);
    if (supervisor->failures++ == FAILURES_NAMED)
        supervisor_say(supervisor, "more ranks have failed; only the first are listed");
    if (supervisor->failures > FAILURES_NAMED)
        return;
    if (WIFSIGNALED(wait_status))
        supervisor_say(supervisor, "%s was killed by signal %d (SIG%s, %s)", name.text, signal,
                       system_signal_name(signal), strsignal(signal));
    else
        supervisor_say(supervisor, "%s exited with status %d%s", name.text,
                       WEXITSTATUS(wait_status),
                       unfinalized ? " without calling MPI_Finalize" : "");
}

static void judge_exit(struct supervisor *supervisor, int rank, int wait_status)
{
    enum client_state state = client_status(supervisor, rank).state;
    bool others_left = supervisor->ended < supervisor->size;
    bool unfinalized = state == CLIENT_JOINED && others_left, killed = WIFSIGNALED(wait_status);
    int status = killed ? SIGNAL_STATUS + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
    if (status || unfinalized) {
        name_failure(supervisor, rank, wait_status, unfinalized);
        supervisor_set_status(supervisor, status ? status : 1);
    }

    /* After MPI_Finalize nobody waits for the rank, and the others may have results to write. */
    bool tolerated =
        supervisor->options->outlast_failures || (state == CLIENT_FINALIZED && !killed);
    if (unfinalized || (status && !tolerated))
        supervisor_end_job(supervisor, SIGTERM);
    /* A spawned rank that never joins has failed its spawn instead. */
    if (world_of(supervisor, rank)->spawn)
        return;
    if (supervisor->absentee < 0 || client_status(supervisor, rank).joins <
                                        client_status(supervisor, supervisor->absentee).joins)
        supervisor->absentee = rank;
}

void supervisor_rank_ended(struct supervisor *supervisor, int rank, int wait_status)
{
    supervisor->ended++;
    if (rank == 0)
        supervisor_take_console_back(supervisor);
    if (!supervisor->ending && !world_of(supervisor, rank)->withdrawn)
        judge_exit(supervisor, rank, wait_status);
    account_for(supervisor, rank);
    if (supervisor->ended == supervisor->size)
        supervisor_linger(supervisor);
    else if (!evtimer_pending(supervisor->absence, NULL))
        timer_start(supervisor->absence, ABSENCE_CHECK_MS);
}
