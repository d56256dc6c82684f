#include <signal.h>
#include <string.h>
#include <sys/wait.h>

#include "launcher/complain.h"
#include "launcher/job/supervision.h"
#include "placement/base/bounds.h"

enum {
    ABSENTEE_MS = 1000, /* for a client that needs no other rank to come and go */
    FAILURES_NAMED = 10,
};

static enum client_state client_state(const struct supervisor *supervisor, int rank)
{
    return supervisor->parts->server ? server_client_state(supervisor->parts->server, rank)
                                     : CLIENT_ABSENT;
}

/* A rank's script may run one MPI program after another. */
static int client_joins(const struct supervisor *supervisor, int rank)
{
    return supervisor->parts->server ? server_client_joins(supervisor->parts->server, rank) : 0;
}

void publish_report(struct supervisor *supervisor)
{
    struct error error;
    if (report_publish(supervisor->parts->report, supervisor->messages, &error) < 0) {
        complain(supervisor->messages, &error);
        supervisor_set_status(supervisor, EXIT_REFUSED);
    }
}

/* The report comes as soon as it is whole, not when a long job ends. */
static void account_for(struct supervisor *supervisor, int rank)
{
    if (supervisor->accounted_for[rank])
        return;
    supervisor->accounted_for[rank] = true;
    if (--supervisor->unaccounted == 0)
        publish_report(supervisor);
}

/* Said once, and fatal under --strict. */
static void raise_objection(struct supervisor *supervisor, bool *told, int rank, const char *fact,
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

CALLBACK(on_observation)
{
    struct supervisor *supervisor = argument;
    for (const struct observation *seen; (seen = report_receive(supervisor->parts->report));) {
        if (seen->verdict == VERDICT_DRIFT)
            raise_objection(supervisor, &supervisor->drift_told, seen->rank,
                            "is not where the plan says", seen->remark ? seen->remark : "");
        if (seen->stage != STAGE_MPI_INIT)
            continue;
        if (supervisor->parts->server && plan_size(supervisor->plan) > 1 &&
            client_state(supervisor, seen->rank) == CLIENT_ABSENT)
            raise_objection(supervisor, &supervisor->stranger_told, seen->rank,
                            "runs as a job of its own",
                            "its MPI library does not speak PMIx, which this version requires");
        account_for(supervisor, seen->rank);
    }
}

static void check_abort(struct supervisor *supervisor)
{
    struct abort_request request;
    if (supervisor->ending || !supervisor->parts->server ||
        !server_abort_request(supervisor->parts->server, &request))
        return;
    supervisor_say(supervisor, "rank %d on %s called MPI_Abort with code %d", request.rank,
                   plan_host_name(supervisor->plan, request.rank), request.code);
    /* An exit status has eight bits, and 256 must not read as success. */
    supervisor_set_status(supervisor,
                          request.code && !(request.code & 0xff) ? 1 : request.code & 0xff);
    supervisor_end_job(supervisor, SIGTERM);
}

static bool absentee_awaited(const struct supervisor *supervisor)
{
    for (int rank = 0; supervisor->absentee >= 0 && rank < supervisor->spawned; rank++)
        if (client_state(supervisor, rank) == CLIENT_JOINED &&
            client_joins(supervisor, rank) > client_joins(supervisor, supervisor->absentee))
            return true;
    return false;
}

static void watch_absentee(struct supervisor *supervisor)
{
    if (!evtimer_pending(supervisor->absence, NULL) && absentee_awaited(supervisor))
        timer_start(supervisor->absence, ABSENTEE_MS);
}

CALLBACK(on_absence)
{
    struct supervisor *supervisor = argument;
    int rank = supervisor->absentee;
    if (supervisor->ending || supervisor->running == 0 || !absentee_awaited(supervisor))
        return;
    supervisor_say(supervisor,
                   "rank %d on %s ended without calling MPI_Init, while other ranks wait for it",
                   rank, plan_host_name(supervisor->plan, rank));
    supervisor_set_status(supervisor, 1);
    supervisor_end_job(supervisor, SIGTERM);
}

CALLBACK(on_server_news)
{
    struct supervisor *supervisor = argument;
    server_acknowledge(supervisor->parts->server, supervisor->messages);
    check_abort(supervisor);
    watch_absentee(supervisor);
}

static void name_failure(struct supervisor *supervisor, int rank, int wait_status, bool deserted)
{
    const char *host = plan_host_name(supervisor->plan, rank);
    int signal = WTERMSIG(wait_status);
    if (supervisor->failures++ == FAILURES_NAMED)
        supervisor_say(supervisor, "more ranks fail, which are not named");
    if (supervisor->failures > FAILURES_NAMED)
        return;
    if (WIFSIGNALED(wait_status))
        supervisor_say(supervisor, "rank %d on %s was killed by signal %d (SIG%s, %s)", rank, host,
                       signal, sigabbrev_np(signal) ? sigabbrev_np(signal) : "RT",
                       strsignal(signal));
    else
        supervisor_say(supervisor, "rank %d on %s exited with status %d%s", rank, host,
                       WEXITSTATUS(wait_status), deserted ? " without calling MPI_Finalize" : "");
}

static void judge_exit(struct supervisor *supervisor, int rank, int wait_status)
{
    enum client_state state = client_state(supervisor, rank);
    bool others_left = supervisor->running > 0 || supervisor->spawned < plan_size(supervisor->plan);
    bool deserted = state == CLIENT_JOINED && others_left, killed = WIFSIGNALED(wait_status);
    int status = killed ? SIGNAL_STATUS + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
    if (status || deserted) {
        name_failure(supervisor, rank, wait_status, deserted);
        supervisor_set_status(supervisor, status ? status : 1);
    }

    /* After MPI_Finalize nobody waits for the rank, and the others may have results to write. */
    bool tolerated =
        supervisor->options->outlast_failures || (state == CLIENT_FINALIZED && !killed);
    if (deserted || (status && !tolerated))
        supervisor_end_job(supervisor, SIGTERM);
    if (supervisor->absentee < 0 ||
        client_joins(supervisor, rank) < client_joins(supervisor, supervisor->absentee))
        supervisor->absentee = rank;
}

static void on_rank_ended(struct supervisor *supervisor, const struct keeper_news *news)
{
    supervisor->running--;
    /* What the rank said before it ended comes first. */
    on_observation(0, 0, supervisor);
    if (news->event == KEEPER_RANK_UNSTARTED) {
        struct error error;
        error_set(&error, "cannot start rank %d: %s", news->rank, strerror(news->status));
        if (!supervisor->ending)
            supervisor_fail(supervisor, &error);
        return;
    }
    if (!WIFSIGNALED(news->status))
        check_abort(supervisor);
    if (!supervisor->ending)
        judge_exit(supervisor, news->rank, news->status);
    account_for(supervisor, news->rank);
    watch_absentee(supervisor);
    if (supervisor->running == 0 && supervisor->spawned == plan_size(supervisor->plan))
        supervisor_ranks_done(supervisor);
}

CALLBACK(on_keeper_news)
{
    struct supervisor *supervisor = argument;
    for (struct keeper_news news; keeper_read(&supervisor->parts->keeper, &news);) {
        if (news.event == KEEPER_RANK_ENDED || news.event == KEEPER_RANK_UNSTARTED) {
            on_rank_ended(supervisor, &news);
            continue;
        }
        if (news.event == KEEPER_LOST) {
            supervisor_say(supervisor,
                           "the process that keeps the ranks was killed, and the ranks with it");
            supervisor_set_status(supervisor, EXIT_REFUSED);
        }
        event_base_loopbreak(supervisor->base);
        return;
    }
}
