/* The crew on this machine: the keeper parents the ranks, and our own server wires them up. */
#ifndef LAUNCHER_LOCAL_CREW_H
#define LAUNCHER_LOCAL_CREW_H

#include "launcher/job/keeper.h"
#include "launcher/job/streams.h"
#include "launcher/job/supervision.h"

struct local_crew {
    struct crew crew;
    /* For the owner to fill in before the job is supervised. */
    struct keeper keeper;
    struct server *server; /* NULL under --mpi=none */
    struct streams *streams;
    int listener;

    struct event *spawning;
    int spawned;
};

struct local_crew local_crew_create(void);

#endif
