#include "launcher/job/supervisor.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/bounds.h"
#include "base/complain.h"

enum {
    LINGER_MS = 500,       /* for what ranks leave behind, such as a filter on their output */
    SECOND_PRESS_MS = 250, /* `timeout` sends a signal twice; a person is slower */
};

void timer_start(struct event *timer, long long ms)
{
    evtimer_add(timer, (&(struct timeval){.tv_sec = ms / 1000, .tv_usec = ms % 1000 * 1000}));
}

void supervisor_say(struct supervisor *supervisor, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = alloc_vprintf(format, arguments);
    va_end(arguments);
    fprintf(supervisor->messages, "rankseat: %s\n", text);
    fflush(supervisor->messages);
    free(text);
}

void supervisor_set_status(struct supervisor *supervisor, int status)
{
    if (!supervisor->status_set)
        supervisor->outcome.status = status;
    supervisor->status_set = true;
}

static void signal_ranks(const struct supervisor *supervisor, int signal, bool ends_job)
{
    supervisor->parts->backend->signal(supervisor->parts->backend, signal, ends_job);
}

void supervisor_take_console_back(struct supervisor *supervisor)
{
    if (supervisor->options->streams.pty)
        console_take_back(streams_console(supervisor->parts->streams));
}

void supervisor_end_job(struct supervisor *supervisor, int signal)
{
    if (supervisor->ending)
        return;
    supervisor->ending = true;
    supervisor_take_console_back(supervisor);
    signal_ranks(supervisor, signal, true);
    timer_start(supervisor->grace, supervisor->options->grace_ms);
}

void supervisor_fail(struct supervisor *supervisor, const struct error *error)
{
    if (supervisor->ending)
        return;
    complain(supervisor->messages, error);
    supervisor_set_status(supervisor, EXIT_REFUSED);
    supervisor_end_job(supervisor, SIGTERM);
}

void supervisor_publish_report(struct supervisor *supervisor, struct report *report)
{
    struct error error;
    if (report_publish(report, supervisor->messages, &error) < 0) {
        complain(supervisor->messages, &error);
        supervisor_set_status(supervisor, EXIT_REFUSED);
    }
}

struct world *supervisor_add_world(struct supervisor *supervisor, const struct plan *plan,
                                   int spawn)
{
    struct report *report = supervisor->parts->report;
    struct world *world = NEW(struct world, 1);
    *world = (struct world){.next = supervisor->worlds,
                            .plan = plan,
                            .report = spawn ? report_create_spawned(report, plan, spawn) : report,
                            .spawn = spawn,
                            .first = supervisor->size,
                            .accounted_for = NEW(bool, plan_size(plan)),
                            .unaccounted = plan_size(plan)};
    supervisor->size += plan_size(plan);
    return supervisor->worlds = world;
}

void supervisor_remove_world(struct supervisor *supervisor, struct world *world)
{
    struct world **link = &supervisor->worlds;
    while (*link != world)
        link = &(*link)->next;
    *link = world->next;
    if (!world->withdrawn) {
        supervisor_publish_report(supervisor, world->report);
        report_conclude(world->report, supervisor->messages);
    }
    if (world->spawn)
        report_destroy(world->report);
    free(world->accounted_for);
    free(world);
}

void supervisor_linger(struct supervisor *supervisor)
{
    supervisor->output_mark = relay_progress(supervisor->parts->relay).writes;
    relay_read_ahead(supervisor->parts->relay);
    timer_start(supervisor->linger, LINGER_MS);
}

/* Processes that the ranks left behind get the grace time to finish, as long as they write output.
 * Time spent blocked on a slow reader does not count.
 */
static CALLBACK(on_linger)
{
    struct supervisor *supervisor = argument;
    if (supervisor->ending ||
        !supervisor->parts->backend->has_leftovers(supervisor->parts->backend))
        return;
    struct relay_progress progress = relay_progress(supervisor->parts->relay);
    bool flows = progress.writes != supervisor->output_mark;
    supervisor->lingered_ms += flows ? LINGER_MS : 0;
    if (flows ? supervisor->lingered_ms < supervisor->options->grace_ms : progress.held_back) {
        supervisor_linger(supervisor);
        return;
    }
    supervisor_say(supervisor, "ending the processes that the ranks left running");
    supervisor_end_job(supervisor, SIGTERM);
}

static CALLBACK(on_grace)
{
    signal_ranks(argument, SIGKILL, true);
}

static CALLBACK(on_time_limit)
{
    struct supervisor *supervisor = argument;
    if (supervisor->ending)
        return;
    supervisor_say(supervisor, "the time limit of %g s is reached",
                   (double)supervisor->options->time_limit_ms / 1000);
    supervisor_set_status(supervisor, EXIT_TIME_LIMIT);
    supervisor->cutoff.time_limit = true;
    supervisor->cut_short = true;
    supervisor_end_job(supervisor, SIGTERM);
}

static CALLBACK(on_output_trouble)
{
    struct supervisor *supervisor = argument;
    supervisor->outcome.output_failed = !supervisor->status_set;
    supervisor_end_job(supervisor, SIGTERM);
}

static CALLBACK(on_ending_signal)
{
    struct supervisor *supervisor = argument;
    /* A preempted job that its user ends during the grace is not run again. */
    supervisor->status_set &= supervisor->outcome.status != STATUS_PREEMPTED;
    if (!supervisor->cut_short)
        timer_start(supervisor->second_press, SECOND_PRESS_MS);
    else if (number == SIGINT && !evtimer_pending(supervisor->second_press, NULL))
        signal_ranks(supervisor, SIGKILL, true);
    supervisor_set_status(supervisor, status_after_signal(number));
    supervisor->cutoff.signal = number;
    supervisor->cut_short = true;
    supervisor_end_job(supervisor, number);
}

static CALLBACK(on_preemption)
{
    struct supervisor *supervisor = argument;
    if (supervisor->ending || supervisor->status_set || supervisor->ended == supervisor->size)
        return;
    supervisor_set_status(supervisor, STATUS_PREEMPTED);
    supervisor->cut_short = true;
    supervisor_end_job(supervisor, SIGTERM);
}

static CALLBACK(on_passing_signal)
{
    signal_ranks(argument, number, false);
    if (number == SIGTSTP)
        raise(SIGSTOP);
}

static CALLBACK(on_resize)
{
    const struct supervisor *supervisor = argument;
    console_resize(streams_console(supervisor->parts->streams));
}

static CALLBACK(on_nothing)
{
    (void)argument;
}

struct event *supervisor_watch(struct supervisor *supervisor, int fd, short events,
                               event_callback_fn callback, void *argument)
{
    struct event *event =
        alloc_checked(event_new(supervisor->base, fd, events, callback, argument));
    APPEND(supervisor->events, supervisor->event_count, event);
    if (events)
        event_add(event, NULL);
    return event;
}

static struct event *watch(struct supervisor *supervisor, int fd, short events,
                           event_callback_fn callback)
{
    return supervisor_watch(supervisor, fd, events, callback, supervisor);
}

static struct sigaction libevents_action;

static void on_file_size_signal(int signal, siginfo_t *sender, void *context)
{
    (void)context;
    if (sender->si_pid != getpid())
        libevents_action.sa_handler(signal);
}

/* A write of the launcher's own past ulimit -f raises SIGXFSZ too, and that is not for the ranks.
 * libevent does not tell the sender, so this stands before its handler until it removes that. */
static void ignore_own_file_size_signal(void)
{
    struct sigaction filter = {.sa_sigaction = on_file_size_signal,
                               .sa_flags = SA_SIGINFO | SA_RESTART};
    sigaction(SIGXFSZ, NULL, &libevents_action);
    sigaction(SIGXFSZ, &filter, NULL);
}

static void watch_signals(struct supervisor *supervisor)
{
    static const int ending[] = {SIGINT, SIGTERM, SIGQUIT},
                     passing[] = {SIGUSR1, SIGUSR2, SIGALRM,   SIGABRT, SIGTSTP, SIGCONT,
                                  SIGXCPU, SIGXFSZ, SIGVTALRM, SIGPROF, SIGPWR,  SIGSYS};
    for (int i = 0; i < LENGTH(ending); i++)
        watch(supervisor, ending[i], EV_SIGNAL | EV_PERSIST, on_ending_signal);
    for (int i = 0; i < LENGTH(passing); i++)
        watch(supervisor, passing[i], EV_SIGNAL | EV_PERSIST, on_passing_signal);
    ignore_own_file_size_signal();
    bool preemptible = plan_request(supervisor->plan)->gpus.standing.preemptible;
    watch(supervisor, PREEMPTION_SIGNAL, EV_SIGNAL | EV_PERSIST,
          preemptible ? on_preemption : on_passing_signal);
    if (supervisor->options->streams.pty)
        watch(supervisor, SIGWINCH, EV_SIGNAL | EV_PERSIST, on_resize);

    struct sigaction hangup;
    bool under_nohup = sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler == SIG_IGN;
    if (!under_nohup)
        watch(supervisor, SIGHUP, EV_SIGNAL | EV_PERSIST, on_ending_signal);
}

static void watch_job(struct supervisor *supervisor)
{
    watch(supervisor, relay_trouble_fd(supervisor->parts->relay), EV_READ, on_output_trouble);
    supervisor->linger = watch(supervisor, -1, 0, on_linger);
    supervisor->grace = watch(supervisor, -1, 0, on_grace);
    supervisor->absence = watch(supervisor, -1, 0, supervisor_on_absence);
    supervisor->second_press = watch(supervisor, -1, 0, on_nothing);
    supervisor->time_limit = watch(supervisor, -1, 0, on_time_limit);
    if (supervisor->options->time_limit_ms)
        timer_start(supervisor->time_limit, supervisor->options->time_limit_ms);
}

/* A job that has ended by itself waits for its reader as any program would. So does a preempted
 * one, which may run again. */
static void prepare_drain(const struct supervisor *supervisor)
{
    struct drain *drain = &supervisor->parts->drain;
    drain->limited = supervisor->cut_short && supervisor->outcome.status != STATUS_PREEMPTED;
    drain->limit_ms = supervisor->options->grace_ms;
    for (int i = 0; i < supervisor->event_count; i++) {
        const struct event *event = supervisor->events[i];
        event_callback_fn callback = event_get_callback(event);
        if (callback == on_ending_signal ||
            (callback == on_passing_signal && event_get_signal(event) != SIGTSTP))
            drain_catch(drain, supervisor->base, event_get_signal(event),
                        callback == on_ending_signal);
    }
}

struct outcome supervise(struct job_parts *parts)
{
    const struct plan *plan = parts->launch->plan;
    struct supervisor supervisor = {.parts = parts,
                                    .plan = plan,
                                    .options = parts->launch->options,
                                    .messages = relay_messages(parts->relay),
                                    .base = parts->base,
                                    .outcome.ran = true,
                                    .absentee = -1};
    supervisor_add_world(&supervisor, plan, 0);
    watch_signals(&supervisor);
    watch_job(&supervisor);
    parts->backend->supervisor = &supervisor;
    parts->backend->start(parts->backend);
    event_base_dispatch(supervisor.base);

    while (supervisor.worlds)
        supervisor_remove_world(&supervisor, supervisor.worlds);
    prepare_drain(&supervisor);
    if (parts->launch->cutoff)
        *parts->launch->cutoff = supervisor.cutoff;

    for (int i = 0; i < supervisor.event_count; i++)
        event_free(supervisor.events[i]);
    free(supervisor.events);
    return supervisor.outcome;
}
