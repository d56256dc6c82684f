#include "pmix-server/pmix/service.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "pmix-server/devices.h"
#include "pmix-server/export.h"
#include "pmix-server/pmix/doorway.h"
#include "pmix-server/pmix/info_list.h"
#include "pmix-server/pmix/job_data.h"
#include "pmix-server/pmix/upcalls.h"

/* The one data store that clients of every PMIx version share, and that needs no files. */
#define DATA_STORE "hash"
#define URI_PREFIX "PMIX_SERVER_URI"

enum origin { FROM_DOORWAY, FROM_BELL, FROM_TIMER, FROM_COUNT };

struct service {
    const struct server_job *job;
    struct roll *roll;
    struct service_outlook outlook;
    char *own_name;
    struct doorway *doorway;
    struct names *names;
    int events, bell, timer;
    /* libpmix 4 watches its port with select(), so low descriptors are kept for it. */
    int placeholders[24];

    bool running;
    struct sockaddr_in address; /* libpmix's own */
    pmix_data_array_t options;  /* libpmix keeps using the topology in them */
    hwloc_topology_t discovered;
};

static bool succeeded(pmix_status_t status)
{
    return status == PMIX_SUCCESS || status == PMIX_OPERATION_SUCCEEDED;
}

static void release_placeholders(struct service *service)
{
    for (int i = 0; i < LENGTH(service->placeholders); i++) {
        if (service->placeholders[i] > 0)
            close(service->placeholders[i]);
        service->placeholders[i] = 0;
    }
}

static pmix_status_t initialize(struct service *service, hwloc_topology_t topology)
{
    const struct server_job *job = service->job;
    struct info_list options = info_list_start();
    info_add_string(&options, PMIX_SERVER_NSPACE, service->own_name);
    info_add_rank(&options, PMIX_SERVER_RANK, 0);
    info_add_string(&options, PMIX_HOSTNAME, plan_host_name(job->plan, 0));
    info_add_string(&options, PMIX_SERVER_TMPDIR, job->folder);
    info_add_string(&options, PMIX_SYSTEM_TMPDIR, job->folder);
    info_add_flag(&options, PMIX_SERVER_TOOL_SUPPORT, false);
    info_add_flag(&options, PMIX_SERVER_REMOTE_CONNECTIONS, false);
    info_add_string(&options, PMIX_TCP_IF_INCLUDE, "lo");
    info_add_flag(&options, PMIX_TCP_DISABLE_IPV6, true);
    info_add(&options, PMIX_TOPOLOGY2, &(pmix_topology_t){"hwloc", topology}, PMIX_TOPO);
    info_add_flag(&options, PMIX_SERVER_SHARE_TOPOLOGY, true);
    pmix_status_t status = info_list_finish(&options, &service->options);
    if (status != PMIX_SUCCESS)
        return status;
    return PMIx_server_init(upcalls_begin(job, service->roll, service->names, service->bell),
                            service->options.array, service->options.size);
}

/* All ranks at once: later, libpmix's thread might be waiting for the doorway, and so for ours. */
static pmix_status_t register_job(const struct service *service, hwloc_topology_t topology)
{
    const struct server_job *job = service->job;
    pmix_data_array_t array;
    pmix_status_t status = job_data_describe(job, topology, &array);
    pmix_proc_t process = process_name(job->name, 0);
    if (status == PMIX_SUCCESS)
        status = PMIx_server_register_nspace(process.nspace, plan_size(job->plan), array.array,
                                             array.size, NULL, NULL);
    PMIx_Data_array_destruct(&array);
    for (; succeeded(status) && (int)process.rank < plan_size(job->plan); process.rank++)
        status = PMIx_server_register_client(&process, geteuid(), getegid(), NULL, NULL, NULL);
    return status;
}

/* The variables with which libpmix itself would start a rank. */
static struct words own_variables(const struct service *service, int rank)
{
    pmix_proc_t process = process_name(service->job->name, rank);
    struct words variables = {0};
    char **list = NULL;
    PMIx_server_setup_fork(&process, &list);
    for (int i = 0; list && list[i]; i++)
        words_add(&variables, list[i]);
    free(list);
    return variables;
}

static bool is_uri(const char *variable)
{
    return strncmp(variable, URI_PREFIX, strlen(URI_PREFIX)) == 0;
}

static pmix_status_t find_address(struct service *service)
{
    struct words variables = own_variables(service, 0);
    for (int i = 0; i < variables.count; i++) {
        char *host = is_uri(variables.list[i]) ? strstr(variables.list[i], "tcp4://") : NULL;
        char *port = host ? strrchr(host, ':') : NULL;
        if (!port)
            continue;
        *port++ = '\0';
        service->address = (struct sockaddr_in){
            AF_INET, htons(strtol(port, NULL, 10)), {inet_addr(host + strlen("tcp4://"))}};
    }
    words_clear(&variables);
    return service->address.sin_port ? PMIX_SUCCESS : PMIX_ERR_UNREACH;
}

static int start_library(struct service *service, struct error *error)
{
    hwloc_topology_t topology = service->job->topology;
    if (!service->outlook.no_devices && !hwloc_get_next_pcidev(topology, NULL))
        service->discovered = devices_discover(HWLOC_TYPE_FILTER_KEEP_IMPORTANT);
    topology = service->discovered ? service->discovered : topology;

    release_placeholders(service);
    pmix_status_t status = initialize(service, topology);
    if (status != PMIX_SUCCESS) {
        error_set(error, "the PMIx server cannot start: %s", PMIx_Error_string(status));
        return error_add(error, "check the PMIX_MCA_ variables, and PMIx's parameter files");
    }
    service->running = true;
    status = register_job(service, topology);
    if (succeeded(status))
        status = find_address(service);
    if (!succeeded(status))
        return error_set(error, "the PMIx server refuses the job: %s", PMIx_Error_string(status));
    return 0;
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
    for (int i = 0; i < LENGTH(service->placeholders); i++)
        service->placeholders[i] = fcntl(service->bell, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    return 0;
}

struct service *service_start(const struct server_job *job, struct roll *roll,
                              struct service_outlook outlook, struct error *error)
{
    struct service *service = NEW(struct service, 1);
    *service = (struct service){.job = job,
                                .roll = roll,
                                .outlook = outlook,
                                .own_name = alloc_printf("%s.server", job->name)};
    int status = open_descriptors(service);
    if (status < 0)
        error_set(error, "the PMIx server cannot listen: %s", strerror(errno));
    service->names = names_create(service->timer);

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

static void *finalize(void *unused)
{
    PMIx_server_finalize();
    return unused;
}

/* False when libpmix's thread is stuck, which must not keep the launcher from ending. */
static bool stop_library(void)
{
    enum { PATIENCE_S = 3 };
    struct timespec deadline;
    clock_gettime(CLOCK_MONOTONIC, &deadline);
    deadline.tv_sec += PATIENCE_S;
    pthread_t thread;
    return pthread_create(&thread, NULL, finalize, NULL) == 0 &&
           pthread_clockjoin_np(thread, NULL, CLOCK_MONOTONIC, &deadline) == 0;
}

bool service_stop(struct service *service)
{
    if (!service)
        return true;
    doorway_close(service->doorway);
    if (service->running && !stop_library())
        return false;
    upcalls_end();
    PMIx_Data_array_destruct(&service->options);
    if (service->discovered)
        hwloc_topology_destroy(service->discovered);
    names_destroy(service->names);
    release_placeholders(service);
    close(service->events);
    close(service->bell);
    close(service->timer);
    free(service->own_name);
    free(service);
    return true;
}

/* What PMIx_server_setup_fork would say under the default settings. */
static void predict_variables(const struct server_job *job, int rank, struct words *variables)
{
    words_add(variables, alloc_printf("PMIX_NAMESPACE=%s", job->name));
    words_add(variables, alloc_printf("PMIX_RANK=%d", rank));
    words_add(variables, alloc_string("PMIX_SECURITY_MODE=native"));
    words_add(variables, alloc_string("PMIX_BFROP_BUFFER_TYPE=PMIX_BFROP_BUFFER_NON_DESC"));
    words_add(variables, alloc_string("PMIX_GDS_MODULE=" DATA_STORE));
    words_add(variables, alloc_printf("PMIX_SERVER_TMPDIR=%s", job->folder));
    words_add(variables, alloc_printf("PMIX_SYSTEM_TMPDIR=%s", job->folder));
    words_add(variables, alloc_printf("PMIX_HOSTNAME=%s", plan_host_name(job->plan, rank)));
    words_add(variables, alloc_printf("PMIX_VERSION=%ld.%ld.%ld", PMIX_VERSION_MAJOR,
                                      PMIX_VERSION_MINOR, PMIX_VERSION_RELEASE));
}

void service_invite(struct service *service, int rank, struct words *variables)
{
    if (service->running) {
        struct words own = own_variables(service, rank);
        for (int i = 0; i < own.count; i++)
            if (!is_uri(own.list[i]))
                words_add(variables, alloc_string(own.list[i]));
        words_clear(&own);
    } else {
        predict_variables(service->job, rank, variables);
    }

    /* A client learns the server's protocol from the newest of these names that it knows. */
    static const char *const protocols[] = {"41", "4", "3", "21", "2"};
    for (int i = 0; service->doorway && i < LENGTH(protocols); i++)
        words_add(variables, alloc_printf(URI_PREFIX "%s=%s.0;tcp4://127.0.0.1:%d", protocols[i],
                                          service->own_name, doorway_port(service->doorway)));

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
    if (!service->running && start_library(service, error) < 0)
        return -1;
    if (origin == FROM_BELL)
        upcalls_print_messages(messages);
    if (origin == FROM_DOORWAY && doorway_serve(service->doorway, &service->address) < 0)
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
