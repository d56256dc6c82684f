/* Watches a job until nothing of it is left. */
#ifndef LAUNCHER_SUPERVISOR_H
#define LAUNCHER_SUPERVISOR_H

#include <signal.h>

#include "launcher/io/relay.h"
#include "launcher/job/launch.h"
#include "launcher/report/report.h"

struct job_parts {
    const struct launch *launch;
    struct backend *backend;
    struct relay *relay;
    struct report *report;
};

enum { EXIT_TIME_LIMIT = 124 };

struct outcome {
    int status;
    long long patience_ms; /* for relay_finish */
    bool output_failed;    /* which is for the relay to explain */
};

/* Has the backend start the ranks. */
struct outcome supervise(struct job_parts *parts);
/* Once the backend is gone: ends the relay, and returns the exit status, now that it is known
 * whether the output arrived. */
int supervisor_finish_output(struct job_parts *parts, struct outcome outcome);

/* Asks a launcher to give way. Until one listens it is ignored, so the sender repeats it. */
enum { PREEMPTION_SIGNAL = SIGURG };
/* What a job that gave way returns. As an exit status, it is that of SIGTERM. */
enum { STATUS_PREEMPTED = 256 + 128 + SIGTERM };

#endif
