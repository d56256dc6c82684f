/* A node's hardware as JSON, for the way from the node to the launcher. Like nodes give equal
 * texts. */
#ifndef HOSTS_DESCRIPTION_H
#define HOSTS_DESCRIPTION_H

#include "placement/model/machine.h"

/* For the caller to free. */
char *description_write(const struct machine *machine);
struct machine *description_read(const char *text, struct error *error);

#endif
