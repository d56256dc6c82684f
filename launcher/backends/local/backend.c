#include "launcher/backends/local/backend.h"

#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/bounds.h"
#include "launcher/backends/local/spawns.h"
#include "launcher/report/listener.h"

static const struct local_world *world_of(const struct local_backend *local, int rank)
{
    const struct local_world *world = &local->own;
    while (rank >= world->first + plan_size(world->plan))
        world = world->next;
    return world;
}

/* The relay starts last, since descriptors are slower to open once there are threads. */
static void stop_starting(struct local_backend *local)
{
    /* A singleton may spawn at any time, though the reaper has no child. */
    if (!local->finish_ordered && !local->singleton) {
        reaper_finish(&local->reaper);
        local->finish_ordered = true;
    }
    event_del(local->starting);
    relay_start(local->backend.supervisor->parts->relay);
}

static bool may_start_next(const struct local_backend *local)
{
    const struct supervisor *supervisor = local->backend.supervisor;
    if (supervisor->ending || local->started == supervisor->size)
        return false;
    const struct nspace *nspace = world_of(local, local->started)->nspace;
    return !nspace || nspace->ready;
}

static CALLBACK(on_reaper_ready)
{
    struct local_backend *local = argument;
    struct supervisor *supervisor = local->backend.supervisor;
    const struct local_world *world = world_of(local, local->started);
    int rank = local->started - world->first, fds[3];
    struct words variables = {0};
    struct error error;
    const char *program = world->programs.list[plan_seat(world->plan, rank)->app];
    if (local->server)
        server_rank_variables(local->server, world->nspace, rank, &variables);
    mps_rank_variables(&local->mps, world->spawn ? spawn_gpu_holder(world->spawn, rank) : rank,
                       &variables);
    int status = world->spawn ? spawn_open_streams(world->spawn, rank, fds, &error)
                              : streams_open_rank(supervisor->parts->streams, rank, fds, &error);
    if (status == 0)
        status = reaper_spawn(&local->reaper, local->started, world->seat_map_file, rank, program,
                              fds, &variables, &error);
    for (int i = 0; i < LENGTH(fds); i++)
        close(fds[i]);
    words_clear(&variables);

    if (status < 0) {
        supervisor_fail(supervisor, &error);
        return;
    }
    local->started++;
    if (!may_start_next(local))
        stop_starting(local);
}

static void take_observations(const struct local_world *world)
{
    pid_t sender;
    for (struct observation seen; listener_receive(world->listener, &seen, &sender);
         observation_clear(&seen)) {
        if (seen.rank >= plan_size(world->plan))
            continue;
        if (world->nspace && seen.stage == STAGE_MPI_INIT) {
            struct client *client = &world->nspace->clients[seen.rank];
            client->mpi_pid = sender;
            if (client->state == CLIENT_ABSENT)
                seen.world_size = 1;
        }
        seen.rank += world->first;
        supervisor_rank_observed(world->local->backend.supervisor, &seen);
    }
}

CALLBACK(local_backend_on_observation)
{
    take_observations(argument);
}

static void take_aborts(const struct local_backend *local)
{
    for (const struct local_world *world = &local->own; world; world = world->next)
        if (world->nspace->aborted)
            supervisor_rank_aborted(local->backend.supervisor,
                                    world->first + world->nspace->abort_rank,
                                    world->nspace->abort_code);
}

void local_backend_notify(void *context, const struct error *error)
{
    struct local_backend *local = context;
    if (error) {
        supervisor_fail(local->backend.supervisor, error);
        return;
    }
    take_aborts(local);
    if (local->singleton && local->own.nspace->singleton_gone) {
        local->singleton = 0;
        supervisor_rank_ended(local->backend.supervisor, 0, 0);
        stop_starting(local);
    }
    spawns_advance(local->spawns);
    if (may_start_next(local))
        event_add(local->starting, NULL);
}

static void on_rank_started(struct local_backend *local, int number, pid_t pid)
{
    const struct local_world *world = world_of(local, number);
    if (world->nspace)
        world->nspace->clients[number - world->first].pid = pid;
    if (world->spawn)
        spawn_rank_started(world->spawn, number - world->first);
}

static void on_rank_ended(struct local_backend *local, int number, int status)
{
    const struct local_world *world = world_of(local, number);
    int rank = number - world->first;
    /* An abort that is on its way explains a failure better than the exit status does. */
    if (local->server && !WIFSIGNALED(status) && !local->backend.supervisor->ending) {
        if (status != 0 || world->nspace->clients[rank].state == CLIENT_JOINED)
            server_drain(world->nspace);
        take_aborts(local);
    }
    if (!world->spawn) {
        supervisor_rank_ended(local->backend.supervisor, number, status);
        return;
    }
    spawn_rank_ended(world->spawn, rank, status);
    local_backend_notify(local, NULL);
}

static CALLBACK(on_reaper_event)
{
    struct local_backend *local = argument;
    struct supervisor *supervisor = local->backend.supervisor;
    for (struct reaper_event event; reaper_read(&local->reaper, &event);) {
        struct error error;
        if (event.kind == REAPER_RANK_STARTED) {
            on_rank_started(local, event.child, event.value);
            continue;
        }
        /* What a rank said before it ended comes first. */
        take_observations(world_of(local, event.child));
        if (event.kind == REAPER_RANK_ENDED) {
            on_rank_ended(local, event.child, event.value);
        } else if (event.kind == REAPER_RANK_UNSTARTED) {
            error_set(&error, "cannot start rank %d: %s",
                      event.child - world_of(local, event.child)->first, strerror(event.value));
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

/* Always true here, since the event loop ends as soon as the reaper has no children. */
static bool has_leftovers(const struct backend *backend)
{
    (void)backend;
    return true;
}

static void start(struct backend *backend)
{
    struct local_backend *local = (struct local_backend *)backend;
    struct supervisor *supervisor = backend->supervisor;
    local->own.local = local;
    local->starting = supervisor_watch(supervisor, local->reaper.orders, EV_WRITE | EV_PERSIST,
                                       on_reaper_ready, local);
    supervisor_watch(supervisor, local->reaper.events, EV_READ | EV_PERSIST, on_reaper_event,
                     local);
    supervisor_watch(supervisor, local->own.listener, EV_READ | EV_PERSIST,
                     local_backend_on_observation, &local->own);
    /* The reaper may have been stopped already. */
    supervisor_watch(supervisor, SIGCHLD, EV_SIGNAL | EV_PERSIST, on_child_changed, &local->reaper);
    reaper_wake(&local->reaper);
    if (local->singleton) {
        local->started = 1;
        stop_starting(local);
    }
}

/* One that has aborted ends by itself, with its own status. */
static void end_singleton(struct local_backend *local, int signal)
{
    if (local->singleton > 1 && local->singleton == getppid() && !local->own.nspace->aborted)
        kill(local->singleton, signal);
    local->singleton = 0;
}

static void signal_ranks(struct backend *backend, int signal, bool ends_job)
{
    struct local_backend *local = (struct local_backend *)backend;
    if (ends_job) {
        end_singleton(local, signal);
        stop_starting(local);
    }
    reaper_signal(&local->reaper, signal);
}

static struct client_status client_status(const struct backend *backend, int rank)
{
    const struct local_world *world = world_of((const struct local_backend *)backend, rank);
    const struct client *client =
        world->nspace ? &world->nspace->clients[rank - world->first] : NULL;
    return client ? (struct client_status){client->state, client->joins}
                  : (struct client_status){CLIENT_ABSENT, 0};
}

struct local_backend local_backend_create(void)
{
    return (struct local_backend){.backend = {.start = start,
                                              .signal = signal_ranks,
                                              .client_status = client_status,
                                              .has_leftovers = has_leftovers},
                                  .own.listener = -1};
}
