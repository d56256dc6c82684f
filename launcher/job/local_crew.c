#include "launcher/job/local_crew.h"

#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "launcher/report/listener.h"
#include "placement/base/bounds.h"

/* The relay takes no new streams once it runs, so it starts here. */
static void stop_spawning(struct local_crew *local)
{
    if (event_pending(local->spawning, EV_WRITE, NULL))
        keeper_finish(&local->keeper);
    event_del(local->spawning);
    relay_start(local->crew.supervisor->parts->relay);
}

static CALLBACK(on_keeper_ready)
{
    struct local_crew *local = argument;
    int rank = local->spawned, fds[3];
    struct words variables = {0};
    struct error error;
    if (local->server)
        server_invite(local->server, rank, &variables);
    bool sent = streams_open_rank(local->streams, rank, fds, &error) == 0 &&
                keeper_spawn(&local->keeper, rank, fds, &variables, &error) == 0;
    for (int i = 0; i < LENGTH(fds); i++)
        close(fds[i]);
    words_clear(&variables);

    if (!sent)
        supervisor_fail(local->crew.supervisor, &error);
    else if (++local->spawned == plan_size(local->crew.supervisor->plan))
        stop_spawning(local);
}

static CALLBACK(on_observation)
{
    struct local_crew *local = argument;
    struct supervisor *supervisor = local->crew.supervisor;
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

static void check_abort(struct local_crew *local)
{
    struct abort_request request;
    if (local->server && server_abort_request(local->server, &request))
        news_aborted(local->crew.supervisor, request.rank, request.code);
}

static CALLBACK(on_server_news)
{
    struct local_crew *local = argument;
    struct supervisor *supervisor = local->crew.supervisor;
    if (server_acknowledge(local->server, supervisor->messages) < 0) {
        supervisor_set_status(supervisor, EXIT_REFUSED);
        supervisor_end_job(supervisor, SIGTERM);
    }
    check_abort(local);
}

static void on_rank_ended(struct local_crew *local, const struct keeper_news *news)
{
    /* What the rank said before it ended comes first. */
    on_observation(0, 0, local);
    if (news->event == KEEPER_RANK_UNSTARTED) {
        struct error error;
        error_set(&error, "cannot start rank %d: %s", news->rank, strerror(news->status));
        supervisor_fail(local->crew.supervisor, &error);
        return;
    }
    if (!WIFSIGNALED(news->status))
        check_abort(local);
    news_ended(local->crew.supervisor, news->rank, news->status);
}

static CALLBACK(on_keeper_news)
{
    struct local_crew *local = argument;
    struct supervisor *supervisor = local->crew.supervisor;
    for (struct keeper_news news; keeper_read(&local->keeper, &news);) {
        if (news.event == KEEPER_RANK_ENDED || news.event == KEEPER_RANK_UNSTARTED) {
            on_rank_ended(local, &news);
            continue;
        }
        if (news.event == KEEPER_LOST) {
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

/* The keeper would have said that nothing is left. */
static bool has_leftovers(const struct crew *crew)
{
    (void)crew;
    return true;
}

static void start(struct crew *crew)
{
    struct local_crew *local = (struct local_crew *)crew;
    struct supervisor *supervisor = crew->supervisor;
    local->spawning = supervisor_watch(supervisor, local->keeper.orders, EV_WRITE | EV_PERSIST,
                                       on_keeper_ready, local);
    supervisor_watch(supervisor, local->keeper.news, EV_READ | EV_PERSIST, on_keeper_news, local);
    supervisor_watch(supervisor, local->listener, EV_READ | EV_PERSIST, on_observation, local);
    if (local->server)
        supervisor_watch(supervisor, server_news_fd(local->server), EV_READ | EV_PERSIST,
                         on_server_news, local);
}

static void signal_ranks(struct crew *crew, int signal, bool ends_job)
{
    struct local_crew *local = (struct local_crew *)crew;
    if (ends_job)
        stop_spawning(local);
    keeper_signal(&local->keeper, signal);
}

static struct attendance attendance(const struct crew *crew, int rank)
{
    const struct server *server = ((const struct local_crew *)crew)->server;
    return server ? (struct attendance){server_client_state(server, rank),
                                        server_client_joins(server, rank)}
                  : (struct attendance){CLIENT_ABSENT, 0};
}

struct local_crew local_crew_create(void)
{
    return (struct local_crew){.crew = {.start = start,
                                        .signal = signal_ranks,
                                        .attendance = attendance,
                                        .has_leftovers = has_leftovers},
                               .listener = -1};
}
