#include "pmix-server/server.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/timerfd.h>
#include <unistd.h>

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
    struct event *wakeup, *lookup_timer, *early_start;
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
    server->owner.notify(server->owner.context, NULL);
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
    server->upcalls = (struct upcalls){
        .names = names_create(timer), .wakeup_fd = wakeup, .lock = PTHREAD_MUTEX_INITIALIZER};
    server->library = library_create(job);
    server->wakeup =
        alloc_checked(event_new(owner->base, wakeup, EV_READ | EV_PERSIST, on_wakeup, server));
    server->lookup_timer = alloc_checked(event_new(owner->base, timer, EV_READ | EV_PERSIST,
                                                   on_lookup_timer, server->upcalls.names));
    server->early_start = alloc_checked(evtimer_new(owner->base, on_client_expected, server));
    if (wakeup >= 0 && timer >= 0 && event_add(server->wakeup, NULL) == 0 &&
        event_add(server->lookup_timer, NULL) == 0 &&
        (server->proxy = proxy_open(owner->base, on_client_expected, server)))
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
    for (struct nspace *nspace = server->upcalls.nspaces; nspace; nspace = nspace->next)
        pmi1_stop(nspace->pmi1);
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

struct nspace *server_add_nspace(struct server *server, const struct server_job *job,
                                 struct error *error)
{
    struct nspace *nspace = NEW(struct nspace, 1), *_Atomic *last = &server->upcalls.nspaces;
    nspace->job = job;
    nspace->clients = NEW(struct client, plan_size(job->plan));
    nspace->wakeup_fd = server->upcalls.wakeup_fd;
    while (*last)
        last = &(*last)->next;
    *last = nspace;
    if (!(nspace->pmi1 = pmi1_start(server->owner.base, nspace, error)))
        return NULL;
    if (library_address(server->library))
        return library_register(server->library, job, error) < 0 ? NULL : nspace;
    return library_can_wait(server->library) || start_library(server, error) == 0 ? nspace : NULL;
}

void server_rank_variables(struct server *server, const struct nspace *nspace, int rank,
                           struct words *variables)
{
    const struct server_job *job = nspace->job;
    pmi1_rank_variables(nspace->pmi1, rank, variables);
    if (!server->failed)
        library_rank_variables(server->library, job, rank, proxy_port(server->proxy), variables);
    /* libpmix can then start while the ranks are loading. */
    if (job->uses_pmix && rank == plan_size(job->plan) - 1)
        event_active(server->early_start, EV_TIMEOUT, 1);
}

void server_drain(const struct nspace *nspace)
{
    pmi1_drain(nspace->pmi1);
}
