/* PMIx 4.2.4 changed two messages about groups, and says nothing of it in the handshake. Without
 * help, Open MPI 5's sessions fail under Debian 12's libpmix 4.2.2. A wire belongs to one
 * connection. It rewrites those two between a newer client and an older libpmix, and copies all
 * else. */
#ifndef COMPAT_WIRE_H
#define COMPAT_WIRE_H

#include <event2/buffer.h>
#include <pmix.h>

enum sender { SENDER_CLIENT, SENDER_LIBRARY };

struct wire;

struct wire *wire_create(void);
void wire_destroy(struct wire *wire);

/* The client, once its whole greeting has come; before that, NULL. */
const pmix_proc_t *wire_client(const struct wire *wire);

/* Adds to out as much as can be passed on by now, and no part of a greeting. Needs libpmix to be
 * running. */
void wire_translate(struct wire *wire, enum sender sender, const char *bytes, size_t size,
                    struct evbuffer *out);

#endif
