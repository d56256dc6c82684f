/* PMIx 4.2.4 changed two messages about groups, and says nothing of it in the handshake. Without
 * help, Open MPI 5's sessions fail under Debian 12's libpmix 4.2.2. An interpreter stands in one
 * connection, rewrites those two between a newer client and an older libpmix, and copies all else.
 */
#ifndef PMIX_SERVER_PMIX_INTERPRETER_H
#define PMIX_SERVER_PMIX_INTERPRETER_H

#include <event2/buffer.h>

enum speaker { SPEAKER_CLIENT, SPEAKER_LIBRARY };

struct interpreter;

struct interpreter *interpreter_create(void);
void interpreter_destroy(struct interpreter *interpreter);

/* Adds to out as much as can be passed on by now. Needs libpmix to be running. */
void interpreter_hear(struct interpreter *interpreter, enum speaker speaker, const char *bytes,
                      size_t size, struct evbuffer *out);

#endif
