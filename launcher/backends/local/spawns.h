/* Ranks that other ranks spawn: each request gets seats, a plan and a namespace, and is answered
 * once all its ranks have reached MPI_Init, or one has ended before that. backend.c starts them. */
#ifndef LOCAL_SPAWNS_H
#define LOCAL_SPAWNS_H

#include "launcher/backends/local/backend.h"

struct spawns;
struct spawn;

/* Borrows all three. Spawned jobs are served as `served` is. */
struct spawns *spawns_create(struct local_backend *local, const struct launch *launch,
                             const struct server_job *served);
/* Before the server stops: fails the requests that still wait. */
void spawns_stop(struct spawns *spawns);
/* After it has. */
void spawns_destroy(struct spawns *spawns);

int spawns_universe_size(const struct spawns *spawns);
/* Takes new requests, which adds worlds to the backend, and answers those that are due. */
void spawns_advance(struct spawns *spawns);

int spawn_open_streams(const struct spawn *spawn, int rank, int fds[3], struct error *error);
/* The rank of plan_universe whose GPUs a spawned rank has. */
int spawn_gpu_holder(const struct spawn *spawn, int rank);
void spawn_rank_started(struct spawn *spawn, int rank);
/* Tells the supervisor too. After its last rank, the spawn and its world are gone. */
void spawn_rank_ended(struct spawn *spawn, int rank, int wait_status);

#endif
