#include "pmix-server/pmix/spawn_call.h"

#include <stdlib.h>

#include "base/environment.h"
#include "pmix-server/pmix/info_list.h"

/* Open MPI 4 still sends this key, which PMIx has deprecated. */
#define NOT_MPI_KEY "pmix.nonpmi"

struct caller {
    pmix_spawn_cbfunc_t done;
    void *data;
};

static void answer(void *client, const char *nspace)
{
    struct caller *caller = client;
    pmix_proc_t children = process_name(nspace ? nspace : "", 0);
    caller->done(nspace ? PMIX_SUCCESS : PMIX_ERR_JOB_FAILED_TO_LAUNCH, children.nspace,
                 caller->data);
    free(caller);
}

/* The MPI_Info key that Open MPI has made a PMIx key of; NULL for one that needs no action. */
static const char *mpi_key(const char *key)
{
    static const char *const keys[][2] = {
        {PMIX_WDIR, "wdir"},
        {PMIX_HOST, "host"},
        {PMIX_ADD_HOST, "add-host"},
        {PMIX_HOSTFILE, "hostfile"},
        {PMIX_ADD_HOSTFILE, "add-hostfile"},
        {PMIX_BINDTO, "bind_to"},
        {PMIX_MAPBY, "map_by"},
        {PMIX_RANKBY, "rank_by"},
        {PMIX_PPR, "ppr"},
        {PMIX_PERSONALITY, NULL},
        {NOT_MPI_KEY, NULL},
    };
    for (int i = 0; i < LENGTH(keys); i++)
        if (strcmp(key, keys[i][0]) == 0)
            return keys[i][1];
    return key;
}

static void add_info(struct spawn_request *request, struct spawn_app *app,
                     const pmix_info_t items[], size_t count)
{
    for (const pmix_info_t *item = items; count > 0; item++, count--) {
        const char *key = mpi_key(item->key);
        bool is_text = item->value.type == PMIX_STRING && item->value.data.string;
        request->expects_mpi &= !(PMIX_CHECK_KEY(item, NOT_MPI_KEY) && PMIX_INFO_TRUE(item));
        if (!key)
            continue;
        words_add(&app->info, alloc_string(key));
        words_add(&app->info, alloc_string(is_text ? item->value.data.string : ""));
    }
}

static void read_app(struct spawn_request *request, struct spawn_app *app, const pmix_app_t *given)
{
    /* Open MPI passes on its MCA variables, among them those that it has set about its own job. */
    static const char *const parents_own[] = {"OMPI_MCA_orte_ess_*",
                                              "OMPI_MCA_orte_precondition_transports", NULL};
    static const char *const port[] = {"OMPI_PARENT_PORT", NULL};
    app->count = given->maxprocs;
    words_add(&app->argv, alloc_string(given->cmd ? given->cmd : ""));
    if (given->argv && given->argv[0])
        words_add_copies(&app->argv, given->argv + 1);
    bool has_port = false;
    for (char **variable = given->env; variable && *variable; variable++) {
        has_port |= environment_names(port, *variable);
        if (!environment_names(parents_own, *variable))
            words_add(&app->variables, alloc_string(*variable));
    }
    request->expects_mpi &= has_port;
    if (given->cwd && *given->cwd)
        words_add_copies(&app->info, (char *[]){"wdir", given->cwd, NULL});
}

struct spawn_request *spawn_call_read(const pmix_proc_t *caller, const pmix_info_t job_info[],
                                      size_t info_count, const pmix_app_t apps[], size_t app_count,
                                      pmix_spawn_cbfunc_t done, void *data)
{
    struct caller *client = NEW(struct caller, 1);
    *client = (struct caller){done, data};
    struct spawn_request *request = NEW(struct spawn_request, 1);
    *request = (struct spawn_request){.nspace = alloc_string(caller->nspace),
                                      .rank = (int)caller->rank,
                                      .apps = NEW(struct spawn_app, app_count),
                                      .app_count = (int)app_count,
                                      .expects_mpi = true,
                                      .answer = answer,
                                      .client = client};
    for (size_t i = 0; i < app_count; i++) {
        read_app(request, &request->apps[i], &apps[i]);
        add_info(request, &request->apps[i], job_info, info_count);
        add_info(request, &request->apps[i], apps[i].info, apps[i].ninfo);
    }
    return request;
}
