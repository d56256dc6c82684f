#include "launcher/job/supervisor.h"

#include <event2/event.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "launcher/complain.h"
#include "placement/base/bounds.h"

enum {
    EXIT_TIME_LIMIT = 124,
    SIGNAL_STATUS = 128,
    LINGER_MS = 500,       /* for what ranks leave behind, such as a filter on their output */
    ABSENTEE_MS = 1000,    /* for a client that needs no other rank to come and go */
    SECOND_PRESS_MS = 250, /* `timeout` sends a signal twice; a person is slower */
};

struct supervisor {
    struct job_parts *parts;
    const struct plan *plan;
    const struct job_options *options;
    FILE *messages;

    struct event_base *base;
    struct event **events;
    int event_count;
    struct event *spawning, *linger, *grace, *absence, *second_press;

    int spawned, running;
    bool *accounted_for; /* by rank: it has passed MPI_Init or ended */
    int unaccounted;
    int absentee; /* a rank that ended without joining, or -1 */
    bool drift_told, stranger_told;

    bool status_set, ending;
    struct outcome outcome;
};

/* libevent fixes the signature of its callbacks. */
#define CALLBACK(name)                                                                             \
    static void name(int number __attribute__((unused)), short what __attribute__((unused)),       \
                     void *argument)

static void start_timer(struct event *timer, long long ms)
{
    evtimer_add(timer, (&(struct timeval){.tv_sec = ms / 1000, .tv_usec = ms % 1000 * 1000}));
}

static const char *host_of(const struct supervisor *supervisor, int rank)
{
    return cluster_name(plan_cluster(supervisor->plan), plan_seat(supervisor->plan, rank)->host);
}

static enum client_state client_state(const struct supervisor *supervisor, int rank)
{
    return supervisor->parts->server ? server_client_state(supervisor->parts->server, rank)
                                     : CLIENT_ABSENT;
}

PRINTF_LIKE(2) static void say(struct supervisor *supervisor, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = alloc_vprintf(format, arguments);
    va_end(arguments);
    fprintf(supervisor->messages, "rankseat: %s\n", text);
    fflush(supervisor->messages);
    free(text);
}

static void set_status(struct supervisor *supervisor, int status)
{
    if (!supervisor->status_set)
        supervisor->outcome.status = status;
    supervisor->status_set = true;
}

static void stop_spawning(struct supervisor *supervisor)
{
    if (event_pending(supervisor->spawning, EV_WRITE, NULL))
        keeper_finish(&supervisor->parts->keeper);
    event_del(supervisor->spawning);
    relay_start(supervisor->parts->relay);
}

static void end_job(struct supervisor *supervisor, int signal)
{
    if (supervisor->ending)
        return;
    supervisor->ending = true;
    stop_spawning(supervisor);
    keeper_signal(&supervisor->parts->keeper, signal);
    start_timer(supervisor->grace, supervisor->options->grace_ms);
}

static void fail(struct supervisor *supervisor, const struct error *error)
{
    complain(supervisor->messages, error);
    set_status(supervisor, EXIT_REFUSED);
    end_job(supervisor, SIGTERM);
}

CALLBACK(on_keeper_ready)
{
    struct supervisor *supervisor = argument;
    struct job_parts *parts = supervisor->parts;
    int rank = supervisor->spawned, fds[3];
    struct words variables = {0};
    struct error error;
    bool sent = streams_open_rank(parts->streams, rank, fds, &error) == 0 &&
                (!parts->server || server_admit(parts->server, rank, &variables, &error) == 0) &&
                keeper_spawn(&parts->keeper, rank, fds, &variables, &error) == 0;
    for (int i = 0; i < LENGTH(fds); i++)
        close(fds[i]);
    words_clear(&variables);

    supervisor->running += sent;
    if (!sent)
        fail(supervisor, &error);
    else if (++supervisor->spawned == plan_size(supervisor->plan))
        stop_spawning(supervisor);
}

static void publish_report(struct supervisor *supervisor)
{
    struct error error;
    if (report_publish(supervisor->parts->report, supervisor->messages, &error) < 0) {
        complain(supervisor->messages, &error);
        set_status(supervisor, EXIT_REFUSED);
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
static void object(struct supervisor *supervisor, bool *told, int rank, const char *fact,
                   const char *detail)
{
    bool strict = supervisor->options->strict;
    if (*told || supervisor->ending)
        return;
    *told = true;
    say(supervisor, "%srank %d on %s %s: %s", strict ? "--strict: " : "warning: ", rank,
        host_of(supervisor, rank), fact, detail);
    if (strict) {
        set_status(supervisor, EXIT_REFUSED);
        end_job(supervisor, SIGTERM);
    }
}

CALLBACK(on_observation)
{
    struct supervisor *supervisor = argument;
    for (const struct observation *seen; (seen = report_receive(supervisor->parts->report));) {
        if (seen->verdict == VERDICT_DRIFT)
            object(supervisor, &supervisor->drift_told, seen->rank, "is not where the plan says",
                   seen->remark ? seen->remark : "");
        if (seen->stage != STAGE_MPI_INIT)
            continue;
        if (supervisor->parts->server && plan_size(supervisor->plan) > 1 &&
            client_state(supervisor, seen->rank) == CLIENT_ABSENT)
            object(supervisor, &supervisor->stranger_told, seen->rank, "runs as a job of its own",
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
    say(supervisor, "rank %d on %s called MPI_Abort with code %d", request.rank,
        host_of(supervisor, request.rank), request.code);
    /* An exit status has eight bits, and 256 must not read as success. */
    set_status(supervisor, request.code && !(request.code & 0xff) ? 1 : request.code & 0xff);
    end_job(supervisor, SIGTERM);
}

static bool any_rank_in_mpi(const struct supervisor *supervisor)
{
    for (int rank = 0; rank < supervisor->spawned; rank++)
        if (client_state(supervisor, rank) == CLIENT_JOINED)
            return true;
    return false;
}

static void watch_absentee(struct supervisor *supervisor)
{
    if (supervisor->absentee >= 0 && !evtimer_pending(supervisor->absence, NULL) &&
        any_rank_in_mpi(supervisor))
        start_timer(supervisor->absence, ABSENTEE_MS);
}

CALLBACK(on_absence)
{
    struct supervisor *supervisor = argument;
    int rank = supervisor->absentee;
    if (supervisor->ending || supervisor->running == 0 || !any_rank_in_mpi(supervisor) ||
        client_state(supervisor, rank) != CLIENT_ABSENT)
        return;
    say(supervisor, "rank %d on %s ended without calling MPI_Init, while other ranks wait for it",
        rank, host_of(supervisor, rank));
    set_status(supervisor, 1);
    end_job(supervisor, SIGTERM);
}

CALLBACK(on_server_news)
{
    struct supervisor *supervisor = argument;
    server_acknowledge(supervisor->parts->server);
    check_abort(supervisor);
    watch_absentee(supervisor);
}

static void judge_exit(struct supervisor *supervisor, int rank, int wait_status)
{
    const char *host = host_of(supervisor, rank);
    enum client_state state = client_state(supervisor, rank);
    bool others_left = supervisor->running > 0 || supervisor->spawned < plan_size(supervisor->plan);
    bool deserted = state == CLIENT_JOINED && others_left;
    int signal = WIFSIGNALED(wait_status) ? WTERMSIG(wait_status) : 0;
    int status = signal ? SIGNAL_STATUS + signal : WEXITSTATUS(wait_status);

    if (signal)
        say(supervisor, "rank %d on %s was killed by signal %d (SIG%s, %s)", rank, host, signal,
            sigabbrev_np(signal) ? sigabbrev_np(signal) : "RT", strsignal(signal));
    else if (status || deserted)
        say(supervisor, "rank %d on %s exited with status %d%s", rank, host, status,
            deserted ? " without calling MPI_Finalize" : "");
    if (status || deserted)
        set_status(supervisor, status ? status : 1);

    /* After MPI_Finalize nobody waits for the rank, and the others may have results to write. */
    bool tolerated =
        supervisor->options->outlast_failures || (state == CLIENT_FINALIZED && !signal);
    if (deserted || (status && !tolerated))
        end_job(supervisor, SIGTERM);
    else if (state == CLIENT_ABSENT && supervisor->absentee < 0)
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
            fail(supervisor, &error);
        return;
    }
    if (!WIFSIGNALED(news->status))
        check_abort(supervisor);
    if (!supervisor->ending)
        judge_exit(supervisor, news->rank, news->status);
    account_for(supervisor, news->rank);
    watch_absentee(supervisor);
    if (supervisor->running == 0 && supervisor->spawned == plan_size(supervisor->plan))
        start_timer(supervisor->linger, LINGER_MS);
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
            say(supervisor, "the process that keeps the ranks was killed, and the ranks with it");
            set_status(supervisor, EXIT_REFUSED);
        }
        event_base_loopbreak(supervisor->base);
        return;
    }
}

CALLBACK(on_linger)
{
    end_job(argument, SIGTERM);
}

CALLBACK(on_grace)
{
    keeper_signal(&((struct supervisor *)argument)->parts->keeper, SIGKILL);
}

CALLBACK(on_time_limit)
{
    struct supervisor *supervisor = argument;
    if (supervisor->ending || (supervisor->running == 0 && supervisor->spawned > 0))
        return;
    say(supervisor, "the time limit of %g s is reached",
        (double)supervisor->options->time_limit_ms / 1000);
    set_status(supervisor, EXIT_TIME_LIMIT);
    supervisor->outcome.cut_short = true;
    end_job(supervisor, SIGTERM);
}

CALLBACK(on_output_trouble)
{
    struct supervisor *supervisor = argument;
    supervisor->outcome.output_failed = !supervisor->status_set;
    end_job(supervisor, SIGTERM);
}

CALLBACK(on_ending_signal)
{
    struct supervisor *supervisor = argument;
    if (!supervisor->outcome.cut_short)
        start_timer(supervisor->second_press, SECOND_PRESS_MS);
    else if (number == SIGINT && !evtimer_pending(supervisor->second_press, NULL))
        keeper_signal(&supervisor->parts->keeper, SIGKILL);
    set_status(supervisor, SIGNAL_STATUS + number);
    supervisor->outcome.cut_short = true;
    end_job(supervisor, number);
}

CALLBACK(on_passing_signal)
{
    keeper_signal(&((struct supervisor *)argument)->parts->keeper, number);
    if (number == SIGTSTP)
        raise(SIGSTOP);
}

CALLBACK(on_nothing)
{
    (void)argument;
}

/* With no events, it is a timer to start later. */
static struct event *watch(struct supervisor *supervisor, int fd, short events,
                           event_callback_fn callback)
{
    struct event *event =
        alloc_checked(event_new(supervisor->base, fd, events, callback, supervisor));
    APPEND(supervisor->events, supervisor->event_count, event);
    if (events)
        event_add(event, NULL);
    return event;
}

static void watch_signals(struct supervisor *supervisor)
{
    static const int ending[] = {SIGINT, SIGTERM, SIGQUIT},
                     passing[] = {SIGUSR1, SIGUSR2, SIGTSTP, SIGCONT};
    for (int i = 0; i < LENGTH(ending); i++)
        watch(supervisor, ending[i], EV_SIGNAL | EV_PERSIST, on_ending_signal);
    for (int i = 0; i < LENGTH(passing); i++)
        watch(supervisor, passing[i], EV_SIGNAL | EV_PERSIST, on_passing_signal);

    struct sigaction hangup;
    bool under_nohup = sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler == SIG_IGN;
    if (!under_nohup)
        watch(supervisor, SIGHUP, EV_SIGNAL | EV_PERSIST, on_ending_signal);
}

static void watch_job(struct supervisor *supervisor)
{
    struct job_parts *parts = supervisor->parts;
    supervisor->spawning =
        watch(supervisor, parts->keeper.orders, EV_WRITE | EV_PERSIST, on_keeper_ready);
    watch(supervisor, parts->keeper.news, EV_READ | EV_PERSIST, on_keeper_news);
    watch(supervisor, report_fd(parts->report), EV_READ | EV_PERSIST, on_observation);
    watch(supervisor, relay_trouble_fd(parts->relay), EV_READ, on_output_trouble);
    if (parts->server)
        watch(supervisor, server_news_fd(parts->server), EV_READ | EV_PERSIST, on_server_news);

    supervisor->linger = watch(supervisor, -1, 0, on_linger);
    supervisor->grace = watch(supervisor, -1, 0, on_grace);
    supervisor->absence = watch(supervisor, -1, 0, on_absence);
    supervisor->second_press = watch(supervisor, -1, 0, on_nothing);
    if (supervisor->options->time_limit_ms)
        start_timer(watch(supervisor, -1, 0, on_time_limit), supervisor->options->time_limit_ms);
}

struct outcome supervise(struct job_parts *parts)
{
    const struct plan *plan = parts->launch->plan;
    struct supervisor supervisor = {.parts = parts,
                                    .plan = plan,
                                    .options = &parts->launch->invocation->job,
                                    .messages = relay_messages(parts->relay),
                                    .base = alloc_checked(event_base_new()),
                                    .accounted_for = NEW(bool, plan_size(plan)),
                                    .unaccounted = plan_size(plan),
                                    .absentee = -1};
    watch_signals(&supervisor);
    watch_job(&supervisor);
    event_base_dispatch(supervisor.base);

    relay_start(parts->relay);
    on_observation(0, 0, &supervisor);
    publish_report(&supervisor);

    for (int i = 0; i < supervisor.event_count; i++)
        event_free(supervisor.events[i]);
    free(supervisor.events);
    free(supervisor.accounted_for);
    event_base_free(supervisor.base);
    return supervisor.outcome;
}
