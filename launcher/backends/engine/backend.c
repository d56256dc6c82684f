#include "launcher/backends/engine/backend.h"

#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "base/bounds.h"
#include "launcher/backends/engine/signals.h"

enum {
    ROLL_CALL_MS = 2000,
    OVERDUE_MS = 30000,   /* for the engine to end by itself, after the last rank */
    DISMISSAL_MS = 4000,  /* for it to end the agents */
    LAST_WORDS_MS = 1000, /* a child of the engine, such as ssh, may keep its stderr open */
};

static void signal_engine(const struct engine_backend *remote, int signal)
{
    if (remote->pid > 1 && signal > 0)
        kill(signal == SIGKILL ? -remote->pid : remote->pid, signal);
}

static void dismiss_engine(struct engine_backend *remote)
{
    if (remote->dismissed || remote->pid <= 0)
        return;
    remote->dismissed = true;
    signal_engine(remote, SIGTERM);
    timer_start(remote->deadline, DISMISSAL_MS);
}

/* Not waited for, so that a slow controller delays no other signal. */
static void signal_step(const struct engine_backend *remote, int signal)
{
    struct engine quiet = *remote->engine;
    quiet.verbose = false;
    struct engine_command command = {0};
    words_add(&command.words, engine_sibling(&quiet, "scancel"));
    words_add(&command.words, alloc_printf("--signal=%d", signal));
    words_add(&command.words, alloc_string(remote->step));
    engine_environment(&quiet, &command.environment);
    struct error ignored;
    engine_start(&quiet, &command, -1, -1, &ignored);
    engine_command_clear(&command);
}

static void signal_ranks(struct backend *backend, int signal, bool ends_job)
{
    struct engine_backend *remote = (struct engine_backend *)backend;
    bool slurm = remote->engine->program == ENGINE_SRUN;
    remote->muted |= ends_job && !remote->host_lost;
    if ((ends_job && !remote->step) || (slurm && signal == SIGKILL))
        dismiss_engine(remote);
    else if (remote->step && !remote->dismissed)
        slurm ? signal_step(remote, signal) : signal_engine(remote, signal_to_carrier(signal));
    if (signal == SIGKILL)
        timer_start(remote->overdue, DISMISSAL_MS);
}

static bool has_leftovers(const struct backend *backend)
{
    return ((const struct engine_backend *)backend)->cleared < plan_size(backend->supervisor->plan);
}

/* An engine does not end by itself while it has an agent that is held, or has lost one. */
static void release_when_done(struct engine_backend *remote)
{
    struct supervisor *supervisor = remote->backend.supervisor;
    if (has_leftovers(&remote->backend) || supervisor->ended < plan_size(supervisor->plan))
        return;
    remote->muted |= remote->anyone_held;
    if (remote->anyone_held || remote->host_lost)
        dismiss_engine(remote);
    else
        timer_start(remote->overdue, OVERDUE_MS);
}

static void take_observation(struct engine_backend *remote, int rank, char *text)
{
    struct observation seen;
    if (observation_parse(&seen, text) < 0)
        return;
    struct attendance *attendance = &remote->ranks[rank].attendance;
    attendance->joins += seen.stage == STAGE_JOINING;
    if (seen.stage == STAGE_JOINING || seen.stage == STAGE_MPI_FINALIZE)
        attendance->state = seen.stage == STAGE_JOINING ? CLIENT_JOINED : CLIENT_FINALIZED;
    if (seen.stage == STAGE_ABORT)
        news_aborted(remote->backend.supervisor, rank, seen.abort_code);
    news_observed(remote->backend.supervisor, &seen);
    observation_clear(&seen);
}

static void end_rank(struct engine_backend *remote, int rank, int wait_status)
{
    if (remote->ranks[rank].ended)
        return;
    remote->ranks[rank].ended = true;
    news_ended(remote->backend.supervisor, rank, wait_status);
    release_when_done(remote);
}

static void take_refusal(struct engine_backend *remote, const struct news *news)
{
    struct supervisor *supervisor = remote->backend.supervisor;
    const char *host = plan_host_name(supervisor->plan, news->rank);
    struct error error;
    if (news->kind == FRAME_MISMATCH)
        error_set(&error, "%s does not match the plan for rank %d: %s", host, news->rank,
                  news->text);
    else
        error_set(&error, "cannot start rank %d on %s: %s", news->rank, host, news->text);
    remote->mismatched |= news->kind == FRAME_MISMATCH;
    supervisor_fail(supervisor, &error);
}

/* Why it does so shows once it has ended. */
static void take_dismissal(struct engine_backend *remote, int rank)
{
    remote->ranks[rank].dismissed = true;
    if (!remote->dismissed && remote->pid > 0)
        timer_start(remote->deadline, OVERDUE_MS);
    remote->dismissed = true;
}

static void take_news(struct engine_backend *remote, const struct news *news)
{
    struct supervisor *supervisor = remote->backend.supervisor;
    switch (news->kind) {
    case FRAME_STARTED:
        remote->ranks[news->rank].started = true;
        remote->step = remote->step ? remote->step : alloc_string(news->text);
        break;
    case FRAME_OBSERVATION:
        take_observation(remote, news->rank, news->text);
        break;
    case FRAME_ENDED:
        end_rank(remote, news->rank, (int)strtol(news->text, NULL, 10));
        break;
    case FRAME_CLEARED:
        remote->anyone_held |= *news->text != '\0';
        remote->cleared++;
        release_when_done(remote);
        break;
    case FRAME_REFUSED:
    case FRAME_MISMATCH:
        take_refusal(remote, news);
        break;
    case FRAME_DISMISSED:
        take_dismissal(remote, news->rank);
        break;
    case FRAME_PRESENT:
        remote->ranks[news->rank].present = true;
        timer_start(remote->roll_call, ROLL_CALL_MS);
        break;
    default:
        if (!remote->muted || remote->engine->verbose)
            fprintf(supervisor->messages, "%s\n", news->text);
    }
}

static CALLBACK(on_roll_call)
{
    struct engine_backend *remote = argument;
    struct supervisor *supervisor = remote->backend.supervisor;
    if (relay_progress(supervisor->parts->relay).writing) {
        timer_start(remote->roll_call, ROLL_CALL_MS);
        return;
    }
    for (int rank = 0; rank < plan_size(supervisor->plan); rank++) {
        struct remote_rank *state = &remote->ranks[rank];
        if (state->started && !state->ended && !state->present) {
            struct error error;
            error_set(&error, "Slurm's daemon on %s has died, and rank %d with it",
                      plan_host_name(supervisor->plan, rank), rank);
            supervisor_fail(supervisor, &error);
            remote->host_lost = true;
            remote->cleared++;
            end_rank(remote, rank, SIGKILL);
        }
        state->present = false;
    }
}

/* A rank on a host from which no dismissal was heard, though from others; or -1. */
static int find_lost_rank(const struct engine_backend *remote)
{
    const struct plan *plan = remote->backend.supervisor->plan;
    bool *heard = NEW(bool, cluster_host_count(plan_cluster(plan)));
    for (int rank = 0; rank < plan_size(plan); rank++)
        heard[plan_seat(plan, rank)->host] |= remote->ranks[rank].dismissed;
    int lost = -1;
    for (int rank = plan_size(plan) - 1; rank >= 0 && remote->dismissed; rank--)
        if (remote->ranks[rank].started && !remote->ranks[rank].ended &&
            !heard[plan_seat(plan, rank)->host])
            lost = rank;
    free(heard);
    return lost;
}

/* An MPI library may have the engine end the job, as it does at a fatal error. */
static void explain_early_end(struct engine_backend *remote)
{
    struct supervisor *supervisor = remote->backend.supervisor;
    const char *engine = engine_name(remote->engine);
    int lost = find_lost_rank(remote), status = WEXITSTATUS(remote->wait_status);
    bool exited = WIFEXITED(remote->wait_status);
    remote->host_lost = lost >= 0;
    if (remote->host_lost)
        supervisor_say(supervisor, "%s has lost its daemon on %s, and rank %d with it", engine,
                       plan_host_name(supervisor->plan, lost), lost);
    else if (!exited)
        supervisor_say(supervisor, "%s was killed by signal %d", engine,
                       WTERMSIG(remote->wait_status));
    else
        supervisor_say(supervisor,
                       remote->step ? "%s has ended the job, with status %d"
                                    : "%s could not start the job, and exited with status %d",
                       engine, status);
    supervisor_set_status(
        supervisor, remote->step && exited && status && !remote->host_lost ? status : EXIT_REFUSED);
}

static void conclude(struct engine_backend *remote)
{
    struct supervisor *supervisor = remote->backend.supervisor;
    if (supervisor->ended < plan_size(supervisor->plan) && !supervisor->ending)
        explain_early_end(remote);
    event_base_loopbreak(supervisor->base);
}

static CALLBACK(on_news)
{
    struct engine_backend *remote = argument;
    for (struct news news; dispatch_read(remote->dispatch, &news); free(news.text)) {
        remote->silent |= !news.text;
        if (news.text)
            take_news(remote, &news);
    }
    if (remote->silent && remote->pid == 0)
        conclude(remote);
}

static CALLBACK(on_child)
{
    struct engine_backend *remote = argument;
    pid_t pid;
    for (int status; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
        if (pid != remote->pid)
            continue;
        remote->pid = 0;
        remote->wait_status = status;
        timer_start(remote->deadline, LAST_WORDS_MS);
    }
    on_news(0, 0, remote);
}

static CALLBACK(on_overdue)
{
    struct engine_backend *remote = argument;
    remote->muted = true;
    dismiss_engine(remote);
}

/* A slow reader may be what holds the engine's last words up. */
static CALLBACK(on_deadline)
{
    struct engine_backend *remote = argument;
    struct supervisor *supervisor = remote->backend.supervisor;
    if (remote->pid > 0)
        signal_engine(remote, SIGKILL);
    else if (!supervisor->cut_short && relay_progress(supervisor->parts->relay).writing)
        timer_start(remote->deadline, LAST_WORDS_MS);
    else
        conclude(remote);
}

static void start(struct backend *backend)
{
    struct engine_backend *remote = (struct engine_backend *)backend;
    struct supervisor *supervisor = backend->supervisor;
    remote->roll_call = supervisor_watch(supervisor, -1, 0, on_roll_call, remote);
    remote->overdue = supervisor_watch(supervisor, -1, 0, on_overdue, remote);
    remote->deadline = supervisor_watch(supervisor, -1, 0, on_deadline, remote);
    supervisor_watch(supervisor, dispatch_fd(remote->dispatch), EV_READ | EV_PERSIST, on_news,
                     remote);
    /* The engine may have ended already. */
    event_active(supervisor_watch(supervisor, SIGCHLD, EV_SIGNAL | EV_PERSIST, on_child, remote),
                 EV_SIGNAL, 1);
    relay_start(supervisor->parts->relay);
}

static struct attendance attendance(const struct backend *backend, int rank)
{
    return ((const struct engine_backend *)backend)->ranks[rank].attendance;
}

struct engine_backend engine_backend_create(int ranks)
{
    return (struct engine_backend){.backend = {.start = start,
                                               .signal = signal_ranks,
                                               .attendance = attendance,
                                               .has_leftovers = has_leftovers},
                                   .ranks = NEW(struct remote_rank, ranks)};
}

void engine_backend_clear(struct engine_backend *remote)
{
    free(remote->ranks);
    free(remote->step);
}
