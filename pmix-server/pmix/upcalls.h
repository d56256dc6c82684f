/* What libpmix asks of its host, on a thread of its own. Any request without a function here, such
 * as spawn, it refuses as not supported. */
#ifndef PMIX_SERVER_PMIX_UPCALLS_H
#define PMIX_SERVER_PMIX_UPCALLS_H

#include <pmix_server.h>

#include "pmix-server/pmix/names.h"
#include "pmix-server/roll.h"

/* Borrows all. Rings bell, an eventfd, when a client has sent a message. */
pmix_server_module_t *upcalls_begin(const struct server_job *job, struct roll *roll,
                                    struct names *names, int bell);
/* Each client waits until its message is printed. */
void upcalls_print_messages(FILE *out);
/* After libpmix has stopped. */
void upcalls_end(void);

#endif
