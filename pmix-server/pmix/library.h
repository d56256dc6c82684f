/* libpmix as a server: starting it, stopping it, and what its clients must be told. */
#ifndef PMIX_LIBRARY_H
#define PMIX_LIBRARY_H

#include <netinet/in.h>
#include <pmix_server.h>

#include "pmix-server/node/nspace.h"

/* Borrows job for its settings, and starts nothing. To be called while few descriptors are open. */
struct library *library_create(const struct server_job *job);
/* False when libpmix's thread is stuck, which must not keep the launcher from ending. */
bool library_destroy(struct library *library);

/* Whether ranks may start before libpmix does. */
bool library_can_wait(const struct library *library);
/* Also registers each namespace of the list. */
int library_start(struct library *library, pmix_server_module_t *upcalls,
                  const struct nspace *nspaces, struct error *error);
/* Registers a job with the running libpmix, on a thread of its own: libpmix serves nobody while it
 * waits for a client's greeting, which the caller's thread may have to pass on. Writes to the
 * eventfd when it is done. */
struct registration *library_begin_registration(const struct library *library,
                                                const struct server_job *job, int wakeup_fd);
bool registration_is_done(const struct registration *registration);
/* Waits for it, and frees it. */
int registration_end(struct registration *registration, struct error *error);
/* Has libpmix forget a job, and does not wait. */
void library_deregister(const struct library *library, const struct server_job *job);
/* Where it listens; NULL until it is started. */
const struct sockaddr_in *library_address(const struct library *library);

/* Adds a rank's NAME=VALUE strings, which lead it to port. It need not have been started. */
void library_rank_variables(const struct library *library, const struct server_job *job, int rank,
                            int port, struct words *variables);

#endif
