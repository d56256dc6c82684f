/* When two jobs connect, libpmix (4.2.2 to 5.0.8 at least) packs each one's data for the ranks of
 * the other, and never frees those copies. Most of that data is the topology as XML, which can be
 * a megabyte. */
#ifndef COMPAT_CONNECT_LEAK_H
#define COMPAT_CONNECT_LEAK_H

#include "pmix-server/node/nspace.h"

/* Takes the XML out of a job's data, once its ranks have their copies. A client that comes later
 * maps the shared topology or discovers its own. Does not wait, so an upcall may use it. */
void connect_leak_shrink(const struct server_job *job);

#endif
