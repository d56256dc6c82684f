/* Watches a job until nothing of it is left. A backend starts the ranks and says what they do.
 * supervisor.c handles signals and timers, and rank_events.c decides what a rank's end means.
 *
 * Ranks are numbered through the whole launch: its own first, then those of each spawn in turn. */
#ifndef JOB_SUPERVISOR_H
#define JOB_SUPERVISOR_H

#include "launcher/job/launch.h"
#include "pmix-server/node/nspace.h"

struct client_status {
    enum client_state state;
    int joins; /* a rank's script may run one MPI program after another */
};

/* The first member of each kind of backend. A backend ends the event loop when the job is gone. */
struct backend {
    struct supervisor *supervisor;
    void (*start)(struct backend *backend);
    /* No further rank starts after one that ends the job. */
    void (*signal)(struct backend *backend, int signal, bool ends_job);
    struct client_status (*client_status)(const struct backend *backend, int rank);
    /* Asked some time after the last rank has ended. */
    bool (*has_leftovers)(const struct backend *backend);
};

/* The ranks of one MPI_COMM_WORLD. */
struct world {
    struct world *next;
    const struct plan *plan;
    struct report *report;
    int spawn;           /* counted from 1; 0 for the launch's own ranks */
    int first;           /* the number of its rank 0 in the launch */
    bool *accounted_for; /* by rank: it has passed MPI_Init or ended */
    int unaccounted;
    bool withdrawn; /* its spawn has failed, so that the ends of its ranks mean nothing */
};

struct supervisor {
    struct job_parts *parts;
    const struct plan *plan;
    const struct job_options *options;
    FILE *messages;

    struct event_base *base;
    struct event **events;
    int event_count;
    struct event *linger, *grace, *absence, *second_press, *time_limit;

    struct world *worlds; /* the newest first */
    int size, ended;      /* ranks, of all worlds that there have been */
    int absentee; /* of its own ranks that have ended, the one that joined least often; or -1 */
    int absences; /* how many checks in a row have found others waiting for it */
    int failures;
    bool drift_told, singleton_told;

    long long lingered_ms;
    unsigned long output_mark;

    bool status_set, ending;
    bool cut_short; /* by a signal or the time limit */
    struct job_cutoff cutoff;
    struct outcome outcome;
};

/* Has the backend start the ranks, and returns when they are gone. */
struct outcome supervise(struct job_parts *parts);

/* libevent fixes the signature of its callbacks. */
#define CALLBACK(name)                                                                             \
    void name(int number __attribute__((unused)), short what __attribute__((unused)),              \
              void *argument)

/* With no events, it is a timer to start later. */
struct event *supervisor_watch(struct supervisor *supervisor, int fd, short events,
                               event_callback_fn callback, void *argument);
void timer_start(struct event *timer, long long ms);

void supervisor_say(struct supervisor *supervisor, const char *format, ...) PRINTF_LIKE(2);
/* The first status that is set stands. */
void supervisor_set_status(struct supervisor *supervisor, int status);
void supervisor_end_job(struct supervisor *supervisor, int signal);
/* After which Ctrl-C reaches the launcher again. */
void supervisor_take_console_back(struct supervisor *supervisor);
/* Says nothing when the job is already ending. */
void supervisor_fail(struct supervisor *supervisor, const struct error *error);
void supervisor_publish_report(struct supervisor *supervisor, struct report *report);
/* Starts the wait for what the ranks have left running. */
void supervisor_linger(struct supervisor *supervisor);

/* Borrows plan until the world is removed, which is at the latest when the job is gone. */
struct world *supervisor_add_world(struct supervisor *supervisor, const struct plan *plan,
                                   int spawn);
/* Concludes its report. */
void supervisor_remove_world(struct supervisor *supervisor, struct world *world);

/* What a backend reports. The first may take the observation's texts. */
void supervisor_rank_observed(struct supervisor *supervisor, struct observation *observation);
void supervisor_rank_aborted(struct supervisor *supervisor, int rank, int code);
void supervisor_rank_ended(struct supervisor *supervisor, int rank, int wait_status);
/* For the absence timer: ends a job whose ranks wait for one that is gone. */
CALLBACK(supervisor_on_absence);

#endif
