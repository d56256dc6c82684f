/* The PMIx side of the server. Starting libpmix takes as long as all the rest of a launch, so it
 * waits until a rank calls, or is sure to. */
#ifndef PMIX_SERVER_PMIX_SERVICE_H
#define PMIX_SERVER_PMIX_SERVICE_H

#include "pmix-server/roll.h"

struct service;

struct service_outlook {
    bool called;       /* the ranks are known to be PMIx clients */
    bool no_devices;   /* and to have no use for the machine's I/O devices */
    bool shared_store; /* and to be served best by libpmix 4's store in shared memory */
};

/* Borrows job and roll. */
struct service *service_start(const struct server_job *job, struct roll *roll,
                              struct service_outlook outlook, struct error *error);
/* False when libpmix would not stop, and may still use the roll. */
bool service_stop(struct service *service);

/* Adds the NAME=VALUE strings through which a rank finds the service. */
void service_invite(struct service *service, int rank, struct words *variables);

/* Readable while service_serve has work. */
int service_fd(const struct service *service);
/* Also prints the clients' messages. After a failure there is no more service. */
int service_serve(struct service *service, FILE *messages, struct error *error);

#endif
