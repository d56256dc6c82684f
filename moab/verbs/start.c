#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

#include "base/sets.h"
#include "moab/account.h"
#include "moab/directives.h"
#include "moab/run/task_list.h"
#include "moab/store/jobs.h"
#include "moab/store/nodes.h"
#include "moab/verbs/verbs.h"

struct start {
    const char *id, *user;
    struct task_list tasks;
    char *task_list;
    struct batch_job job;
};

static int read_task_list(struct moab *moab, struct start *start, const char *list)
{
    struct cluster *nodes = nodes_list(moab);
    if (!nodes)
        return -1;
    struct words names = {0};
    words_split(&names, list, ',');
    int status = 0;
    for (int i = 0; i < names.count && status == 0; i++) {
        const char *node = nodes_find(moab, nodes, names.list[i]);
        if (node)
            task_list_add(&start->tasks, node);
        else
            status = -1;
    }
    start->task_list = task_list_spell(&start->tasks, ',');
    words_clear(&names);
    cluster_destroy(nodes);
    return status;
}

/* Moab queries the cluster before it starts a job, so every node is usually known. If one is not,
 * the transaction is committed while the node is asked, and a new one begun. */
static int query_unknown_nodes(struct moab *moab, const struct words *nodes)
{
    struct words unknown = {0};
    for (int i = 0; i < nodes->count; i++)
        if (!store_run(moab->store, "SELECT stock IS NOT NULL FROM nodes WHERE name = ?", "t",
                       nodes->list[i]))
            words_add(&unknown, alloc_string(nodes->list[i]));
    if (unknown.count == 0)
        return 0;

    store_commit(moab->store, &moab->error);
    struct words *answers = nodes_query(moab, &unknown);
    int status = jobs_begin(moab);
    for (int i = 0; i < unknown.count; i++) {
        if (status == 0 && message_is(&answers[i], "failed"))
            status = error_set(&moab->error, "%s", message_text(&answers[i], "reason"));
        nodes_keep_inventory(moab, unknown.list[i], &answers[i]);
        words_clear(&answers[i]);
    }
    free(answers);
    words_clear(&unknown);
    return status;
}

/* Returns 1 if the job was already started with the same task list. */
static int check_job(struct moab *moab, struct start *start)
{
    struct batch_job *job = &start->job;
    struct error *error = &moab->error;
    if (jobs_find(moab, start->id, job) < 0)
        return -1;
    if (strcmp(start->user, job->user) != 0)
        return error_set(error, "%s belongs to %s, not to \"%s\"", job->id, job->user, start->user);
    if (job->action == ACTION_REQUEUE)
        return error_set(error, "%s is still ending, since it was requeued", job->id);
    if (job->task_list && strcmp(job->task_list, start->task_list) == 0)
        return 1;
    if (job->state != JOB_IDLE)
        return error_set(error, "%s is %s%s", job->id, job_state_name(job->state),
                         job->task_list ? ", and was started with another task list" : "");
    if (job->hold)
        return error_set(error, "%s is on hold; job-modify %s --clear Hold releases it", job->id,
                         job->id);
    return 0;
}

static int check_user(struct moab *moab, const struct batch_job *job)
{
    struct account account;
    int status =
        account_find(&account, job->user, job->group, moab->site.moab.allow_root, &moab->error);
    account_clear(&account);
    return status;
}

static int seat_on_node(struct moab *moab, const struct start *start, int position, int gpus)
{
    const char *node = start->tasks.nodes.list[position];
    if (store_run(moab->store, "SELECT 1 FROM node_attributes WHERE node = ? AND name = 'STATE'",
                  "t", node))
        return error_set(&moab->error, "system-modify has taken %s out of service", node);

    struct inventory inventory = nodes_inventory(moab, node);
    struct usage held = usage_create(), chosen = usage_create();
    nodes_usage(moab, node, 0, &held);
    int status = inventory_choose(&inventory, &held, start->tasks.tasks[position], gpus, &chosen,
                                  &moab->error);
    char *cpu_list = set_list(chosen.cpus), *gpu_list = set_list(chosen.gpus);
    store_run(moab->store, "INSERT INTO seats VALUES (?, ?, ?, ?, ?)", "littt", start->job.serial,
              position, node, cpu_list, gpu_list);
    free(cpu_list);
    free(gpu_list);
    usage_clear(&held);
    usage_clear(&chosen);
    inventory_clear(&inventory);
    return status < 0 ? error_prefix(&moab->error, "%s", node) : 0;
}

static int seat_job(struct moab *moab, const struct start *start)
{
    int count = start->tasks.nodes.count, *gpus = NEW(int, count), status = 0;
    struct words directives = jobs_directives(moab, &start->job);
    directives_gpus(&directives, start->tasks.tasks, gpus, count);
    for (int position = 0; position < count && status == 0; position++)
        status = seat_on_node(moab, start, position, gpus[position]);
    words_clear(&directives);
    free(gpus);
    return status;
}

/* The supervisor comes first, so that the commit is the one moment at which the job starts. */
static int hand_to_supervisor(struct moab *moab, const struct start *start)
{
    unsigned long long cookie;
    if (getrandom(&cookie, sizeof cookie, 0) < 0)
        return error_set(&moab->error, "cannot draw a random number: %s", strerror(errno));
    store_run(moab->store,
              "UPDATE jobs SET state = 'Running', wish = 'run', cookie = printf('%016x', ?),"
              " task_list = ?, started = ?, message = NULL WHERE serial = ?",
              "ltll", (long long)cookie, start->task_list, (long long)time(NULL),
              start->job.serial);

    int wakeup = wakeup_create(moab, start->job.serial);
    if (wakeup < 0)
        return -1;
    int status = moab_detach(moab, (char *[]){"supervise", start->job.id, NULL}, wakeup);
    close(wakeup);
    return status;
}

static int start_job(struct moab *moab, struct start *start, const char *task_list)
{
    if (jobs_begin(moab) < 0 || jobs_find(moab, start->id, &start->job) < 0 ||
        read_task_list(moab, start, task_list) < 0 ||
        query_unknown_nodes(moab, &start->tasks.nodes) < 0)
        return -1;
    int repeated = check_job(moab, start);
    if (repeated < 0 ||
        (!repeated && (check_user(moab, &start->job) < 0 || seat_job(moab, start) < 0 ||
                       hand_to_supervisor(moab, start) < 0)))
        return -1;
    return store_commit(moab->store, &moab->error);
}

int verb_job_start(struct moab *moab, char **arguments)
{
    struct start start = {.id = arguments[0], .user = arguments[2]};
    int status = start_job(moab, &start, arguments[1]);
    task_list_clear(&start.tasks);
    free(start.task_list);
    batch_job_clear(&start.job);
    return status;
}
