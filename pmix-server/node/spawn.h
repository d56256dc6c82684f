/* A rank's request to start more ranks, from PMIx or PMI-1, and the queue in which it waits. */
#ifndef NODE_SPAWN_H
#define NODE_SPAWN_H

#include <pthread.h>
#include <sys/queue.h>

#include "base/words.h"

struct spawn_app {
    struct words argv;
    int count;
    struct words variables; /* NAME=VALUE */
    struct words info;      /* keys as MPI spells them, each followed by its value */
};

struct spawn_request {
    STAILQ_ENTRY(spawn_request) link;
    char *nspace; /* of the rank that asks */
    int rank;
    struct spawn_app *apps;
    int app_count;
    bool expects_mpi;    /* the rank will wait for the children to call MPI_Init */
    struct words preput; /* for the children's PMI-1 store: keys, each followed by its value */

    /* Gets the children's namespace, or NULL for a failure. Is NULL when nobody waits any more. */
    void (*answer)(void *client, const char *nspace);
    void *client;
};

/* Takes over request, which may be NULL. */
void spawn_request_destroy(struct spawn_request *request);
/* Answers it, and destroys it. */
void spawn_request_finish(struct spawn_request *request, const char *nspace);

/* Safe to use from any thread. */
struct spawn_queue {
    pthread_mutex_t lock;
    STAILQ_HEAD(, spawn_request) requests;
    int wakeup_fd; /* an eventfd, written to for each request */
};

void spawn_queue_init(struct spawn_queue *queue, int wakeup_fd);
void spawn_queue_add(struct spawn_queue *queue, struct spawn_request *request);
/* NULL when it is empty. */
struct spawn_request *spawn_queue_take(struct spawn_queue *queue);

#endif
