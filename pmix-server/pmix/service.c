#include "pmix-server/pmix/service.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "pmix-server/export.h"
#include "pmix-server/pmix/doorway.h"
#include "pmix-server/pmix/library.h"
#include "pmix-server/pmix/upcalls.h"

enum origin { FROM_DOORWAY, FROM_BELL, FROM_TIMER, FROM_COUNT };

struct service {
    const struct server_job *job;
    struct roll *roll;
    struct service_outlook outlook;
    struct library *library;
    struct doorway *doorway; /* NULL after a failure */
    struct names *names;
    int events, bell, timer;
};

static int start_library(struct service *service, struct error *error)
{
    return library_start(service->library,
                         upcalls_begin(service->job, service->roll, service->names, service->bell),
                         !service->outlook.no_devices, error);
}

static bool user_has_settings(void)
{
    for (char **variable = environ; variable && *variable; variable++)
        if (strncmp(*variable, "PMIX_MCA_", strlen("PMIX_MCA_")) == 0)
            return true;
    return false;
}

static int open_descriptors(struct service *service)
{
    service->events = epoll_create1(EPOLL_CLOEXEC);
    service->bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    service->timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
    if (!(service->doorway = doorway_open()))
        return -1;
    const int fds[] = {[FROM_DOORWAY] = doorway_fd(service->doorway),
                       [FROM_BELL] = service->bell,
                       [FROM_TIMER] = service->timer};
    for (enum origin origin = 0; origin < FROM_COUNT; origin++)
        if (epoll_ctl(service->events, EPOLL_CTL_ADD, fds[origin],
                      &(struct epoll_event){EPOLLIN, {.u32 = origin}}) < 0)
            return -1;
    return 0;
}

struct service *service_start(const struct server_job *job, struct roll *roll,
                              struct service_outlook outlook, struct error *error)
{
    struct service *service = NEW(struct service, 1);
    *service = (struct service){.job = job, .roll = roll, .outlook = outlook};
    int status = open_descriptors(service);
    if (status < 0)
        error_set(error, "the PMIx server cannot listen: %s", strerror(errno));
    service->names = names_create(service->timer);
    service->library = library_create(job);

    /* Settings may be wrong, or change what ranks must be told, so they are tried first. */
    bool shared = outlook.shared_store && PMIX_VERSION_MAJOR == 4;
    bool at_once = shared || user_has_settings();
    export_default("PMIX_MCA_gds", shared ? "ds21," DATA_STORE : DATA_STORE);
    export_text("PMIX_MCA_ptl_base_if_exclude", NULL);
    if (status < 0 || (at_once && start_library(service, error) < 0)) {
        service_stop(service);
        return NULL;
    }
    return service;
}

bool service_stop(struct service *service)
{
    if (!service)
        return true;
    doorway_close(service->doorway);
    if (!library_destroy(service->library))
        return false;
    upcalls_end();
    names_destroy(service->names);
    close(service->events);
    close(service->bell);
    close(service->timer);
    free(service);
    return true;
}

void service_invite(struct service *service, int rank, struct words *variables)
{
    if (service->doorway)
        library_add_variables(service->library, rank, doorway_port(service->doorway), variables);

    /* libpmix can then start while the ranks are loading. */
    if (service->outlook.called && rank == plan_size(service->job->plan) - 1)
        eventfd_write(service->bell, 1);
}

int service_fd(const struct service *service)
{
    return service->events;
}

static int attend(struct service *service, enum origin origin, FILE *messages, struct error *error)
{
    eventfd_t rings;
    if (origin == FROM_BELL)
        eventfd_read(service->bell, &rings);
    if (origin == FROM_TIMER)
        names_expire(service->names);
    if (!service->doorway)
        return 0;
    if (!library_address(service->library) && start_library(service, error) < 0)
        return -1;
    if (origin == FROM_BELL)
        upcalls_print_messages(messages);
    if (origin == FROM_DOORWAY &&
        doorway_serve(service->doorway, library_address(service->library)) < 0)
        return error_set(error, "the PMIx server cannot take another rank: %s", strerror(errno));
    return 0;
}

int service_serve(struct service *service, FILE *messages, struct error *error)
{
    struct epoll_event ready[FROM_COUNT];
    int count = epoll_wait(service->events, ready, LENGTH(ready), 0);
    for (int i = 0; i < count; i++) {
        if (attend(service, ready[i].data.u32, messages, error) < 0) {
            doorway_close(service->doorway);
            service->doorway = NULL;
            return -1;
        }
    }
    return 0;
}
