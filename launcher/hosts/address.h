#ifndef HOSTS_ADDRESS_H
#define HOSTS_ADDRESS_H

#include <stdbool.h>

/* Whether an address, or a name that resolves to one, belongs to an interface of this machine.
 * PRRTE takes such a host for its own. A name may cost a query to the name service. */
bool address_is_own(const char *host);

#endif
