/* What the two halves of the PMI-1 server share: pmi1.c moves lines, requests.c answers them. */
#ifndef PMIX_SERVER_PMI1_REQUESTS_H
#define PMIX_SERVER_PMI1_REQUESTS_H

#include <jansson.h>
#include <sys/queue.h>

#include "pmix-server/pmi1/pmi1.h"
#include "pmix-server/pmi1/spawn_lines.h"

struct connection {
    LIST_ENTRY(connection) link;
    struct pmi1 *pmi1;
    int fd;
    struct event *readable;
    struct evbuffer *input;
    int rank; /* -1 until it has shown its ID */
    bool finalized, singleton;
    struct spawn_lines spawn_lines;
    struct spawn_request *awaited; /* or NULL */
};

struct barrier {
    LIST_ENTRY(barrier) link;
    char *group; /* as the clients spell it; empty for the whole job */
    struct connection **waiting;
    int count;
};

struct pmi1_rank {
    int id;          /* its password */
    int connections; /* that are open, and not finalized */
};

struct pmi1 {
    const struct server_job *job;
    struct nspace *nspace;
    struct pmi1 *first; /* the launch's own, which keeps what all namespaces share */
    struct event *accepting;
    int listener, port;
    struct pmi1_rank *ranks;
    LIST_HEAD(, connection) connections;
    LIST_HEAD(, barrier) barriers;
    json_t *values, *services; /* strings by key, which need not be UTF-8 */
};

/* Opens the talk with a singleton, as rank 0. */
bool requests_greet_singleton(struct pmi1 *pmi1, struct connection *client);
/* False when the line breaks the protocol, and the connection must be closed. */
bool requests_answer(struct pmi1 *pmi1, struct connection *client, char *text);
/* For a connection that is about to be closed. */
void requests_forget(struct pmi1 *pmi1, struct connection *client);

#endif
