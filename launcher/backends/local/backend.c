#include "launcher/backends/local/backend.h"

#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/bounds.h"
#include "launcher/report/listener.h"

/* The relay takes no new streams once it runs, so it starts here. */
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
    int rank = local->spawned, fds[3];
    struct words variables = {0};
    struct error error;
    if (local->server)
        server_invite(local->server, rank, &variables);
    bool sent = streams_open_rank(local->streams, rank, fds, &error) == 0 &&
                reaper_spawn(&local->reaper, rank, fds, &variables, &error) == 0;
    for (int i = 0; i < LENGTH(fds); i++)
        close(fds[i]);
    words_clear(&variables);

    if (!sent)
        supervisor_fail(local->backend.supervisor, &error);
    else if (++local->spawned == plan_size(local->backend.supervisor->plan))
        stop_spawning(local);
}

static CALLBACK(on_observation)
{
    struct local_backend *local = argument;
    struct supervisor *supervisor = local->backend.supervisor;
    for (struct observation seen; listener_receive(local->listener, &seen, NULL);
         observation_clear(&seen)) {
        bool alone = local->server && seen.stage == STAGE_MPI_INIT &&
                     seen.rank < plan_size(supervisor->plan) &&
                     server_client_state(local->server, seen.rank) == CLIENT_ABSENT;
        if (alone)
            seen.world_size = 1;
        news_observed(supervisor, &seen);
    }
}

static void check_abort(struct local_backend *local)
{
    struct abort_request request;
    if (local->server && server_abort_request(local->server, &request))
        news_aborted(local->backend.supervisor, request.rank, request.code);
}

static CALLBACK(on_server_news)
{
    struct local_backend *local = argument;
    struct supervisor *supervisor = local->backend.supervisor;
    if (server_acknowledge(local->server, supervisor->messages) < 0) {
        supervisor_set_status(supervisor, EXIT_REFUSED);
        supervisor_end_job(supervisor, SIGTERM);
    }
    check_abort(local);
}

static void on_rank_ended(struct local_backend *local, const struct reaper_event *news)
{
    /* What the rank said before it ended comes first. */
    on_observation(0, 0, local);
    if (news->event == REAPER_RANK_UNSTARTED) {
        struct error error;
        error_set(&error, "cannot start rank %d: %s", news->rank, strerror(news->status));
        supervisor_fail(local->backend.supervisor, &error);
        return;
    }
    if (!WIFSIGNALED(news->status))
        check_abort(local);
    news_ended(local->backend.supervisor, news->rank, news->status);
}

static CALLBACK(on_reaper_event)
{
    struct local_backend *local = argument;
    struct supervisor *supervisor = local->backend.supervisor;
    for (struct reaper_event news; reaper_read(&local->reaper, &news);) {
        if (news.event == REAPER_RANK_ENDED || news.event == REAPER_RANK_UNSTARTED) {
            on_rank_ended(local, &news);
            continue;
        }
        if (news.event == REAPER_LOST) {
            supervisor_say(supervisor,
                           "the process that keeps the ranks was killed, and the ranks with it");
            supervisor_set_status(supervisor, EXIT_REFUSED);
        }
        on_observation(0, 0, local);
        if (local->server)
            server_acknowledge(local->server, supervisor->messages);
        event_base_loopbreak(supervisor->base);
        return;
    }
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
    supervisor_watch(supervisor, local->reaper.news, EV_READ | EV_PERSIST, on_reaper_event, local);
    supervisor_watch(supervisor, local->listener, EV_READ | EV_PERSIST, on_observation, local);
    if (local->server)
        supervisor_watch(supervisor, server_news_fd(local->server), EV_READ | EV_PERSIST,
                         on_server_news, local);
}

static void signal_ranks(struct backend *backend, int signal, bool ends_job)
{
    struct local_backend *local = (struct local_backend *)backend;
    if (ends_job)
        stop_spawning(local);
    reaper_signal(&local->reaper, signal);
}

static struct attendance attendance(const struct backend *backend, int rank)
{
    const struct server *server = ((const struct local_backend *)backend)->server;
    return server ? (struct attendance){server_client_state(server, rank),
                                        server_client_joins(server, rank)}
                  : (struct attendance){CLIENT_ABSENT, 0};
}

struct local_backend local_backend_create(void)
{
    return (struct local_backend){.backend = {.start = start,
                                              .signal = signal_ranks,
                                              .attendance = attendance,
                                              .has_leftovers = has_leftovers},
                                  .listener = -1};
}
