/* Connections to an agent on each of some nodes: a child of this process on this machine, and one
 * of the site's remote shell on any other. An agent ends its job when its link closes. */
#ifndef MOAB_LINKS_H
#define MOAB_LINKS_H

#include "moab/message.h"
#include "moab/moab.h"

struct links;

/* Does not wait. A link that cannot be made closes like any other. A node is an index into hosts.
 */
struct links *links_open(const struct moab *moab, const struct words *hosts);
void links_close(struct links *links);

/* The first RPC on a link. It tells the agent which node it is, and which site file to read. */
struct words links_first_rpc(const char *kind, const char *host);
/* Does not wait either, and clears the message. */
void links_send(struct links *links, int node, struct words message);
/* Closes one link, which then gives no more events. */
void links_drop(struct links *links, int node);
bool links_is_open(const struct links *links, int node);

struct link_event {
    enum { LINK_MESSAGE, LINK_CLOSED, LINK_WAKEUP, LINK_TIMEOUT } kind;
    int node;
    struct words message; /* for the caller to clear */
};

/* Waits for an event until a time of monotonic_ms. LINK_WAKEUP means that the descriptor `wakeup`
 * is readable; pass -1 for none. */
struct link_event links_wait(struct links *links, long long deadline, int wakeup);

/* Says that a node does not answer, with the last thing that its remote shell printed. */
int links_explain(const struct links *links, int node, struct error *error);

#endif
