#include "pmix-server/server.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "base/process.h"
#include "pmix-server/node/loopback.h"
#include "pmix-server/pmi1/pmi1.h"
#include "pmix-server/pmix/compat/proxy.h"
#include "pmix-server/pmix/library.h"
#include "pmix-server/pmix/upcalls.h"

struct server {
    struct server_owner owner;
    struct upcalls upcalls;
    struct library *library;
    struct proxy *proxy;
    bool failed;
    struct event *wakeup, *lookup_timer, *early_start, *hang_up_check;
};

static void fail(struct server *server, const struct error *error)
{
    proxy_refuse(server->proxy);
    server->failed = true;
    server->owner.notify(server->owner.context, error);
}

/* Starting libpmix takes as long as all the rest of a launch, so it waits until a rank connects or
 * is sure to. */
static int start_library(struct server *server, struct error *error)
{
    if (library_address(server->library))
        return 0;
    return library_start(server->library, upcalls_begin(&server->upcalls), server->upcalls.nspaces,
                         error);
}

static void on_client_expected(int fd, short what, void *argument)
{
    (void)fd;
    struct server *server = argument;
    struct error error;
    if (server->failed)
        return;
    if (start_library(server, &error) < 0) {
        fail(server, &error);
    } else if (what & EV_READ &&
               proxy_accept(server->proxy, library_address(server->library)) < 0) {
        error_set(&error, "the PMIx server cannot take another rank: %s", strerror(errno));
        fail(server, &error);
    }
}

static void on_wakeup(int fd, short what, void *argument)
{
    (void)what;
    struct server *server = argument;
    eventfd_read(fd, &(eventfd_t){0});
    upcalls_print_messages(&server->upcalls, server->owner.messages);
    for (struct nspace *nspace = server->upcalls.nspaces; nspace; nspace = nspace->next) {
        struct error error;
        if (!nspace->registration || !registration_is_done(nspace->registration))
            continue;
        if (registration_end(nspace->registration, &error) < 0)
            fail(server, &error);
        nspace->registration = NULL;
        nspace->ready = true;
    }
    server->owner.notify(server->owner.context, NULL);
}

static bool count_connection(void *argument, const pmix_proc_t *process, int change)
{
    struct server *server = argument;
    struct nspace *nspace = nspace_find(server->upcalls.nspaces, process->nspace);
    if (!nspace || process->rank >= (unsigned)plan_size(nspace->job->plan))
        return false;
    struct client *client = &nspace->clients[process->rank];
    client->connections += change;
    client->hung_up = client->connections == 0 && client->state == CLIENT_JOINED;
    /* A process that dies closes its connection a moment before it is gone. */
    if (client->hung_up)
        evtimer_add(server->hang_up_check, &(struct timeval){.tv_sec = 1});
    return client->state == CLIENT_FINALIZED;
}

static void on_hang_up_check(int fd, short what, void *argument)
{
    (void)fd, (void)what;
    struct server *server = argument;
    for (struct nspace *nspace = server->upcalls.nspaces; nspace; nspace = nspace->next) {
        for (int rank = 0; rank < plan_size(nspace->job->plan); rank++) {
            struct client *client = &nspace->clients[rank];
            if (!client->hung_up || client->state != CLIENT_JOINED || !client->mpi_pid)
                continue;
            struct process process = process_read(client->mpi_pid);
            if (process.pid && !process.dead)
                nspace_abort(nspace, rank, ABORT_HUNG_UP);
        }
    }
}

static void on_lookup_timer(int fd, short what, void *names)
{
    (void)fd, (void)what;
    names_expire(names);
}

/* Once a process has threads, each doubling of its descriptor table waits for an RCU grace period,
 * which takes milliseconds. */
static void widen_descriptor_table(int fd, int size)
{
    enum { OWN = 96, STREAMS = 2 };
    int high = fcntl(fd, F_DUPFD_CLOEXEC, OWN + size * (SERVER_FDS_PER_RANK + STREAMS));
    if (high >= 0)
        close(high);
}

struct server *server_start(const struct server_owner *owner, const struct server_job *job,
                            struct error *error)
{
    if (!loopback_is_up()) {
        error_set(error, "the ranks cannot reach the launcher: the loopback interface is down");
        return NULL;
    }
    struct server *server = NEW(struct server, 1);
    int wakeup = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
        timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
    widen_descriptor_table(wakeup, plan_size(job->plan));
    server->owner = *owner;
    server->upcalls = (struct upcalls){.names = names_create(timer),
                                       .wakeup_fd = wakeup,
                                       .lock = PTHREAD_MUTEX_INITIALIZER,
                                       .nspaces_lock = PTHREAD_MUTEX_INITIALIZER};
    spawn_queue_init(&server->upcalls.spawns, wakeup);
    server->library = library_create(job);
    server->wakeup =
        alloc_checked(event_new(owner->base, wakeup, EV_READ | EV_PERSIST, on_wakeup, server));
    server->lookup_timer = alloc_checked(event_new(owner->base, timer, EV_READ | EV_PERSIST,
                                                   on_lookup_timer, server->upcalls.names));
    server->early_start = alloc_checked(evtimer_new(owner->base, on_client_expected, server));
    server->hang_up_check = alloc_checked(evtimer_new(owner->base, on_hang_up_check, server));
    if (wakeup >= 0 && timer >= 0 && event_add(server->wakeup, NULL) == 0 &&
        event_add(server->lookup_timer, NULL) == 0 &&
        (server->proxy = proxy_open(owner->base, on_client_expected, count_connection, server)))
        return server;
    error_set(error, "the PMIx server cannot listen: %s", strerror(errno));
    server_stop(server);
    return NULL;
}

void server_stop(struct server *server)
{
    if (!server)
        return;
    int timer = event_get_fd(server->lookup_timer);
    upcalls_print_messages(&server->upcalls, server->owner.messages);
    event_free(server->wakeup);
    event_free(server->lookup_timer);
    event_free(server->early_start);
    event_free(server->hang_up_check);
    for (struct nspace *nspace = server->upcalls.nspaces; nspace; nspace = nspace->next) {
        pmi1_stop(nspace->pmi1);
        if (nspace->registration)
            registration_end(nspace->registration, &(struct error){0});
    }
    for (struct spawn_request *request; (request = server_take_spawn(server));)
        spawn_request_finish(request, NULL);
    bool stopped = library_destroy(server->library);
    proxy_close(server->proxy);
    /* A libpmix that will not stop may still use the rest. */
    if (!stopped)
        return;

    for (struct nspace *nspace = server->upcalls.nspaces, *next; nspace; nspace = next) {
        next = nspace->next;
        free(nspace->clients);
        free(nspace);
    }
    names_destroy(server->upcalls.names);
    free(server->upcalls.last_printed);
    close(server->upcalls.wakeup_fd);
    close(timer);
    free(server);
}

/* Puts `with` where the list points to `nspace`. */
static void relink(struct upcalls *upcalls, const struct nspace *nspace, struct nspace *with)
{
    struct nspace **link = &upcalls->nspaces;
    while (*link != nspace)
        link = &(*link)->next;
    pthread_mutex_lock(&upcalls->nspaces_lock);
    *link = with;
    pthread_mutex_unlock(&upcalls->nspaces_lock);
}

struct nspace *server_add_nspace(struct server *server, const struct server_job *job,
                                 struct error *error)
{
    struct nspace *nspace = NEW(struct nspace, 1), *first = server->upcalls.nspaces;
    nspace->job = job;
    nspace->spawns = &server->upcalls.spawns;
    nspace->wakeup_fd = server->upcalls.wakeup_fd;
    if (!(nspace->pmi1 =
              pmi1_start(server->owner.base, nspace, first ? first->pmi1 : NULL, error))) {
        free(nspace);
        return NULL;
    }
    nspace->clients = NEW(struct client, plan_size(job->plan));
    relink(&server->upcalls, NULL, nspace);
    if (library_address(server->library))
        nspace->registration = library_begin_registration(server->library, job, nspace->wakeup_fd);
    nspace->ready = !nspace->registration;
    return library_can_wait(server->library) || start_library(server, error) == 0 ? nspace : NULL;
}

void server_remove_nspace(struct server *server, struct nspace *nspace)
{
    relink(&server->upcalls, nspace, nspace->next);
    library_deregister(server->library, nspace->job);
    pmi1_stop(nspace->pmi1);
    free(nspace->clients);
    free(nspace);
}

int server_adopt_singleton(struct nspace *nspace, int port, struct error *error)
{
    return pmi1_adopt(nspace->pmi1, port, error);
}

struct spawn_request *server_take_spawn(struct server *server)
{
    return spawn_queue_take(&server->upcalls.spawns);
}

void server_rank_variables(struct server *server, const struct nspace *nspace, int rank,
                           struct words *variables)
{
    const struct server_job *job = nspace->job;
    pmi1_rank_variables(nspace->pmi1, rank, variables);
    if (!server->failed)
        library_rank_variables(server->library, job, rank, proxy_port(server->proxy), variables);
    /* Open MPI 4 has no key for this, and the launch's environment was settled long ago. */
    if (job->parent && job->crowded && job->tune &&
        !environment_get(job->environment, "OMPI_MCA_mpi_oversubscribe"))
        words_add(variables, alloc_string("OMPI_MCA_mpi_oversubscribe=1"));
    /* libpmix can then start while the ranks are loading. */
    if (job->uses_pmix && rank == plan_size(job->plan) - 1)
        event_active(server->early_start, EV_TIMEOUT, 1);
}

void server_drain(const struct nspace *nspace)
{
    pmi1_drain(nspace->pmi1);
}
