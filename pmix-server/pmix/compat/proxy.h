/* Ranks connect to this port in place of libpmix's, and it passes their bytes on. It lets libpmix
 * start only when a rank connects, keeps other users out, and acknowledges at once: libpmix leaves
 * Nagle's algorithm on, and would wait 40 ms for a delayed acknowledgement in every Open MPI job.
 *
 * It also tells libpmix of lost clients one at a time. When libpmix 5.0 finds two at once, it
 * completes a fence of theirs twice, and then uses freed memory. */
#ifndef COMPAT_PROXY_H
#define COMPAT_PROXY_H

#include <event2/event.h>
#include <netinet/in.h>
#include <pmix.h>

/* With +1 when a client has greeted, and -1 when it has closed. It may name any process. Returns
 * whether that client has finalized. */
typedef bool proxy_counter(void *argument, const pmix_proc_t *client, int change);

/* on_client is called while a rank waits for proxy_accept. Returns NULL and sets errno on failure.
 */
struct proxy *proxy_open(struct event_base *base, event_callback_fn on_client, proxy_counter *count,
                         void *argument);
/* Only when libpmix has stopped, since this closes all connections at once. */
void proxy_close(struct proxy *proxy);
/* Takes no more ranks. */
void proxy_refuse(struct proxy *proxy);
int proxy_port(const struct proxy *proxy);

/* Takes one rank, which is connected to libpmix once it has greeted. Returns -1 and sets errno on
 * failure. */
int proxy_accept(struct proxy *proxy, const struct sockaddr_in *library);

#endif
