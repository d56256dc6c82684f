/* What the MPI libraries of a job on one host talk to: a PMIx server and a PMI-1 server. libpmix
 * allows one a process; every function here is for the thread that started it. */
#ifndef PMIX_SERVER_SERVER_H
#define PMIX_SERVER_SERVER_H

#include <stdio.h>

#include "placement/model/plan.h"

struct server;

/* The most descriptors that the server holds for one rank. */
enum { SERVER_FDS_PER_RANK = 3 };

struct server_job {
    const struct plan *plan;
    hwloc_topology_t topology;    /* of this machine, whatever the plan was made for */
    const char *name;             /* the PMIx namespace */
    const char *folder;           /* for the files of PMIx and the MPI library */
    const struct words *programs; /* the file that each app runs */
    bool tune;                    /* whether to spare the MPI library its probing */
    FILE *settings_log;           /* told of each such setting; or NULL */
};

/* Each sets variables of the calling process, and needs no running server: the first before the
 * ranks' parent is forked, and the second in a rank before exec. */
void server_export_job(const struct server_job *job);
void server_export_rank(const struct server_job *job, int rank);

enum client_state { CLIENT_ABSENT, CLIENT_JOINED, CLIENT_FINALIZED };

struct abort_request {
    int rank, code;
};

/* Borrows job. */
struct server *server_start(const struct server_job *job, struct error *error);
void server_stop(struct server *server);

/* Adds the NAME=VALUE strings through which a rank finds the server. */
void server_invite(struct server *server, int rank, struct words *variables);

/* Readable when a client has joined, asked to abort, sent a message or needs an answer, until
 * server_acknowledge, which answers and prints the messages. It returns -1, having said why, when
 * ranks cannot be served, and the job must end. */
int server_news_fd(const struct server *server);
int server_acknowledge(struct server *server, FILE *messages);

/* A state is in place before the client's call returns, and so before its process ends. */
enum client_state server_client_state(const struct server *server, int rank);
int server_client_joins(const struct server *server, int rank);
/* The first one, if any. */
bool server_abort_request(struct server *server, struct abort_request *request);

#endif
