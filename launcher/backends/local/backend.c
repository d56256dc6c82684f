#include "launcher/backends/local/backend.h"

#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/bounds.h"
#include "launcher/report/listener.h"

/* The relay starts last, since descriptors are slower to open once there are threads. */
static void stop_spawning(struct local_backend *local)
{
    if (event_pending(local->spawning, EV_WRITE, NULL))
        reaper_finish(&local->reaper);
    event_del(local->spawning);
    relay_start(local->backend.supervisor->parts->relay);
}

static CALLBACK(on_reaper_ready)
{
    struct local_backend *local = argument;
    struct supervisor *supervisor = local->backend.supervisor;
    int rank = local->spawned, fds[3];
    struct words variables = {0};
    struct error error;
    const char *program = local->programs.list[plan_seat(supervisor->plan, rank)->app];
    if (local->server)
        server_rank_variables(local->server, local->nspace, rank, &variables);
    mps_rank_variables(&local->mps, rank, &variables);
    bool sent = streams_open_rank(supervisor->parts->streams, rank, fds, &error) == 0 &&
                reaper_spawn(&local->reaper, local->seat_map_file, rank, program, fds, &variables,
                             &error) == 0;
    for (int i = 0; i < LENGTH(fds); i++)
        close(fds[i]);
    words_clear(&variables);

    if (!sent)
        supervisor_fail(supervisor, &error);
    else if (++local->spawned == supervisor->size)
        stop_spawning(local);
}

static CALLBACK(on_observation)
{
    struct local_backend *local = argument;
    struct supervisor *supervisor = local->backend.supervisor;
    for (struct observation seen; listener_receive(local->listener, &seen, NULL);
         observation_clear(&seen)) {
        bool alone = local->server && seen.stage == STAGE_MPI_INIT &&
                     seen.rank < supervisor->size &&
                     local->nspace->clients[seen.rank].state == CLIENT_ABSENT;
        if (alone)
            seen.world_size = 1;
        supervisor_rank_observed(supervisor, &seen);
    }
}

void local_backend_notify(void *context, const struct error *error)
{
    struct local_backend *local = context;
    struct supervisor *supervisor = local->backend.supervisor;
    if (error)
        supervisor_fail(supervisor, error);
    else if (local->nspace->aborted)
        supervisor_rank_aborted(supervisor, local->nspace->abort_rank, local->nspace->abort_code);
}

static void on_rank_ended(struct local_backend *local, int rank, int status)
{
    /* An abort that is on its way explains a failure better than the exit status does. */
    if (local->server && !WIFSIGNALED(status) && !local->backend.supervisor->ending) {
        if (status != 0 || local->nspace->clients[rank].state == CLIENT_JOINED)
            server_drain(local->nspace);
        local_backend_notify(local, NULL);
    }
    supervisor_rank_ended(local->backend.supervisor, rank, status);
}

static CALLBACK(on_reaper_event)
{
    struct local_backend *local = argument;
    struct supervisor *supervisor = local->backend.supervisor;
    for (struct reaper_event event; reaper_read(&local->reaper, &event);) {
        struct error error;
        if (event.kind == REAPER_RANK_STARTED) {
            if (local->server)
                local->nspace->clients[event.child].pid = event.value;
            continue;
        }
        /* What a rank said before it ended comes first. */
        on_observation(0, 0, local);
        if (event.kind == REAPER_RANK_ENDED) {
            on_rank_ended(local, event.child, event.value);
        } else if (event.kind == REAPER_RANK_UNSTARTED) {
            error_set(&error, "cannot start rank %d: %s", event.child, strerror(event.value));
            supervisor_fail(supervisor, &error);
        } else {
            if (event.kind == REAPER_LOST) {
                supervisor_say(
                    supervisor,
                    "seat-reaper, the parent of the ranks, was killed, and the ranks with it");
                supervisor_set_status(supervisor, EXIT_REFUSED);
            }
            event_base_loopbreak(supervisor->base);
            return;
        }
    }
}

static CALLBACK(on_child_changed)
{
    reaper_wake(argument);
}

/* The reaper would have said that nothing is left. */
static bool has_leftovers(const struct backend *backend)
{
    (void)backend;
    return true;
}

static void start(struct backend *backend)
{
    struct local_backend *local = (struct local_backend *)backend;
    struct supervisor *supervisor = backend->supervisor;
    local->spawning = supervisor_watch(supervisor, local->reaper.orders, EV_WRITE | EV_PERSIST,
                                       on_reaper_ready, local);
    supervisor_watch(supervisor, local->reaper.events, EV_READ | EV_PERSIST, on_reaper_event,
                     local);
    supervisor_watch(supervisor, local->listener, EV_READ | EV_PERSIST, on_observation, local);
    /* The reaper may have been stopped already. */
    supervisor_watch(supervisor, SIGCHLD, EV_SIGNAL | EV_PERSIST, on_child_changed, &local->reaper);
    reaper_wake(&local->reaper);
}

static void signal_ranks(struct backend *backend, int signal, bool ends_job)
{
    struct local_backend *local = (struct local_backend *)backend;
    if (ends_job)
        stop_spawning(local);
    reaper_signal(&local->reaper, signal);
}

static struct client_status client_status(const struct backend *backend, int rank)
{
    const struct nspace *nspace = ((const struct local_backend *)backend)->nspace;
    return nspace ? (struct client_status){nspace->clients[rank].state, nspace->clients[rank].joins}
                  : (struct client_status){CLIENT_ABSENT, 0};
}

struct local_backend local_backend_create(void)
{
    return (struct local_backend){.backend = {.start = start,
                                              .signal = signal_ranks,
                                              .client_status = client_status,
                                              .has_leftovers = has_leftovers},
                                  .listener = -1};
}
