#include "pmix-server/server.h"

#include <pmix_server.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "placement/base/text.h"
#include "pmix-server/info_list.h"
#include "pmix-server/job_data.h"
#include "pmix-server/leftovers.h"
#include "pmix-server/mpich.h"
#include "pmix-server/open_mpi.h"
#include "pmix-server/pmi1/pmi1.h"

/* A client's message, and how to tell it that it was printed. */
struct log_entry {
    char *text;
    pmix_op_cbfunc_t done;
    void *data;
};

struct server {
    pmix_nspace_t name;
    pmix_data_array_t options; /* libpmix keeps using the topology in them */
    struct roll *roll;
    struct pmi1 *pmi1;
    int bell, news_fd;

    pthread_mutex_t log_lock;
    struct log_entry *log;
    int log_count;
    char *last_logged;
};

/* libpmix gives on_log no pointer of ours. */
static struct server *the_server;

/* libpmix fixes these signatures. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"

static pmix_status_t on_connect(const pmix_proc_t *process, void *object, pmix_info_t info[],
                                size_t info_count, pmix_op_cbfunc_t done, void *data)
{
    roll_join(object, (int)process->rank);
    return PMIX_OPERATION_SUCCEEDED;
}

static pmix_status_t on_finalize(const pmix_proc_t *process, void *object, pmix_op_cbfunc_t done,
                                 void *data)
{
    roll_finalize(object, (int)process->rank);
    return PMIX_OPERATION_SUCCEEDED;
}

static pmix_status_t on_abort(const pmix_proc_t *process, void *object, int code,
                              const char message[], pmix_proc_t targets[], size_t target_count,
                              pmix_op_cbfunc_t done, void *data)
{
    roll_abort(object, (int)process->rank, code);
    done(PMIX_SUCCESS, data);
    return PMIX_SUCCESS;
}

/* Every rank is local, so what libpmix has gathered is already the whole. */
static pmix_status_t on_fence(const pmix_proc_t processes[], size_t process_count,
                              const pmix_info_t info[], size_t info_count, char *gathered,
                              size_t size, pmix_modex_cbfunc_t done, void *data)
{
    done(PMIX_SUCCESS, gathered, size, data, free, gathered);
    return PMIX_SUCCESS;
}

/* Open MPI 5 sends its error messages this way. Answering here would deadlock libpmix. */
static void on_log(const pmix_proc_t *client, const pmix_info_t items[], size_t item_count,
                   const pmix_info_t directives[], size_t directive_count, pmix_op_cbfunc_t done,
                   void *data)
{
    struct text text;
    FILE *out = text_open(&text);
    for (const pmix_info_t *item = items; item != items + item_count; item++)
        if ((PMIX_CHECK_KEY(item, PMIX_LOG_STDERR) || PMIX_CHECK_KEY(item, PMIX_LOG_STDOUT)) &&
            item->value.type == PMIX_STRING && item->value.data.string)
            fputs(item->value.data.string, out);

    pthread_mutex_lock(&the_server->log_lock);
    APPEND(the_server->log, the_server->log_count,
           (struct log_entry){text_close(&text), done, data});
    pthread_mutex_unlock(&the_server->log_lock);
    eventfd_write(the_server->bell, 1);
}

#pragma GCC diagnostic pop

static pmix_status_t start_library(struct server *server, const struct server_job *job)
{
    /* No job_control: given one, libpmix removes the folder that Open MPI names to it as soon as
     * one rank has finished, from under the others. */
    static pmix_server_module_t module = {.client_connected2 = on_connect,
                                          .client_finalized = on_finalize,
                                          .abort = on_abort,
                                          .fence_nb = on_fence,
                                          .log = on_log};
    char *own_name = alloc_printf("%s.server", job->name);
    struct info_list options = info_list_start();
    info_add_string(&options, PMIX_SERVER_NSPACE, own_name);
    info_add_rank(&options, PMIX_SERVER_RANK, 0);
    info_add_string(&options, PMIX_HOSTNAME, plan_host_name(job->plan, 0));
    info_add_string(&options, PMIX_SERVER_TMPDIR, job->folder);
    info_add_string(&options, PMIX_SYSTEM_TMPDIR, job->folder);
    info_add_flag(&options, PMIX_SERVER_TOOL_SUPPORT, false);
    /* Spares libpmix a second discovery. */
    info_add(&options, PMIX_TOPOLOGY2, &(pmix_topology_t){"hwloc", job->topology}, PMIX_TOPO);
    free(own_name);

    /* The one data store that clients of every PMIx version share, and that needs no files. */
    setenv("PMIX_MCA_gds", "hash", 0);
    pmix_status_t status = info_list_finish(&options, &server->options);
    if (status == PMIX_SUCCESS)
        status = PMIx_server_init(&module, server->options.array, server->options.size);
    return status;
}

static bool succeeded(pmix_status_t status)
{
    return status == PMIX_SUCCESS || status == PMIX_OPERATION_SUCCEEDED;
}

static pmix_status_t register_job(struct server *server, const struct server_job *job)
{
    pmix_data_array_t array;
    pmix_status_t status = job_data_describe(job, &array);
    if (status == PMIX_SUCCESS)
        status = PMIx_server_register_nspace(server->name, plan_size(job->plan), array.array,
                                             array.size, NULL, NULL);
    PMIx_Data_array_destruct(&array);
    return status;
}

static void server_free(struct server *server)
{
    PMIx_Data_array_destruct(&server->options);
    close(server->news_fd);
    close(server->bell);
    pmi1_stop(server->pmi1);
    roll_destroy(server->roll);
    free(server->last_logged);
    free(server);
}

void server_export_job(const struct server_job *job)
{
    open_mpi_export_job(job->plan, job->folder);
    mpich_export_job(job->plan);
}

void server_export_rank(const struct server_job *job, int rank)
{
    open_mpi_export_rank(job->plan, rank);
    mpich_export_rank(job->plan, rank);
}

void server_remove_leftovers(const char *folder)
{
    leftovers_remove(folder);
}

struct server *server_start(const struct server_job *job, struct error *error)
{
    struct server *server = the_server = NEW(struct server, 1);
    pthread_mutex_init(&server->log_lock, NULL);
    snprintf(server->name, sizeof server->name, "%s", job->name);
    server->bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    server->news_fd = epoll_create1(EPOLL_CLOEXEC);
    server->roll = roll_create(plan_size(job->plan), server->bell);
    if (!(server->pmi1 = pmi1_start(job, server->roll, error))) {
        server_free(server);
        return NULL;
    }

    struct epoll_event readable = {.events = EPOLLIN};
    bool watched = epoll_ctl(server->news_fd, EPOLL_CTL_ADD, server->bell, &readable) == 0 &&
                   epoll_ctl(server->news_fd, EPOLL_CTL_ADD, pmi1_fd(server->pmi1), &readable) == 0;
    pmix_status_t status = watched ? start_library(server, job) : PMIX_ERR_OUT_OF_RESOURCE;
    if (status != PMIX_SUCCESS) {
        error_set(error, "the PMIx server cannot start: %s", PMIx_Error_string(status));
        error_add(error, "it needs the loopback interface to be up, and valid PMIX_MCA_ settings");
        server_free(server);
        return NULL;
    }
    status = register_job(server, job);
    if (!succeeded(status)) {
        error_set(error, "the PMIx server refuses the job: %s", PMIx_Error_string(status));
        server_stop(server);
        return NULL;
    }
    return server;
}

void server_stop(struct server *server)
{
    if (!server)
        return;
    PMIx_server_finalize();
    server_free(server);
}

int server_admit(struct server *server, int rank, struct words *variables, struct error *error)
{
    pmix_proc_t process = {.rank = rank};
    memcpy(process.nspace, server->name, sizeof process.nspace);
    pmi1_admit(server->pmi1, rank, variables);

    char **added = NULL;
    pmix_status_t status =
        PMIx_server_register_client(&process, geteuid(), getegid(), server->roll, NULL, NULL);
    if (succeeded(status))
        status = PMIx_server_setup_fork(&process, &added);
    for (int i = 0; added && added[i]; i++)
        words_add(variables, added[i]);
    free(added);
    if (!succeeded(status))
        return error_set(error, "the PMIx server refuses rank %d: %s", rank,
                         PMIx_Error_string(status));
    return 0;
}

int server_news_fd(const struct server *server)
{
    return server->news_fd;
}

int server_acknowledge(struct server *server, FILE *messages)
{
    pmi1_serve(server->pmi1);
    eventfd_t events;
    eventfd_read(server->bell, &events);
    pthread_mutex_lock(&server->log_lock);
    struct log_entry *log = server->log;
    int count = server->log_count;
    server->log = NULL;
    server->log_count = 0;
    pthread_mutex_unlock(&server->log_lock);

    for (int i = 0; i < count; i++) {
        /* As a rule, every rank has the same complaint. */
        if (!server->last_logged || strcmp(log[i].text, server->last_logged) != 0)
            fputs(log[i].text, messages);
        free(server->last_logged);
        server->last_logged = log[i].text;
        if (log[i].done)
            log[i].done(PMIX_SUCCESS, log[i].data);
    }
    fflush(messages);
    free(log);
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
