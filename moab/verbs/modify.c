#include <stdlib.h>
#include <string.h>

#include "base/bounds.h"
#include "base/numbers.h"
#include "moab/directives.h"
#include "moab/store/jobs.h"
#include "moab/verbs/changes.h"
#include "moab/verbs/verbs.h"

/* Moab's names for an attribute, and its column. */
static const char *const COLUMNS[][2] = {
    {"Account", "account"},
    {"QOS", "qos"},
    {"Comment", "comment"},
    {"Hold", "hold"},
    {"JobName", "name"},
    {"JNAME", "name"},
    {"Queue", "queue"},
    {"Class", "queue"},
    {"WCLimit", "wall_limit"},
    {"WallTime", "wall_limit"},
    {"ReqAWDuration", "wall_limit"},
};

static int change_wall_limit(struct moab *moab, struct batch_job *job, const struct change *change)
{
    int seconds = 0;
    if (change->value && duration_parse(change->value, &seconds, &moab->error) < 0)
        return -1;
    if (change->kind == CHANGE_INCREMENT || change->kind == CHANGE_DECREMENT) {
        if (job->wall_limit == 0)
            return error_set(&moab->error, "%s has no time limit to change; use --set WCLimit",
                             job->id);
        seconds = job->wall_limit + (change->kind == CHANGE_INCREMENT ? seconds : -seconds);
        if (seconds < 1 || seconds > MAX_SECONDS)
            return error_set(&moab->error, "that would leave a limit of %d seconds", seconds);
    }
    job->wall_limit = seconds;
    store_run(moab->store, "UPDATE jobs SET wall_limit = nullif(?, 0) WHERE serial = ?", "il",
              seconds, job->serial);
    return 0;
}

static bool releases_hold(const char *value)
{
    bool held = true;
    struct error unused;
    switch_parse(value, &held, &unused);
    return !held || strcasecmp(value, "None") == 0;
}

static int change_job(struct moab *moab, struct batch_job *job, const struct change *change)
{
    const char *column = NULL, *value = change->value;
    for (int i = 0; i < LENGTH(COLUMNS); i++)
        if (strcasecmp(change->name, COLUMNS[i][0]) == 0)
            column = COLUMNS[i][1];
    if (!column)
        return error_set(&moab->error, "cannot be changed; Account, Comment, Hold, JobName, QOS, "
                                       "Queue and WCLimit can");
    if (strcmp(column, "wall_limit") == 0)
        return change_wall_limit(moab, job, change);
    if (change->kind != CHANGE_SET && change->kind != CHANGE_CLEAR)
        return error_set(&moab->error, "is not a number; use --set or --clear");
    if (value && (!*value || (strcmp(column, "hold") == 0 && releases_hold(value))))
        value = NULL;

    char *sql = alloc_printf("UPDATE jobs SET %s = ? WHERE serial = ?", column);
    store_run(moab->store, sql, "tl", value, job->serial);
    free(sql);
    return 0;
}

static int modify(struct moab *moab, struct batch_job *job, const struct changes *changes)
{
    if (changes->count == 0)
        return error_set(&moab->error, "expected something to change, such as --set Account=NAME");
    if (batch_job_has_finished(job))
        return error_set(&moab->error, "%s is %s", job->id, job_state_name(job->state));
    for (int i = 0; i < changes->count; i++)
        if (change_job(moab, job, &changes->list[i]) < 0)
            return error_prefix(&moab->error, "%s", changes->list[i].name);
    wakeup_send(moab, job->serial);
    return store_commit(moab->store, &moab->error);
}

int verb_job_modify(struct moab *moab, char **arguments)
{
    arguments += strcmp(arguments[0], "-j") == 0;
    struct changes changes;
    struct batch_job job = {0};
    int status = -1;
    if (changes_parse(&changes, arguments + 1, &moab->error) == 0 && jobs_begin(moab) == 0 &&
        jobs_find(moab, arguments[0], &job) == 0)
        status = modify(moab, &job, &changes);
    batch_job_clear(&job);
    changes_clear(&changes);
    return status;
}
