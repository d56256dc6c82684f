#include "pmix-server/pmix/upcalls.h"

#include <stdlib.h>
#include <sys/eventfd.h>

#include "base/text.h"
#include "pmix-server/pmix/compat/connect_leak.h"
#include "pmix-server/pmix/queries.h"
#include "pmix-server/pmix/spawn_call.h"

/* A client's message, and how to tell it that it was printed. */
struct message {
    char *text;
    pmix_op_cbfunc_t done;
    void *data;
};

/* libpmix gives most upcalls no pointer of ours. */
static struct upcalls *host;

static void release_array(void *array)
{
    PMIx_Data_array_destruct(array);
    free(array);
}

static pmix_status_t deliver(struct info_list *results, pmix_status_t status,
                             pmix_info_cbfunc_t done, void *data)
{
    pmix_data_array_t *array = NEW(pmix_data_array_t, 1);
    pmix_status_t listed = info_list_finish(results, array);
    done(listed == PMIX_SUCCESS ? status : listed, array->array, array->size, data, release_array,
         array);
    return PMIX_SUCCESS;
}

/* Takes the list's lock, also when it returns NULL: for a process whose spawned job has ended. */
static struct nspace *lock_nspace(const pmix_proc_t *process)
{
    pthread_mutex_lock(&host->nspaces_lock);
    return process ? nspace_find(host->nspaces, process->nspace) : NULL;
}

static void unlock_nspaces(void)
{
    pthread_mutex_unlock(&host->nspaces_lock);
}

static bool all_ours(const pmix_proc_t processes[], size_t count)
{
    bool ours = true;
    for (size_t i = 0; i < count && ours; i++) {
        ours = lock_nspace(&processes[i]);
        unlock_nspaces();
    }
    return ours;
}

/* libpmix fixes these signatures. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"

static pmix_status_t on_join(const pmix_proc_t *process, void *object, pmix_info_t info[],
                             size_t info_count, pmix_op_cbfunc_t done, void *data)
{
    struct nspace *nspace = lock_nspace(process);
    if (nspace)
        nspace_join(nspace, (int)process->rank);
    unlock_nspaces();
    return PMIX_OPERATION_SUCCEEDED;
}

static pmix_status_t on_finalize(const pmix_proc_t *process, void *object, pmix_op_cbfunc_t done,
                                 void *data)
{
    struct nspace *nspace = lock_nspace(process);
    if (nspace)
        nspace_finalize(nspace, (int)process->rank);
    unlock_nspaces();
    return PMIX_OPERATION_SUCCEEDED;
}

static pmix_status_t on_abort(const pmix_proc_t *process, void *object, int code,
                              const char message[], pmix_proc_t targets[], size_t target_count,
                              pmix_op_cbfunc_t done, void *data)
{
    struct nspace *nspace = lock_nspace(process);
    if (nspace)
        nspace_abort(nspace, (int)process->rank, code);
    unlock_nspaces();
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

/* For disconnecting too. Only this server's namespaces can be reached. */
static pmix_status_t on_connect(const pmix_proc_t processes[], size_t process_count,
                                const pmix_info_t info[], size_t info_count, pmix_op_cbfunc_t done,
                                void *data)
{
    done(all_ours(processes, process_count) ? PMIX_SUCCESS : PMIX_ERR_NOT_SUPPORTED, data);
    return PMIX_SUCCESS;
}

static pmix_status_t on_spawn(const pmix_proc_t *process, const pmix_info_t info[],
                              size_t info_count, const pmix_app_t apps[], size_t app_count,
                              pmix_spawn_cbfunc_t done, void *data)
{
    spawn_queue_add(&host->spawns,
                    spawn_call_read(process, info, info_count, apps, app_count, done, data));
    return PMIX_SUCCESS;
}

static pmix_status_t on_publish(const pmix_proc_t *process, const pmix_info_t info[],
                                size_t info_count, pmix_op_cbfunc_t done, void *data)
{
    /* Both sides of a spawn publish after MPI_Init's fence, and before they connect. */
    struct nspace *nspace = lock_nspace(process);
    if (nspace && host->nspaces->next && !nspace->shrunk) {
        connect_leak_shrink(nspace->job);
        nspace->shrunk = true;
    }
    unlock_nspaces();
    done(names_publish(host->names, process, info, info_count), data);
    return PMIX_SUCCESS;
}

static pmix_status_t on_unpublish(const pmix_proc_t *process, char **keys, const pmix_info_t info[],
                                  size_t info_count, pmix_op_cbfunc_t done, void *data)
{
    done(names_unpublish(host->names, process, keys), data);
    return PMIX_SUCCESS;
}

static pmix_status_t on_lookup(const pmix_proc_t *process, char **keys, const pmix_info_t info[],
                               size_t info_count, pmix_lookup_cbfunc_t done, void *data)
{
    names_look_up(host->names, keys, info, info_count, done, data);
    return PMIX_SUCCESS;
}

static pmix_status_t on_query(pmix_proc_t *process, pmix_query_t *queries, size_t count,
                              pmix_info_cbfunc_t done, void *data)
{
    struct info_list answers = info_list_start();
    /* Some versions of libpmix name the server here, and not the client. */
    const struct nspace *own = lock_nspace(process);
    pmix_status_t status =
        queries_answer(host->nspaces, own ? own : host->nspaces, queries, count, &answers);
    unlock_nspaces();
    return deliver(&answers, status, done, data);
}

/* What the members have brought goes back to them, with a number that no other group has. */
static pmix_status_t on_group(pmix_group_operation_t operation, char name[],
                              const pmix_proc_t members[], size_t member_count,
                              const pmix_info_t info[], size_t info_count, pmix_info_cbfunc_t done,
                              void *data)
{
    /* Answered through done, libpmix 5.0.8 would end the group twice. */
    if (operation != PMIX_GROUP_CONSTRUCT)
        return PMIX_OPERATION_SUCCEEDED;

    struct info_list results = info_list_start();
    info_add(&results, PMIX_GROUP_MEMBERSHIP,
             &(pmix_data_array_t){PMIX_PROC, member_count, (void *)members}, PMIX_DATA_ARRAY);
    /* From the top, as PRRTE does: Open MPI keeps small numbers for itself. */
    if (info_find(info, info_count, PMIX_GROUP_ASSIGN_CONTEXT_ID))
        info_add(&results, PMIX_GROUP_CONTEXT_ID, &(size_t){UINT32_MAX - host->groups++},
                 PMIX_SIZE);
    const pmix_info_t *brought = info_find(info, info_count, PMIX_GROUP_ENDPT_DATA);
    if (brought)
        info_add_copy(&results, brought);
    return deliver(&results,
                   all_ours(members, member_count) ? PMIX_SUCCESS : PMIX_ERR_NOT_SUPPORTED, done,
                   data);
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

    pthread_mutex_lock(&host->lock);
    APPEND(host->messages, host->message_count, (struct message){text_close(&text), done, data});
    pthread_mutex_unlock(&host->lock);
    eventfd_write(host->wakeup_fd, 1);
}

#pragma GCC diagnostic pop

pmix_server_module_t *upcalls_begin(struct upcalls *state)
{
    /* No job_control: given one, libpmix removes the folder that Open MPI names to it as soon as
     * one rank has finished, from under the others. */
    static pmix_server_module_t module = {.client_connected2 = on_join,
                                          .client_finalized = on_finalize,
                                          .abort = on_abort,
                                          .fence_nb = on_fence,
                                          .spawn = on_spawn,
                                          .connect = on_connect,
                                          .disconnect = on_connect,
                                          .publish = on_publish,
                                          .unpublish = on_unpublish,
                                          .lookup = on_lookup,
                                          .query = on_query,
                                          .group = on_group,
                                          .log = on_log};
    host = state;
    return &module;
}

void upcalls_print_messages(struct upcalls *state, FILE *out)
{
    pthread_mutex_lock(&state->lock);
    struct message *messages = state->messages;
    int count = state->message_count;
    state->messages = NULL;
    state->message_count = 0;
    pthread_mutex_unlock(&state->lock);

    for (int i = 0; i < count; i++) {
        /* As a rule, every rank has the same complaint. */
        if (!state->last_printed || strcmp(messages[i].text, state->last_printed) != 0)
            fputs(messages[i].text, out);
        fflush(out);
        free(state->last_printed);
        state->last_printed = messages[i].text;
        if (messages[i].done)
            messages[i].done(PMIX_SUCCESS, messages[i].data);
    }
    free(messages);
}
