#include "launcher/backends/engine/backend.h"

#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "base/bounds.h"
#include "base/descendants.h"
#include "launcher/backends/engine/ops.h"

enum {
    PING_MS = 2000,         /* for the other agents to answer a ping, after one has */
    OVERDUE_MS = 30000,     /* for the engine to end by itself, after the last rank */
    STOP_MS = 4000,         /* for it to end the agents, after our SIGTERM */
    FINAL_OUTPUT_MS = 1000, /* a child of the engine, such as ssh, may keep its stderr open */
};

static void signal_engine(const struct engine_backend *remote, int signal)
{
    if (remote->pid > 1)
        kill(signal == SIGKILL ? -remote->pid : remote->pid, signal);
}

static void stop_engine(struct engine_backend *remote)
{
    if (remote->stopping || remote->pid <= 0)
        return;
    remote->stopping = true;
    signal_engine(remote, SIGTERM);
    timer_start(remote->deadline, STOP_MS);
}

static void signal_ranks(struct backend *backend, int signal, bool ends_job)
{
    struct engine_backend *remote = (struct engine_backend *)backend;
    const struct engine *engine = remote->engine;
    remote->muted |= ends_job && !remote->host_lost;
    /* A stopped daemon would pass nothing on, and keep its ranks alive. */
    if (ends_job || signal == SIGKILL)
        descendants_continue(remote->pid);
    bool sent = remote->step && !remote->stopping &&
                engine->ops->signal(engine, remote->pid, remote->step, signal);
    if (!sent && (ends_job || signal == SIGKILL))
        stop_engine(remote);
    else if (!sent && remote->step && !remote->stopping && signal != SIGCONT)
        supervisor_say(backend->supervisor,
                       "warning: %s cannot pass signal %d (%s) on to the ranks",
                       engine_name(engine), signal, strsignal(signal));
    if (signal == SIGKILL)
        timer_start(remote->overdue, STOP_MS);
}

static bool has_leftovers(const struct backend *backend)
{
    return ((const struct engine_backend *)backend)->cleared < plan_size(backend->supervisor->plan);
}

/* An engine does not end by itself while an agent stays to wait for it, or after a host is lost. */
static void stop_when_done(struct engine_backend *remote)
{
    struct supervisor *supervisor = remote->backend.supervisor;
    if (has_leftovers(&remote->backend) || supervisor->ended < plan_size(supervisor->plan))
        return;
    remote->muted |= remote->anyone_held;
    if (remote->anyone_held || remote->host_lost)
        stop_engine(remote);
    else
        timer_start(remote->overdue, OVERDUE_MS);
}

static void take_observation(struct engine_backend *remote, int rank, char *text)
{
    struct observation seen;
    if (observation_parse(&seen, text) < 0)
        return;
    struct client_status *client_status = &remote->ranks[rank].client_status;
    client_status->joins += seen.stage == STAGE_JOINING;
    if (seen.stage == STAGE_JOINING || seen.stage == STAGE_MPI_FINALIZE)
        client_status->state = seen.stage == STAGE_JOINING ? CLIENT_JOINED : CLIENT_FINALIZED;
    if (seen.stage == STAGE_ABORT)
        supervisor_rank_aborted(remote->backend.supervisor, rank, seen.abort_code);
    supervisor_rank_observed(remote->backend.supervisor, &seen);
    observation_clear(&seen);
}

static void end_rank(struct engine_backend *remote, int rank, int wait_status)
{
    if (remote->ranks[rank].ended)
        return;
    remote->ranks[rank].ended = true;
    supervisor_rank_ended(remote->backend.supervisor, rank, wait_status);
    stop_when_done(remote);
}

static void take_refusal(struct engine_backend *remote, const struct frame *frame)
{
    struct supervisor *supervisor = remote->backend.supervisor;
    const char *host = plan_host_name(supervisor->plan, frame->rank);
    struct error error;
    if (frame->kind == FRAME_MISMATCH)
        error_set(&error, "%s does not match the plan for rank %d: %s", host, frame->rank,
                  frame->text);
    else
        error_set(&error, "cannot start rank %d on %s: %s", frame->rank, host, frame->text);
    remote->mismatched |= frame->kind == FRAME_MISMATCH;
    supervisor_fail(supervisor, &error);
}

/* The engine has begun to end the job. Its status will tell why. */
static void take_engine_ending(struct engine_backend *remote, int rank)
{
    remote->ranks[rank].told_to_end = true;
    if (!remote->stopping && remote->pid > 0)
        timer_start(remote->deadline, OVERDUE_MS);
    remote->stopping = true;
}

static void take_frame(struct engine_backend *remote, const struct frame *frame)
{
    struct supervisor *supervisor = remote->backend.supervisor;
    switch (frame->kind) {
    case FRAME_STARTED:
        remote->ranks[frame->rank].started = true;
        remote->step = remote->step ? remote->step : alloc_string(frame->text);
        break;
    case FRAME_OBSERVATION:
        take_observation(remote, frame->rank, frame->text);
        break;
    case FRAME_ENDED:
        end_rank(remote, frame->rank, (int)strtol(frame->text, NULL, 10));
        break;
    case FRAME_CLEARED:
        remote->anyone_held |= *frame->text != '\0';
        remote->cleared++;
        stop_when_done(remote);
        break;
    case FRAME_REFUSED:
    case FRAME_MISMATCH:
        take_refusal(remote, frame);
        break;
    case FRAME_ENGINE_ENDING:
        take_engine_ending(remote, frame->rank);
        break;
    case FRAME_ALIVE:
        remote->ranks[frame->rank].alive = true;
        timer_start(remote->ping_timeout, PING_MS);
        break;
    default:
        if (!remote->muted || remote->engine->verbose)
            fprintf(supervisor->messages, "%s\n", frame->text);
    }
}

/* A rank whose agent has not answered the ping is on a host whose daemon has died. */
static CALLBACK(on_ping_timeout)
{
    struct engine_backend *remote = argument;
    struct supervisor *supervisor = remote->backend.supervisor;
    if (relay_progress(supervisor->parts->relay).held_back) {
        timer_start(remote->ping_timeout, PING_MS);
        return;
    }
    for (int rank = 0; rank < plan_size(supervisor->plan); rank++) {
        struct remote_rank *state = &remote->ranks[rank];
        if (state->started && !state->ended && !state->alive) {
            struct error error;
            error_set(&error, "%s has lost its daemon on %s, and rank %d with it",
                      engine_name(remote->engine), plan_host_name(supervisor->plan, rank), rank);
            supervisor_fail(supervisor, &error);
            remote->host_lost = true;
            remote->cleared++;
            end_rank(remote, rank, SIGKILL);
        }
        state->alive = false;
    }
}

/* When an engine ends a job, each agent says so. Returns a running rank on a host from which none
 * has, or -1. */
static int find_lost_rank(const struct engine_backend *remote)
{
    const struct plan *plan = remote->backend.supervisor->plan;
    bool *heard = NEW(bool, cluster_host_count(plan_cluster(plan)));
    for (int rank = 0; rank < plan_size(plan); rank++)
        heard[plan_seat(plan, rank)->host] |= remote->ranks[rank].told_to_end;
    int lost = -1;
    for (int rank = plan_size(plan) - 1; rank >= 0 && remote->stopping; rank--)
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
    if (remote->output_cut)
        supervisor_say(supervisor, "the last output is dropped, since its reader has not taken it");
    event_base_loopbreak(supervisor->base);
}

static CALLBACK(on_frames)
{
    struct engine_backend *remote = argument;
    for (struct frame frame; dispatch_read(remote->dispatch, &frame); free(frame.text)) {
        remote->output_ended |= !frame.text;
        if (frame.text)
            take_frame(remote, &frame);
    }
    if (remote->output_ended && remote->pid == 0)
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
        timer_start(remote->deadline, FINAL_OUTPUT_MS);
    }
    on_frames(0, 0, remote);
}

/* An engine whose output waits for a slow reader is not late, unless the job was cut short. */
static bool waits_for_reader(struct engine_backend *remote, struct event *timer)
{
    const struct supervisor *supervisor = remote->backend.supervisor;
    if (!relay_progress(supervisor->parts->relay).held_back || remote->output_ended)
        return false;
    remote->output_cut |= supervisor->cut_short;
    if (!supervisor->cut_short)
        timer_start(timer, STOP_MS);
    return !supervisor->cut_short;
}

static CALLBACK(on_overdue)
{
    struct engine_backend *remote = argument;
    if (waits_for_reader(remote, remote->overdue))
        return;
    remote->muted = true;
    stop_engine(remote);
}

static CALLBACK(on_deadline)
{
    struct engine_backend *remote = argument;
    if (waits_for_reader(remote, remote->deadline))
        return;
    if (remote->pid > 0)
        signal_engine(remote, SIGKILL);
    else
        conclude(remote);
}

static void start(struct backend *backend)
{
    struct engine_backend *remote = (struct engine_backend *)backend;
    struct supervisor *supervisor = backend->supervisor;
    remote->ping_timeout = supervisor_watch(supervisor, -1, 0, on_ping_timeout, remote);
    remote->overdue = supervisor_watch(supervisor, -1, 0, on_overdue, remote);
    remote->deadline = supervisor_watch(supervisor, -1, 0, on_deadline, remote);
    supervisor_watch(supervisor, dispatch_fd(remote->dispatch), EV_READ | EV_PERSIST, on_frames,
                     remote);
    /* The engine may have ended already. */
    event_active(supervisor_watch(supervisor, SIGCHLD, EV_SIGNAL | EV_PERSIST, on_child, remote),
                 EV_SIGNAL, 1);
    relay_start(supervisor->parts->relay);
}

static struct client_status client_status(const struct backend *backend, int rank)
{
    return ((const struct engine_backend *)backend)->ranks[rank].client_status;
}

struct engine_backend engine_backend_create(int ranks)
{
    return (struct engine_backend){.backend = {.start = start,
                                               .signal = signal_ranks,
                                               .client_status = client_status,
                                               .has_leftovers = has_leftovers},
                                   .ranks = NEW(struct remote_rank, ranks)};
}

void engine_backend_clear(struct engine_backend *remote)
{
    free(remote->ranks);
    free(remote->step);
}
