/* A namespace: the ranks of one MPI_COMM_WORLD, and which of them have joined, finalized or
 * aborted, over PMIx or PMI-1. Its clients and its abort are safe to use from any thread. */
#ifndef NODE_NSPACE_H
#define NODE_NSPACE_H

#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>

#include "base/environment.h"
#include "placement/model/plan.h"
#include "pmix-server/node/spawn.h"

/* Borrows everything. */
struct server_job {
    const struct plan *plan;
    hwloc_topology_t topology;       /* of this machine, whatever the plan was made for */
    const char *name;                /* the PMIx namespace */
    const char *folder;              /* for the files of PMIx and the MPI library */
    const char *work_folder;         /* of the ranks, from the root */
    const struct words *programs;    /* the file that each app runs */
    const struct linked *linked;     /* their libraries; NULL if those are yet to be found */
    struct environment *environment; /* that all ranks start from */
    bool tune;                       /* whether to spare the MPI library its probing */
    bool no_shim;                    /* which would do most of that in the ranks */
    FILE *settings_log;              /* told of each such setting; or NULL */
    int universe_size;
    const char *parent; /* the namespace of the rank that has spawned the job; or NULL */
    int parent_rank;
    const struct words *preput; /* of its request, read while the job is added; or NULL */

    /* Found by server_prepare_job. */
    bool crowded;      /* ranks outnumber their CPUs */
    bool uses_pmix;    /* the ranks are known to be PMIx clients */
    bool no_devices;   /* they have no use for the machine's I/O devices */
    bool shared_store; /* they start fastest with libpmix 4's store in shared memory */
};

enum client_state { CLIENT_ABSENT, CLIENT_JOINED, CLIENT_FINALIZED };

/* A state is in place before the client's call returns, and so before its process ends. */
struct client {
    _Atomic enum client_state state;
    atomic_int joins;
    atomic_int pid; /* 0 until the rank has started */

    /* For the main thread alone. */
    int connections; /* to PMIx */
    bool hung_up;    /* the last of them has closed before the client finalized */
    pid_t mpi_pid;   /* the process that has called MPI_Init, if the shim has told; or 0 */
};

/* The abort code for a client that runs on without its connection, and so can never finalize. */
enum { ABORT_HUNG_UP = INT_MIN };

struct nspace {
    const struct server_job *job;
    struct client *clients; /* by rank */
    struct pmi1 *pmi1;
    struct spawn_queue *spawns;
    struct nspace *next;

    struct registration *registration; /* with libpmix, while that is under way */
    bool shrunk;                       /* by connect_leak_shrink */
    bool singleton_gone;               /* see server_adopt_singleton */
    bool ready;                        /* its ranks may start */

    int wakeup_fd; /* an eventfd, written to at an abort and when a spawned rank joins */
    atomic_bool abort_claimed, aborted;
    int abort_rank, abort_code; /* of the first request; valid once aborted is set */
};

/* In the list that starts at first. NULL when there is none. */
struct nspace *nspace_find(struct nspace *first, const char *name);
void nspace_join(struct nspace *nspace, int rank);
void nspace_finalize(struct nspace *nspace, int rank);
void nspace_abort(struct nspace *nspace, int rank, int code);

#endif
