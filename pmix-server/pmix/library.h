/* libpmix as the server of one job: starting it, stopping it, and what its clients must be told. */
#ifndef PMIX_SERVER_PMIX_LIBRARY_H
#define PMIX_SERVER_PMIX_LIBRARY_H

#include <netinet/in.h>
#include <pmix_server.h>

#include "pmix-server/server.h"

/* The one data store that clients of every PMIx version share, and that needs no files. */
#define DATA_STORE "hash"

struct library;

/* Borrows job, and starts nothing. To be called while few descriptors are open. */
struct library *library_create(const struct server_job *job);
/* False when libpmix's thread is stuck, which must not keep the launcher from ending. */
bool library_destroy(struct library *library);

/* with_devices has it tell the ranks of the machine's I/O devices. */
int library_start(struct library *library, pmix_server_module_t *upcalls, bool with_devices,
                  struct error *error);
/* Where it listens; NULL until it is started. */
const struct sockaddr_in *library_address(const struct library *library);

/* Adds a rank's NAME=VALUE strings, which lead it to port. It need not have been started. */
void library_add_variables(const struct library *library, int rank, int port,
                           struct words *variables);

#endif
