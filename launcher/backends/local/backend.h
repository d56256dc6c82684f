/* The backend on this machine: the reaper parents the ranks, and our own server wires them up. */
#ifndef LOCAL_BACKEND_H
#define LOCAL_BACKEND_H

#include "launcher/backends/local/mps.h"
#include "launcher/backends/local/reaper.h"
#include "launcher/job/supervisor.h"
#include "pmix-server/server.h"

/* Returns the job's exit status, having said what went wrong. The process is left as it was, so it
 * can run another job afterwards. */
int job_run(const struct launch *launch);

/* The rest is between job.c, which sets the job up, and backend.c, which runs it. */
struct local_backend {
    struct backend backend;
    struct reaper reaper;
    struct server *server; /* NULL under --mpi=none */
    struct nspace *nspace; /* likewise */
    struct words programs; /* by app */
    char *seat_map_file;
    struct mps mps;
    int listener;

    struct event *spawning;
    int spawned;
};

struct local_backend local_backend_create(void);
/* For struct server_owner. */
void local_backend_notify(void *local, const struct error *error);

#endif
