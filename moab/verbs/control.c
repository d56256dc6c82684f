/* Cancel, requeue, suspend and resume. Each records an action, and waits for the supervisor to take
 * it. */
#include <string.h>
#include <unistd.h>

#include "moab/store/jobs.h"
#include "moab/store/nodes.h"
#include "moab/verbs/verbs.h"

/* Less than the 30 seconds that Moab gives a verb. The action stays pending after that. */
enum { TIMEOUT_MS = 15000, LOOK_AGAIN_US = 10000 };

/* Moab may have started other jobs on the processors of a suspended one. */
static int check_seats_are_back(struct moab *moab, const struct batch_job *job)
{
    int status = 0;
    sqlite3_stmt *rows =
        store_select(moab->store, "SELECT node, cpus FROM seats WHERE job = ?", "l", job->serial);
    while (store_next(moab->store, rows)) {
        struct usage others = usage_create(), own = usage_create();
        nodes_usage(moab, store_text(rows, 0), job->serial, &others);
        hwloc_bitmap_list_sscanf(own.cpus, store_text(rows, 1));
        if (hwloc_bitmap_intersects(own.cpus, others.cpus))
            status = error_set(&moab->error, "another job still runs on %s's processors on %s",
                               job->id, store_text(rows, 0));
        usage_clear(&others);
        usage_clear(&own);
    }
    return status;
}

static int request_action(struct moab *moab, const struct batch_job *job, enum job_action action)
{
    if (action == ACTION_CANCEL && job->state == JOB_IDLE)
        jobs_settle(moab, job, JOB_REMOVED, EXIT_REMOVED, "it was cancelled");
    if (!batch_job_is_active(job)) {
        if (action == ACTION_CANCEL || (action == ACTION_REQUEUE && job->state == JOB_IDLE))
            return 0;
        return error_set(&moab->error, "%s is %s", job->id, job_state_name(job->state));
    }
    if (job->action >= ACTION_REQUEUE && action < job->action)
        return error_set(&moab->error, "%s is already ending", job->id);
    if (action == ACTION_RUN && check_seats_are_back(moab, job) < 0)
        return -1;
    jobs_set_action(moab, job, action);
    /* The supervisor wakes at once, but can read the action only after the commit. */
    wakeup_send(moab, job->serial);
    return 0;
}

static bool is_pending(const struct batch_job *job, enum job_action action)
{
    return batch_job_is_active(job) && job->action == action &&
           !(action == ACTION_RUN && job->state == JOB_RUNNING) &&
           !(action == ACTION_SUSPEND && job->state == JOB_SUSPENDED);
}

static int control(struct moab *moab, const char *id, enum job_action action)
{
    struct batch_job job = {0};
    int status = -1;
    if (jobs_begin(moab) == 0 && jobs_find(moab, id, &job) == 0 &&
        request_action(moab, &job, action) == 0)
        status = store_commit(moab->store, &moab->error);

    long long serial = job.serial, deadline = monotonic_ms() + TIMEOUT_MS;
    while (status == 0 && jobs_load(moab, serial, &job) == 0 && is_pending(&job, action) &&
           wakeup_is_held(moab, serial) && monotonic_ms() < deadline)
        usleep(LOOK_AGAIN_US);
    batch_job_clear(&job);
    return status;
}

int verb_job_cancel(struct moab *moab, char **arguments)
{
    return control(moab, arguments[0], ACTION_CANCEL);
}

int verb_job_requeue(struct moab *moab, char **arguments)
{
    return control(moab, arguments[0], ACTION_REQUEUE);
}

int verb_job_suspend(struct moab *moab, char **arguments)
{
    return control(moab, arguments[0], ACTION_SUSPEND);
}

int verb_job_resume(struct moab *moab, char **arguments)
{
    return control(moab, arguments[0], ACTION_RUN);
}
