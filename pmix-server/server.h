/* What the MPI libraries on one host talk to: a PMIx server and a PMI-1 server, which run on the
 * caller's event base. libpmix allows one server at a time in a process. */
#ifndef PMIX_SERVER_SERVER_H
#define PMIX_SERVER_SERVER_H

#include <event2/event.h>

#include "pmix-server/node/nspace.h"

/* The most descriptors that the server holds for one rank. */
enum { SERVER_FDS_PER_RANK = 3 };

/* Adds what MPI libraries need to the job's environment, and fills in the last part of job. It
 * needs no server and starts no thread. */
void server_prepare_job(struct server_job *job);
/* Whether any app has variables of its own that bear on its MPI library. */
bool server_app_has_own_settings(const struct plan *plan);

struct server_owner {
    struct event_base *base;
    FILE *messages; /* for those of the clients */
    /* Called when a rank may have aborted or asked to spawn, or a spawned job may have become ready
     * or joined; or with an error, after which the server is of no more use. */
    void (*notify)(void *context, const struct error *error);
    void *context;
};

/* libpmix takes its settings from job, whose ranks are then added like any others. While libpmix
 * runs, environ is that job's environment. server_stop puts it back. */
struct server *server_start(const struct server_owner *owner, const struct server_job *job,
                            struct error *error);
void server_stop(struct server *server);

/* The namespace borrows job, and lasts until it is removed or the server stops. Its ranks may start
 * once it is ready, which the first is at once. */
struct nspace *server_add_nspace(struct server *server, const struct server_job *job,
                                 struct error *error);
/* Makes rank 0 of an MPICH program that was started alone, and now listens on a port of this host.
 * When its connection ends, singleton_gone is set and the owner is notified. */
int server_adopt_singleton(struct nspace *nspace, int port, struct error *error);
/* For a namespace that is ready, and is not the first. */
void server_remove_nspace(struct server *server, struct nspace *nspace);
/* The oldest request to spawn, for the caller to finish before the server stops; or NULL. */
struct spawn_request *server_take_spawn(struct server *server);
/* Adds the NAME=VALUE strings through which a rank finds the server. */
void server_rank_variables(struct server *server, const struct nspace *nspace, int rank,
                           struct words *variables);
/* Handles requests that still wait to be read. MPICH 5 sends an abort and exits at once. */
void server_drain(const struct nspace *nspace);

#endif
