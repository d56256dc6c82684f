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

/* The rest is between job.c, which sets the job up, backend.c, which runs it, and spawns.c. */

/* The launch's own ranks, or those of one spawn. */
struct local_world {
    struct local_world *next; /* in the order of their ranks' numbers */
    struct local_backend *local;
    const struct plan *plan;
    int first;             /* as in struct world */
    struct nspace *nspace; /* NULL under --mpi=none */
    struct words programs; /* by app */
    char *seat_map_file;
    int listener;
    struct spawn *spawn; /* NULL for the launch's own */
};

struct local_backend {
    struct backend backend;
    struct reaper reaper;
    struct server *server; /* NULL under --mpi=none */
    struct spawns *spawns;
    struct local_world own; /* heads the list */
    struct mps mps;

    struct event *starting;
    int started; /* ranks, of all worlds */
    bool finish_ordered;
    pid_t singleton; /* the launcher's parent while that is rank 0; otherwise 0 */
};

struct local_backend local_backend_create(void);
/* For struct server_owner. */
void local_backend_notify(void *local, const struct error *error);
/* Takes the observations of a struct local_world. */
CALLBACK(local_backend_on_observation);
/* Whether the launcher can serve so many ranks at once. */
int local_check_size(const struct job_options *options, int size, struct error *error);

#endif
