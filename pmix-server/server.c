#include "pmix-server/server.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "pmix-server/loopback.h"
#include "pmix-server/mpich.h"
#include "pmix-server/open_mpi.h"
#include "pmix-server/pids.h"
#include "pmix-server/pmi1/pmi1.h"
#include "pmix-server/pmix/service.h"
#include "pmix-server/tuning/cards.h"
#include "pmix-server/tuning/tuning.h"

enum origin { FROM_PMIX, FROM_PMI1, FROM_ROLL, FROM_COUNT };

/* It spares each rank a copy of all ranks' keys, but libpmix must then start before the ranks. */
enum { LEAST_RANKS_FOR_SHARED_STORE = 16 };

struct server {
    struct roll *roll;
    struct service *pmix;
    struct pmi1 *pmi1;
    int bell, news_fd;
};

/* From server_export_job to server_start. */
static struct service_outlook outlook;

/* Its own folder or variables may give an app other libraries or settings than the job's. */
static bool app_stands_apart(const struct server_job *job, int app)
{
    static const char *const telling[] = {"LD_", "OMPI_", "OPAL_", "UCX_", "HOME"};
    const struct app_setting *own = plan_app_setting(job->plan, app);
    for (int i = 0; i < own->variables.count; i++)
        for (int j = 0; j < LENGTH(telling); j++)
            if (strncmp(own->variables.list[i], telling[j], strlen(telling[j])) == 0)
                return true;
    return own->folder && *job->programs->list[app] != '/';
}

static struct linked find_libraries(const struct server_job *job)
{
    for (int app = 0; app < plan_app_count(job->plan); app++)
        if (app_stands_apart(job, app))
            return (struct linked){0};
    return linked_find(job->programs);
}

void server_export_job(const struct server_job *job)
{
    pids_share(plan_size(job->plan));
    struct linked linked = find_libraries(job);
    struct parameters parameters = parameters_read(&linked);
    open_mpi_export_job(job->plan, job->folder, &parameters);
    mpich_export_job(job->plan);

    outlook.called = linked.open_mpi;
    if (job->tune) {
        struct facts facts = {.cards = linked.open_mpi || linked.ucx ? cards_find("") : CARDS_ANY,
                              .roomy = open_mpi_has_room(job->plan, job->folder),
                              .crowded = open_mpi_should_yield(job->plan)};
        tuning_export(&linked, &parameters, facts, job->settings_log);
        outlook.no_devices = linked.open_mpi && !facts.cards;
        outlook.shared_store =
            linked.before_5 && facts.roomy && plan_size(job->plan) >= LEAST_RANKS_FOR_SHARED_STORE;
    }
    parameters_clear(&parameters);
    linked_clear(&linked);
}

void server_export_rank(const struct server_job *job, int rank)
{
    pids_note_own(rank);
    int size = plan_size(job->plan), local_rank = plan_seat(job->plan, rank)->local_rank;
    open_mpi_export_place(rank, size, local_rank, size);
    mpich_export_place(rank, local_rank, size);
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

static int start_parts(struct server *server, const struct server_job *job, struct error *error)
{
    if (!loopback_is_up())
        return error_set(error,
                         "the ranks cannot reach the launcher: the loopback interface is down");
    widen_descriptor_table(server->bell, plan_size(job->plan));
    if (!(server->pmi1 = pmi1_start(job, server->roll, error)) ||
        !(server->pmix = service_start(job, server->roll, outlook, error)))
        return -1;
    const int fds[] = {[FROM_PMIX] = service_fd(server->pmix),
                       [FROM_PMI1] = pmi1_fd(server->pmi1),
                       [FROM_ROLL] = server->bell};
    for (enum origin origin = 0; origin < FROM_COUNT; origin++)
        if (epoll_ctl(server->news_fd, EPOLL_CTL_ADD, fds[origin],
                      &(struct epoll_event){EPOLLIN, {.u32 = origin}}) < 0)
            return error_set(error, "the server cannot start: %s", strerror(errno));
    return 0;
}

struct server *server_start(const struct server_job *job, struct error *error)
{
    struct server *server = NEW(struct server, 1);
    server->bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    server->news_fd = epoll_create1(EPOLL_CLOEXEC);
    server->roll = roll_create(plan_size(job->plan), server->bell);
    if (start_parts(server, job, error) == 0)
        return server;
    server_stop(server);
    return NULL;
}

void server_stop(struct server *server)
{
    if (!server)
        return;
    pmi1_stop(server->pmi1);
    if (service_stop(server->pmix))
        roll_destroy(server->roll);
    close(server->news_fd);
    close(server->bell);
    free(server);
}

void server_invite(struct server *server, int rank, struct words *variables)
{
    pmi1_invite(server->pmi1, rank, variables);
    service_invite(server->pmix, rank, variables);
}

int server_news_fd(const struct server *server)
{
    return server->news_fd;
}

int server_acknowledge(struct server *server, FILE *messages)
{
    struct epoll_event ready[FROM_COUNT];
    int count = epoll_wait(server->news_fd, ready, LENGTH(ready), 0);
    for (int i = 0; i < count; i++) {
        struct error error;
        eventfd_t rings;
        if (ready[i].data.u32 == FROM_ROLL) {
            eventfd_read(server->bell, &rings);
        } else if (ready[i].data.u32 == FROM_PMI1) {
            pmi1_serve(server->pmi1);
        } else if (service_serve(server->pmix, messages, &error) < 0) {
            fprintf(messages, "rankseat: %s\n", error.text);
            fflush(messages);
            return -1;
        }
    }
    return 0;
}

int server_client_joins(const struct server *server, int rank)
{
    return roll_joins(server->roll, rank);
}

enum client_state server_client_state(const struct server *server, int rank)
{
    return roll_state(server->roll, rank);
}

bool server_abort_request(struct server *server, struct abort_request *request)
{
    /* MPICH 5 sends its request and exits, without waiting for it to be read. */
    pmi1_serve(server->pmi1);
    return roll_abort_request(server->roll, request);
}
