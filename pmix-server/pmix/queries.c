#include "pmix-server/pmix/queries.h"

#include <signal.h>
#include <stdlib.h>

#include "base/text.h"

struct question {
    struct nspace *all;
    const struct nspace *own;
    const pmix_query_t *query;
    const char *key;
    struct info_list *answers;
};

char *queries_set_name(int app)
{
    return alloc_printf("rankseat://app/%d", app);
}

/* NULL when the query has no such qualifier. */
static const char *qualifier(const struct question *question, const char *key)
{
    const pmix_info_t *info = info_find(question->query->qualifiers, question->query->nqual, key);
    return info && info->value.type == PMIX_STRING ? info->value.data.string : NULL;
}

/* Copies the items, and takes over the array that holds them. */
static void add_array(const struct question *question, pmix_data_type_t type, void *items,
                      int count)
{
    info_add(question->answers, question->key, &(pmix_data_array_t){type, count, items},
             PMIX_DATA_ARRAY);
    free(items);
}

static bool tell_namespaces(const struct question *question)
{
    struct text names;
    FILE *out = text_open(&names);
    for (const struct nspace *nspace = question->all; nspace; nspace = nspace->next)
        fprintf(out, nspace == question->all ? "%s" : ",%s", nspace->job->name);
    info_take_string(question->answers, question->key, text_close(&names));
    return true;
}

static pmix_proc_state_t state_of(const struct client *client)
{
    pid_t pid = client->pid;
    if (pid <= 0)
        return PMIX_PROC_STATE_PREPPED;
    if (kill(pid, 0) < 0)
        return PMIX_PROC_STATE_TERMINATED;
    return client->state == CLIENT_JOINED ? PMIX_PROC_STATE_CONNECTED : PMIX_PROC_STATE_RUNNING;
}

static bool tell_processes(const struct question *question)
{
    const char *name = qualifier(question, PMIX_NSPACE);
    const struct nspace *nspace = name ? nspace_find(question->all, name) : question->own;
    if (!nspace)
        return false;
    const struct plan *plan = nspace->job->plan;
    pmix_proc_info_t *table = NEW(pmix_proc_info_t, plan_size(plan));
    for (int rank = 0; rank < plan_size(plan); rank++)
        table[rank] = (pmix_proc_info_t){.proc = process_name(nspace->job->name, rank),
                                         .hostname = (char *)plan_host_name(plan, rank),
                                         .executable_name =
                                             plan_app(plan, plan_seat(plan, rank)->app)->list[0],
                                         .pid = nspace->clients[rank].pid,
                                         .state = state_of(&nspace->clients[rank])};
    add_array(question, PMIX_PROC_INFO, table, plan_size(plan));
    return true;
}

static bool count_sets(const struct question *question)
{
    info_add(question->answers, question->key, &(size_t){plan_app_count(question->own->job->plan)},
             PMIX_SIZE);
    return true;
}

/* Its ranks have passed MPI_Init, and it always asks for fresh answers. */
static bool is_open_mpis(const struct question *question)
{
    bool uses_mpi = false;
    for (int rank = 0; rank < plan_size(question->own->job->plan); rank++)
        uses_mpi |= question->own->clients[rank].mpi_pid > 0;
    return uses_mpi &&
           info_find(question->query->qualifiers, question->query->nqual, PMIX_QUERY_REFRESH_CACHE);
}

static bool name_sets(const struct question *question)
{
    /* Open MPI 5.0 would list sets that it has not counted, and cannot use. */
    if (is_open_mpis(question))
        return false;
    struct text names;
    FILE *out = text_open(&names);
    for (int app = 0; app < plan_app_count(question->own->job->plan); app++) {
        char *name = queries_set_name(app);
        fprintf(out, app ? ",%s" : "%s", name);
        free(name);
    }
    info_take_string(question->answers, question->key, text_close(&names));
    return true;
}

static bool tell_members(const struct question *question)
{
    const struct plan *plan = question->own->job->plan;
    const char *wanted = qualifier(question, PMIX_PSET_NAME);
    pmix_proc_t *members = NULL;
    int count = 0;
    for (int rank = 0; wanted && rank < plan_size(plan); rank++) {
        char *name = queries_set_name(plan_seat(plan, rank)->app);
        if (strcmp(name, wanted) == 0)
            APPEND(members, count, process_name(question->own->job->name, rank));
        free(name);
    }
    if (count > 0)
        add_array(question, PMIX_PROC, members, count);
    return count > 0;
}

static pmix_status_t answer(const struct question *question)
{
    static const struct {
        const char *key;
        bool (*tell)(const struct question *);
    } known[] = {
        {PMIX_QUERY_NAMESPACES, tell_namespaces},
        {PMIX_QUERY_PROC_TABLE, tell_processes},
        {PMIX_QUERY_LOCAL_PROC_TABLE, tell_processes},
        {PMIX_QUERY_NUM_PSETS, count_sets},
        {PMIX_QUERY_PSET_NAMES, name_sets},
        {PMIX_QUERY_PSET_MEMBERSHIP, tell_members},
    };
    for (int i = 0; i < LENGTH(known); i++)
        if (strcmp(question->key, known[i].key) == 0)
            return known[i].tell(question) ? PMIX_SUCCESS : PMIX_ERR_NOT_FOUND;
    return PMIX_ERR_NOT_SUPPORTED;
}

pmix_status_t queries_answer(struct nspace *all, const struct nspace *own,
                             const pmix_query_t queries[], size_t count, struct info_list *answers)
{
    pmix_status_t failure = PMIX_SUCCESS;
    bool answered = false;
    for (const pmix_query_t *query = queries; query != queries + count; query++) {
        for (char **key = query->keys; key && *key; key++) {
            pmix_status_t status = answer(&(struct question){all, own, query, *key, answers});
            answered |= status == PMIX_SUCCESS;
            failure = status == PMIX_SUCCESS ? failure : status;
        }
    }
    if (!answered)
        return failure == PMIX_SUCCESS ? PMIX_ERR_BAD_PARAM : failure;
    return failure == PMIX_SUCCESS ? PMIX_SUCCESS : PMIX_QUERY_PARTIAL_SUCCESS;
}
