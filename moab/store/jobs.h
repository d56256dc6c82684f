/* The jobs in the store.
 *
 * A Running or Suspended job has a supervisor, which alone changes its state. A verb records the
 * action that it wants (the column "wish") and wakes the supervisor. */
#ifndef STORE_JOBS_H
#define STORE_JOBS_H

#include "moab/message.h"
#include "moab/store/store.h"
#include "moab/store/wakeup.h"

enum job_state { JOB_IDLE, JOB_RUNNING, JOB_SUSPENDED, JOB_COMPLETED, JOB_REMOVED };
/* A pending requeue can be replaced only by a cancel, and a pending cancel by nothing. */
enum job_action { ACTION_RUN, ACTION_SUSPEND, ACTION_REQUEUE, ACTION_CANCEL };

/* The exit code of a job whose script gave none. */
enum { EXIT_REMOVED = -1 };

/* Starts zeroed. A text may be NULL. */
struct batch_job {
    long long serial;
    enum job_state state;
    enum job_action action;
    bool launched;
    int wall_limit; /* 0 for none */
    int earlier_runs;
    char *id, *user, *group, *name, *folder, *spool_file, *queue, *hold, *task_list;
    char *cookie; /* marks the processes of one run */
};

/* Opens the store if need be, begins a transaction, and settles the jobs that have lost their
 * supervisor. */
int jobs_begin(struct moab *moab);

/* Each replaces *job, and fails for a job that is not there. */
int jobs_find(struct moab *moab, const char *id, struct batch_job *job);
int jobs_load(struct moab *moab, long long serial, struct batch_job *job);
void batch_job_clear(struct batch_job *job);

bool batch_job_is_active(const struct batch_job *job);
bool batch_job_has_finished(const struct batch_job *job);
const char *job_state_name(enum job_state state);

/* What submit kept of the #PBS lines. */
struct words jobs_directives(struct moab *moab, const struct batch_job *job);
/* Adds the nodes of an active job. */
void jobs_nodes(struct moab *moab, const struct batch_job *job, struct words *nodes);

void jobs_set_action(struct moab *moab, const struct batch_job *job, enum job_action action);

/* Frees the job's seats and makes it Completed, Removed or Idle; but never Idle once it has been
 * cancelled. message may be NULL. */
void jobs_settle(struct moab *moab, const struct batch_job *job, enum job_state state,
                 int exit_code, const char *message);

#endif
