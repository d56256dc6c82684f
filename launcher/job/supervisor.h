/* Starts the ranks and watches the job until nothing of it is left. */
#ifndef LAUNCHER_SUPERVISOR_H
#define LAUNCHER_SUPERVISOR_H

#include "launcher/job/keeper.h"
#include "launcher/job/report.h"
#include "launcher/job/streams.h"
#include "pmix-server/server.h"

struct job_parts {
    const struct launch *launch;
    struct keeper keeper;
    struct server *server; /* NULL under --mpi=none */
    struct relay *relay;
    struct streams *streams;
    struct report *report;
};

enum { EXIT_TIME_LIMIT = 124 };

struct outcome {
    int status;
    long long patience_ms; /* for relay_finish */
    bool output_failed;    /* which is for the relay to explain */
};

struct outcome supervise(struct job_parts *parts);

#endif
