#include "pmix-server/pmix/library.h"

#include <arpa/inet.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "pmix-server/node/devices.h"
#include "pmix-server/pmix/compat/restart.h"
#include "pmix-server/pmix/compat/version.h"
#include "pmix-server/pmix/info_list.h"
#include "pmix-server/pmix/job_data.h"

#define URI_PREFIX "PMIX_SERVER_URI"
/* The one data store that clients of every PMIx version share, and that needs no files. */
#define DATA_STORE "hash"

struct library {
    const struct server_job *job;
    char *own_name;
    /* libpmix 4 watches its port with select(), so low descriptors are kept for it. */
    int placeholders[24];

    bool running;
    struct sockaddr_in address;
    pmix_data_array_t options; /* libpmix keeps using the topology in them */
    hwloc_topology_t topology;
    struct environment environment; /* in environ from the start of libpmix */
    char **launchers_variables;     /* environ's strings before that */
};

/* libpmix's thread would not stop, so this process cannot start it again. */
static bool stuck;

struct library *library_create(const struct server_job *job)
{
    struct library *library = NEW(struct library, 1);
    *library = (struct library){
        .job = job, .topology = job->topology, .own_name = alloc_printf("%s.server", job->name)};
    for (int i = 0; i < LENGTH(library->placeholders); i++)
        library->placeholders[i] = eventfd(0, EFD_CLOEXEC);
    return library;
}

static bool succeeded(pmix_status_t status)
{
    return status == PMIX_SUCCESS || status == PMIX_OPERATION_SUCCEEDED;
}

static bool join_in_time(pthread_t thread)
{
    enum { PATIENCE_S = 3 };
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += PATIENCE_S;
    return pthread_timedjoin_np(thread, NULL, &deadline) == 0;
}

static void release_placeholders(struct library *library)
{
    for (int i = 0; i < LENGTH(library->placeholders); i++) {
        if (library->placeholders[i] >= 0)
            close(library->placeholders[i]);
        library->placeholders[i] = -1;
    }
}

static pmix_status_t initialize(struct library *library, pmix_server_module_t *upcalls)
{
    const struct server_job *job = library->job;
    struct info_list options = info_list_start();
    info_add_string(&options, PMIX_SERVER_NSPACE, library->own_name);
    info_add_rank(&options, PMIX_SERVER_RANK, 0);
    info_add_string(&options, PMIX_HOSTNAME, plan_host_name(job->plan, 0));
    info_add_string(&options, PMIX_SERVER_TMPDIR, job->folder);
    info_add_string(&options, PMIX_SYSTEM_TMPDIR, job->folder);
    info_add_bundled_prefix(&options);
    info_add_flag(&options, PMIX_SERVER_TOOL_SUPPORT, false);
    info_add_flag(&options, PMIX_SERVER_REMOTE_CONNECTIONS, false);
    info_add_string(&options, PMIX_TCP_IF_INCLUDE, "lo");
    info_add_flag(&options, PMIX_TCP_DISABLE_IPV6, true);
    info_add(&options, PMIX_TOPOLOGY2, &(pmix_topology_t){"hwloc", library->topology}, PMIX_TOPO);
    info_add_flag(&options, PMIX_SERVER_SHARE_TOPOLOGY, true);
    pmix_status_t status = info_list_finish(&options, &library->options);
    if (status != PMIX_SUCCESS)
        return status;
    return PMIx_server_init(upcalls, library->options.array, library->options.size);
}

static int register_job(const struct library *library, const struct server_job *job,
                        struct error *error)
{
    pmix_data_array_t array;
    pmix_status_t status = job_data_describe(job, library->topology, &array);
    pmix_proc_t process = process_name(job->name, 0);
    if (status == PMIX_SUCCESS)
        status = PMIx_server_register_nspace(process.nspace, plan_size(job->plan), array.array,
                                             array.size, NULL, NULL);
    PMIx_Data_array_destruct(&array);
    for (; succeeded(status) && (int)process.rank < plan_size(job->plan); process.rank++)
        status = PMIx_server_register_client(&process, geteuid(), getegid(), NULL, NULL, NULL);
    return succeeded(status)
               ? 0
               : error_set(error, "the PMIx server refuses the job: %s", PMIx_Error_string(status));
}

struct registration {
    const struct library *library;
    const struct server_job *job;
    int wakeup_fd;
    pthread_t thread;
    atomic_bool done;
    int status;
    struct error error;
};

static void *run_registration(void *argument)
{
    struct registration *registration = argument;
    registration->status =
        register_job(registration->library, registration->job, &registration->error);
    registration->done = true;
    eventfd_write(registration->wakeup_fd, 1);
    return NULL;
}

struct registration *library_begin_registration(const struct library *library,
                                                const struct server_job *job, int wakeup_fd)
{
    struct registration *registration = NEW(struct registration, 1);
    *registration = (struct registration){library, job, wakeup_fd};
    if (pthread_create(&registration->thread, NULL, run_registration, registration) != 0)
        alloc_checked(NULL);
    return registration;
}

bool registration_is_done(const struct registration *registration)
{
    return registration->done;
}

int registration_end(struct registration *registration, struct error *error)
{
    if (!join_in_time(registration->thread)) {
        stuck = true;
        return error_set(error, "the PMIx server does not answer");
    }
    int status = registration->status;
    *error = registration->error;
    free(registration);
    return status;
}

static void ignore_result(pmix_status_t status, void *unused)
{
    (void)status, (void)unused;
}

void library_deregister(const struct library *library, const struct server_job *job)
{
    pmix_proc_t process = process_name(job->name, 0);
    if (library->running)
        PMIx_server_deregister_nspace(process.nspace, ignore_result, NULL);
}

/* The variables with which libpmix itself would start a rank. */
static struct words own_variables(const struct server_job *job, int rank)
{
    pmix_proc_t process = process_name(job->name, rank);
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

static int find_address(struct library *library, struct error *error)
{
    struct words variables = own_variables(library->job, 0);
    for (int i = 0; i < variables.count; i++) {
        char *host = is_uri(variables.list[i]) ? strstr(variables.list[i], "tcp4://") : NULL;
        char *port = host ? strrchr(host, ':') : NULL;
        if (!port)
            continue;
        *port++ = '\0';
        library->address = (struct sockaddr_in){
            AF_INET, htons(strtol(port, NULL, 10)), {inet_addr(host + strlen("tcp4://"))}};
    }
    words_clear(&variables);
    return library->address.sin_port
               ? 0
               : error_set(error, "the PMIx server does not listen on the loopback interface");
}

static bool uses_shared_store(const struct library *library)
{
    return library->job->shared_store && version_of_libpmix() >> 16 == 4;
}

/* The user's settings may be wrong, or change what ranks must be told, so they are tried first. */
bool library_can_wait(const struct library *library)
{
    const struct words *variables = &library->job->environment->variables;
    for (int i = 0; i < variables->count; i++)
        if (strncmp(variables->list[i], "PMIX_MCA_", strlen("PMIX_MCA_")) == 0)
            return false;
    return !uses_shared_store(library);
}

/* Returns the strings that environ had, as a list for the caller to free. */
static char **replace_environ(char **variables)
{
    char **before = NULL;
    int count = 0;
    for (char **variable = environ; variable && *variable; variable++)
        APPEND(before, count, *variable);
    APPEND(before, count, NULL);
    clearenv();
    for (; *variables; variables++)
        putenv(*variables);
    return before;
}

/* libpmix has no other way to take its settings, and leaves variables of its own behind. */
static void lend_environ(struct library *library)
{
    struct environment *environment = &library->environment;
    *environment = environment_copy(library->job->environment->variables.list);
    if (!environment_get(environment, "PMIX_MCA_gds"))
        environment_set(environment, "PMIX_MCA_gds",
                        uses_shared_store(library) ? "ds21," DATA_STORE : DATA_STORE);
    environment_set(environment, "PMIX_MCA_ptl_base_if_exclude", NULL);
    library->launchers_variables = replace_environ(environment->variables.list);
}

int library_start(struct library *library, pmix_server_module_t *upcalls,
                  const struct nspace *nspaces, struct error *error)
{
    if (stuck)
        return error_set(error, "the PMIx server of an earlier job has not stopped");
    restart_reset_libpmix();
    lend_environ(library);
    if (!library->job->no_devices && !hwloc_get_next_pcidev(library->topology, NULL)) {
        hwloc_topology_t with_devices = devices_discover(HWLOC_TYPE_FILTER_KEEP_IMPORTANT);
        library->topology = with_devices ? with_devices : library->topology;
    }
    release_placeholders(library);
    pmix_status_t status = initialize(library, upcalls);
    if (status != PMIX_SUCCESS) {
        error_set(error, "the PMIx server cannot start: %s", PMIx_Error_string(status));
        return error_add(error, "check the PMIX_MCA_ variables, and PMIx's parameter files");
    }
    library->running = true;
    for (; nspaces; nspaces = nspaces->next)
        if (register_job(library, nspaces->job, error) < 0)
            return -1;
    return find_address(library, error);
}

const struct sockaddr_in *library_address(const struct library *library)
{
    return library->running ? &library->address : NULL;
}

static void *finalize(void *unused)
{
    PMIx_server_finalize();
    return unused;
}

static bool finalize_in_time(void)
{
    pthread_t thread;
    return pthread_create(&thread, NULL, finalize, NULL) == 0 && join_in_time(thread);
}

bool library_destroy(struct library *library)
{
    stuck = stuck || (library->running && !finalize_in_time());
    if (library->launchers_variables)
        free(replace_environ(library->launchers_variables));
    if (library->running && stuck)
        return false;
    free(library->launchers_variables);
    environment_clear(&library->environment);
    PMIx_Data_array_destruct(&library->options);
    if (library->topology != library->job->topology)
        hwloc_topology_destroy(library->topology);
    release_placeholders(library);
    free(library->own_name);
    free(library);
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
    long version = version_of_libpmix();
    words_add(variables, alloc_printf("PMIX_VERSION=%ld.%ld.%ld", version >> 16,
                                      version >> 8 & 0xff, version & 0xff));
}

void library_rank_variables(const struct library *library, const struct server_job *job, int rank,
                            int port, struct words *variables)
{
    /* Asking libpmix would race with its thread, which may be removing a spawned job. */
    if (library->running && !library_can_wait(library)) {
        struct words own = own_variables(job, rank);
        for (int i = 0; i < own.count; i++)
            if (!is_uri(own.list[i]))
                words_add(variables, alloc_string(own.list[i]));
        words_clear(&own);
    } else {
        predict_variables(job, rank, variables);
    }

    /* A client learns the server's protocol from the newest of these names that it knows. */
    static const char *const protocols[] = {"41", "4", "3", "21", "2"};
    for (int i = 0; i < LENGTH(protocols); i++)
        words_add(variables, alloc_printf(URI_PREFIX "%s=%s.0;tcp4://127.0.0.1:%d", protocols[i],
                                          library->own_name, port));
}
