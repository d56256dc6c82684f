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

/* An order that also tells an agent which node it is, and which site file to read. */
struct words links_first_order(const char *kind, const char *host);
/* Does not wait either, and clears the message. */
void links_send(struct links *links, int node, struct words message);
/* Closes one link, of which no more is heard. */
void links_drop(struct links *links, int node);
bool links_is_open(const struct links *links, int node);

struct link_news {
    enum { LINK_MESSAGE, LINK_CLOSED, LINK_BELL, LINK_SILENCE } kind;
    int node;
    struct words message; /* for the caller to clear */
};

/* Waits for news until a time of monotonic_ms. LINK_BELL says that the file bell, unless it is -1,
 * can be read. */
struct link_news links_hear(struct links *links, long long deadline, int bell);

/* Says that a node does not answer, with the last thing that its remote shell printed. */
int links_explain(const struct links *links, int node, struct error *error);

#endif
