/* What the two halves of the supervisor share: supervisor.c runs the job's clock, signals and
 * start, and rank_news.c decides what each rank's news means for the job. */
#ifndef LAUNCHER_SUPERVISION_H
#define LAUNCHER_SUPERVISION_H

#include <event2/event.h>

#include "launcher/job/supervisor.h"

enum { SIGNAL_STATUS = 128 };

struct supervisor {
    struct job_parts *parts;
    const struct plan *plan;
    const struct job_options *options;
    FILE *messages;

    struct event_base *base;
    struct event **events;
    int event_count;
    struct event *spawning, *linger, *grace, *absence, *second_press, *time_limit;

    int spawned, running;
    bool *accounted_for; /* by rank: it has passed MPI_Init or ended */
    int unaccounted;
    int absentee; /* of the ranks that have ended, the one that joined least often; or -1 */
    int failures;
    bool drift_told, stranger_told;

    long long lingered_ms;
    unsigned long output_mark;

    bool status_set, ending;
    bool cut_short; /* by a signal or the time limit */
    struct outcome outcome;
};

/* libevent fixes the signature of its callbacks. */
#define CALLBACK(name)                                                                             \
    void name(int number __attribute__((unused)), short what __attribute__((unused)),              \
              void *argument)

void supervisor_say(struct supervisor *supervisor, const char *format, ...) PRINTF_LIKE(2);
/* The first status that is set stands. */
void supervisor_set_status(struct supervisor *supervisor, int status);
void supervisor_end_job(struct supervisor *supervisor, int signal);
void supervisor_fail(struct supervisor *supervisor, const struct error *error);
void supervisor_ranks_done(struct supervisor *supervisor);
void timer_start(struct event *timer, long long ms);

CALLBACK(on_observation);
CALLBACK(on_server_news);
CALLBACK(on_keeper_news);
CALLBACK(on_absence);
void publish_report(struct supervisor *supervisor);

#endif
