/* Cancel, requeue, suspend and resume. Each records a wish, and waits for it to come true. */
#include <string.h>
#include <unistd.h>

#include "moab/store/jobs.h"
#include "moab/store/nodes.h"
#include "moab/verbs/verbs.h"

/* Less than the 30 seconds that Moab gives a verb. The wish outlasts the wait. */
enum { PATIENCE_MS = 15000, LOOK_AGAIN_US = 10000 };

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

static int make_wish(struct moab *moab, const struct batch_job *job, enum job_wish wish)
{
    if (wish == WISH_CANCEL && job->state == JOB_IDLE)
        jobs_settle(moab, job, JOB_REMOVED, EXIT_REMOVED, "it was cancelled");
    if (!batch_job_is_active(job)) {
        if (wish == WISH_CANCEL || (wish == WISH_REQUEUE && job->state == JOB_IDLE))
            return 0;
        return error_set(&moab->error, "%s is %s", job->id, job_state_name(job->state));
    }
    if (job->wish >= WISH_REQUEUE && wish < job->wish)
        return error_set(&moab->error, "%s is already ending", job->id);
    if (wish == WISH_RUN && check_seats_are_back(moab, job) < 0)
        return -1;
    jobs_wish(moab, job, wish);
    /* The supervisor hears this at once, but reads the wish only after the commit. */
    bell_ring(moab, job->serial);
    return 0;
}

static bool is_pending(const struct batch_job *job, enum job_wish wish)
{
    return batch_job_is_active(job) && job->wish == wish &&
           !(wish == WISH_RUN && job->state == JOB_RUNNING) &&
           !(wish == WISH_SUSPEND && job->state == JOB_SUSPENDED);
}

static int control(struct moab *moab, const char *id, enum job_wish wish)
{
    struct batch_job job = {0};
    int status = -1;
    if (jobs_begin(moab) == 0 && jobs_find(moab, id, &job) == 0 && make_wish(moab, &job, wish) == 0)
        status = store_commit(moab->store, &moab->error);

    long long serial = job.serial, deadline = monotonic_ms() + PATIENCE_MS;
    while (status == 0 && jobs_load(moab, serial, &job) == 0 && is_pending(&job, wish) &&
           bell_is_held(moab, serial) && monotonic_ms() < deadline)
        usleep(LOOK_AGAIN_US);
    batch_job_clear(&job);
    return status;
}

int verb_job_cancel(struct moab *moab, char **arguments)
{
    return control(moab, arguments[0], WISH_CANCEL);
}

int verb_job_requeue(struct moab *moab, char **arguments)
{
    return control(moab, arguments[0], WISH_REQUEUE);
}

int verb_job_suspend(struct moab *moab, char **arguments)
{
    return control(moab, arguments[0], WISH_SUSPEND);
}

int verb_job_resume(struct moab *moab, char **arguments)
{
    return control(moab, arguments[0], WISH_RUN);
}
