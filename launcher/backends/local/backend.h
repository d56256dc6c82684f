/* The backend on this machine: the reaper parents the ranks, and our own server wires them up. */
#ifndef LOCAL_BACKEND_H
#define LOCAL_BACKEND_H

#include "launcher/backends/local/reaper.h"
#include "launcher/io/streams.h"
#include "launcher/job/supervision.h"

struct local_backend {
    struct backend backend;
    /* For the owner to fill in before the job is supervised. */
    struct reaper reaper;
    struct server *server; /* NULL under --mpi=none */
    struct streams *streams;
    int listener;

    struct event *spawning;
    int spawned;
};

struct local_backend local_backend_create(void);

#endif
