/* TCP sockets that only this user's processes on this host get through. */
#ifndef NODE_LOOPBACK_H
#define NODE_LOOPBACK_H

#include <stdbool.h>

bool loopback_is_up(void);

/* A listening socket on 127.0.0.1 that does not block. Returns -1 and sets errno on failure. */
int loopback_listen(int *port);

/* The next connection, with Nagle's delay off. Those that the kernel says are another user's are
 * closed and passed over. Returns -1 and sets errno, to EAGAIN when none is waiting. */
int loopback_accept(int listener);

/* A connection to a port of 127.0.0.1, with Nagle's delay off. Returns -1 and sets errno. */
int loopback_connect(int port);

#endif
