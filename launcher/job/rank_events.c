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

/* The report comes as soon as it is whole, not when a long job ends. */
static void account_for(struct supervisor *supervisor, int rank)
{
    if (supervisor->accounted_for[rank])
        return;
    supervisor->accounted_for[rank] = true;
    if (--supervisor->unaccounted == 0)
        supervisor_publish_report(supervisor);
}

/* Said once, and fatal under --strict. */
static void warn_or_fail(struct supervisor *supervisor, bool *told, int rank, const char *fact,
                         const char *detail)
{
    bool strict = supervisor->options->strict;
    if (*told || supervisor->ending)
        return;
    *told = true;
    supervisor_say(supervisor, "%srank %d on %s %s: %s", strict ? "--strict: " : "warning: ", rank,
                   plan_host_name(supervisor->plan, rank), fact, detail);
    if (strict) {
        supervisor_set_status(supervisor, EXIT_REFUSED);
        supervisor_end_job(supervisor, SIGTERM);
    }
}

void supervisor_rank_observed(struct supervisor *supervisor, struct observation *seen)
{
    int rank = seen->rank, size = supervisor->size;
    if (rank >= size)
        return;
    if (seen->verdict == VERDICT_DRIFT)
        warn_or_fail(supervisor, &supervisor->drift_told, rank, "is not where the plan says",
                     seen->remark ? seen->remark : "");
    if (seen->world_size == 1 && size > 1 && !supervisor->options->rank.no_pmix)
        warn_or_fail(supervisor, &supervisor->singleton_told, rank, "runs as a job of its own",
                     "its MPI library speaks no protocol that the launch offers");
    bool initialized = seen->stage == STAGE_MPI_INIT;
    report_take(supervisor->parts->report, rank, seen);
    if (initialized)
        account_for(supervisor, rank);
}

void supervisor_rank_aborted(struct supervisor *supervisor, int rank, int code)
{
    if (supervisor->ending)
        return;
    supervisor_say(supervisor, "rank %d on %s called MPI_Abort with code %d", rank,
                   plan_host_name(supervisor->plan, rank), code);
    /* An exit status has eight bits, and 256 must not read as success. */
    supervisor_set_status(supervisor, code && !(code & 0xff) ? 1 : code & 0xff);
    supervisor_end_job(supervisor, SIGTERM);
}

static bool absentee_awaited(const struct supervisor *supervisor)
{
    int joins = client_status(supervisor, supervisor->absentee).joins;
    for (int rank = 0; rank < supervisor->size; rank++) {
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
    if (supervisor->ending || supervisor->ended == supervisor->size)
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
    const char *host = plan_host_name(supervisor->plan, rank);
    int signal = WTERMSIG(wait_status);
    if (supervisor->failures++ == FAILURES_NAMED)
        supervisor_say(supervisor, "more ranks fail, which are not named");
    if (supervisor->failures > FAILURES_NAMED)
        return;
    if (WIFSIGNALED(wait_status))
        supervisor_say(supervisor, "rank %d on %s was killed by signal %d (SIG%s, %s)", rank, host,
                       signal, system_signal_name(signal), strsignal(signal));
    else
        supervisor_say(supervisor, "rank %d on %s exited with status %d%s", rank, host,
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
    if (supervisor->absentee < 0 || client_status(supervisor, rank).joins <
                                        client_status(supervisor, supervisor->absentee).joins)
        supervisor->absentee = rank;
}

void supervisor_rank_ended(struct supervisor *supervisor, int rank, int wait_status)
{
    supervisor->ended++;
    if (!supervisor->ending)
        judge_exit(supervisor, rank, wait_status);
    account_for(supervisor, rank);
    if (supervisor->ended == supervisor->size)
        supervisor_linger(supervisor);
    else if (!evtimer_pending(supervisor->absence, NULL))
        timer_start(supervisor->absence, ABSENCE_CHECK_MS);
}
