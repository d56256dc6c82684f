/* A plan that is to be carried out, and what every backend needs for that. */
#ifndef JOB_LAUNCH_H
#define JOB_LAUNCH_H

#include <event2/event.h>
#include <signal.h>
#include <sys/resource.h>

#include "launcher/job/drain.h"
#include "launcher/job/options.h"
#include "launcher/job/spawn_ledger.h"
#include "shim/seat_map.h"

/* What ended a job from outside. Its status does not tell, since a rank may exit with any. */
struct job_cutoff {
    int signal; /* that the launcher got */
    bool time_limit;
};

struct launch {
    const struct job_options *options;
    const struct plan *plan;
    const struct faults *faults;   /* of the plan; or NULL */
    const struct machine *machine; /* this one, whatever the plan was made for */
    /* Called when the seats are free, before the wait for a slow reader. May be NULL. */
    void (*vacate)(void *reservation);
    void *reservation;
    bool may_use_cgroup;
    bool topology_given;         /* so the plan may be for other hardware than the hosts have */
    struct job_cutoff *cutoff;   /* to fill in; or NULL */
    struct spawn_ledger *ledger; /* or NULL */
};

/* What the options ask of the shim, whichever backend starts the ranks. */
int launch_shim_flags(const struct launch *launch);

/* What a job changes in the launcher's process while it runs. */
struct process_settings {
    struct rlimit open_files;
    struct sigaction broken_pipe, child_ended;
};
void process_settings_restore(const struct process_settings *settings);

/* The caller fills in the first two, and zeroes the rest. */
struct job_parts {
    const struct launch *launch;
    struct backend *backend;
    struct event_base *base;
    struct relay *relay; /* stays set after job_end if it was abandoned */
    struct drain drain;
    struct report *report;
    struct streams *streams;
    struct process_settings before;
};

struct outcome {
    int status;
    bool ran;           /* the job got as far as the supervisor */
    bool output_failed; /* the relay has the reason */
};

/* Makes the event base, the report and the relay, and starts no thread. */
int job_begin(struct job_parts *parts, struct error *error);
/* environment is the list that the seat map's edits apply to. */
int job_open_streams(struct job_parts *parts, const struct seat_map *seat_map,
                     char *const *environment, struct error *error);
/* Once the ranks are gone, and also after a failure of the two above. Passes the last output on,
 * puts the process back as it was, and returns the exit status. */
int job_end(struct job_parts *parts, struct outcome outcome);

/* A name that nobody can guess. */
enum { UNIQUE_NAME_SIZE = 48 };
int launch_unique_name(char name[UNIQUE_NAME_SIZE], struct error *error);

enum { EXIT_TIME_LIMIT = 124, SIGNAL_STATUS = 128 };
/* Asks a launcher to give up its seats. Until one listens it is ignored, so the sender repeats it.
 */
enum { PREEMPTION_SIGNAL = SIGURG };
/* What a preempted job returns. As an exit status, it is that of SIGTERM. */
enum { STATUS_PREEMPTED = 256 + SIGNAL_STATUS + SIGTERM };
/* After Ctrl-C the launcher dies of SIGINT, since a shell's loop goes on after any exit. */
enum { STATUS_INTERRUPTED = 256 + SIGNAL_STATUS + SIGINT };
/* What a launch returns when this signal to the launcher has ended it. */
int status_after_signal(int signal);

#endif
