#include "moab/store/jobs.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

/* Less than the 30 seconds that Moab gives a verb. */
enum { VERB_TIMEOUT_S = 20 };

static const char *const STATES[] = {"Idle", "Running", "Suspended", "Completed", "Removed"};
static const char *const ACTIONS[] = {"run", "suspend", "requeue", "cancel"};

static int index_of(const char *name, const char *const *names, int count)
{
    for (int i = 0; name && i < count; i++)
        if (strcmp(name, names[i]) == 0)
            return i;
    return 0;
}

const char *job_state_name(enum job_state state)
{
    return STATES[state];
}

bool batch_job_is_active(const struct batch_job *job)
{
    return job->state == JOB_RUNNING || job->state == JOB_SUSPENDED;
}

bool batch_job_has_finished(const struct batch_job *job)
{
    return job->state == JOB_COMPLETED || job->state == JOB_REMOVED;
}

#define TEXTS_OF(job)                                                                              \
    {                                                                                              \
        &(job)->id, &(job)->user, &(job)->group, &(job)->name, &(job)->folder, &(job)->spool_file, \
            &(job)->queue, &(job)->hold, &(job)->task_list, &(job)->cookie                         \
    }

void batch_job_clear(struct batch_job *job)
{
    char **texts[] = TEXTS_OF(job);
    for (int i = 0; i < LENGTH(texts); i++)
        free(*texts[i]);
    *job = (struct batch_job){0};
}

int jobs_load(struct moab *moab, long long serial, struct batch_job *job)
{
    batch_job_clear(job);
    sqlite3_stmt *rows = store_select(
        moab->store,
        "SELECT id, user, user_group, name, folder, spool_file, queue, hold, task_list, cookie,"
        " state, wish, launched, wall_limit, earlier_runs FROM jobs WHERE serial = ?",
        "l", serial);
    while (store_next(moab->store, rows)) {
        char **texts[] = TEXTS_OF(job);
        int column = 0;
        for (; column < LENGTH(texts); column++)
            *texts[column] = store_copy(rows, column);
        job->serial = serial;
        job->state = index_of(store_text(rows, column++), STATES, LENGTH(STATES));
        job->action = index_of(store_text(rows, column++), ACTIONS, LENGTH(ACTIONS));
        job->launched = sqlite3_column_int(rows, column++);
        job->wall_limit = sqlite3_column_int(rows, column++);
        job->earlier_runs = sqlite3_column_int(rows, column);
    }
    return job->id ? 0 : error_set(&moab->error, "the job is no longer in the store");
}

int jobs_find(struct moab *moab, const char *id, struct batch_job *job)
{
    long long serial = store_run(moab->store, "SELECT serial FROM jobs WHERE id = ?", "t", id);
    if (jobs_load(moab, serial, job) < 0)
        return error_set(&moab->error, "there is no job \"%s\"", id);
    return 0;
}

struct words jobs_directives(struct moab *moab, const struct batch_job *job)
{
    struct words directives = {0};
    sqlite3_stmt *rows =
        store_select(moab->store, "SELECT directives FROM scripts WHERE job = ?", "l", job->serial);
    while (store_next(moab->store, rows))
        directives = message_decode(store_text(rows, 0));
    return directives;
}

void jobs_nodes(struct moab *moab, const struct batch_job *job, struct words *nodes)
{
    sqlite3_stmt *rows = store_select(
        moab->store, "SELECT node FROM seats WHERE job = ? ORDER BY position", "l", job->serial);
    while (store_next(moab->store, rows))
        words_add(nodes, store_copy(rows, 0));
}

void jobs_set_action(struct moab *moab, const struct batch_job *job, enum job_action action)
{
    store_run(moab->store, "UPDATE jobs SET wish = ? WHERE serial = ?", "tl", ACTIONS[action],
              job->serial);
}

void jobs_settle(struct moab *moab, const struct batch_job *job, enum job_state state,
                 int exit_code, const char *message)
{
    struct store *store = moab->store;
    if (state == JOB_IDLE && job->action == ACTION_CANCEL)
        state = JOB_REMOVED;
    store_run(store, "DELETE FROM seats WHERE job = ?", "l", job->serial);
    store_run(store,
              "UPDATE jobs SET state = ?, message = ?, wish = NULL, cookie = NULL,"
              " earlier_runs = earlier_runs + launched, launched = 0 WHERE serial = ?",
              "ttl", STATES[state], message, job->serial);
    if (state == JOB_IDLE) {
        store_run(store,
                  "UPDATE jobs SET task_list = NULL, started = NULL, suspended_for = NULL"
                  " WHERE serial = ?",
                  "l", job->serial);
    } else {
        store_run(store, "UPDATE jobs SET completed = ?, exit_code = ? WHERE serial = ?", "lil",
                  (long long)time(NULL), exit_code, job->serial);
        store_run(store, "DELETE FROM scripts WHERE job = ?", "l", job->serial);
    }
    wakeup_remove(moab, job->serial);
}

/* Its agents end the job when their links close. The clean-up is for agents that have died too. */
static int settle_orphan(struct moab *moab, long long serial)
{
    struct batch_job job = {0};
    if (jobs_load(moab, serial, &job) < 0)
        return -1;
    struct words clean_up = {0};
    words_add_copies(&clean_up, (char *[]){"sweep", job.cookie, job.user, NULL});
    jobs_nodes(moab, &job, &clean_up);
    int status = moab_detach(moab, clean_up.list, -1);
    words_clear(&clean_up);

    bool may_run_again = !job.launched || job.action == ACTION_REQUEUE;
    jobs_settle(moab, &job, may_run_again ? JOB_IDLE : JOB_REMOVED, EXIT_REMOVED,
                "its supervisor was killed, or Moab's machine was restarted");
    batch_job_clear(&job);
    return status;
}

int jobs_begin(struct moab *moab)
{
    if (!moab->store && !(moab->store = store_open(VERB_TIMEOUT_S, &moab->error)))
        return -1;
    store_begin(moab->store);

    long long *orphans = NULL;
    int count = 0, status = 0;
    sqlite3_stmt *rows = store_select(
        moab->store, "SELECT serial FROM jobs WHERE state IN ('Running', 'Suspended')", "");
    while (store_next(moab->store, rows))
        if (!wakeup_is_held(moab, sqlite3_column_int64(rows, 0)))
            APPEND(orphans, count, sqlite3_column_int64(rows, 0));
    for (int i = 0; i < count && status == 0; i++)
        status = settle_orphan(moab, orphans[i]);
    free(orphans);
    return status < 0 ? -1 : store_check(moab->store, &moab->error);
}
