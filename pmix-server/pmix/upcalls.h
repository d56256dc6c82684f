/* What libpmix asks of its host, on a thread of its own. Any request without a function here, such
 * as for an allocation, it refuses as not supported. */
#ifndef PMIX_SERVER_PMIX_UPCALLS_H
#define PMIX_SERVER_PMIX_UPCALLS_H

#include <pmix_server.h>
#include <pthread.h>

#include "pmix-server/node/nspace.h"
#include "pmix-server/pmix/names.h"

struct upcalls {
    pthread_mutex_t nspaces_lock; /* held to change the list, and by libpmix's thread to read it */
    struct nspace *nspaces;
    struct spawn_queue spawns;
    struct names *names;
    int wakeup_fd; /* an eventfd, written to when a client has sent a message */
    size_t groups;

    pthread_mutex_t lock; /* of the messages */
    struct message *messages;
    int message_count;
    char *last_printed;
};

/* Borrows state until libpmix has stopped. */
pmix_server_module_t *upcalls_begin(struct upcalls *state);
/* Each client waits until its message is printed. */
void upcalls_print_messages(struct upcalls *state, FILE *out);

#endif
