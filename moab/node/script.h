/* A job's script, on the job's first node. */
#ifndef NODE_SCRIPT_H
#define NODE_SCRIPT_H

#include "moab/node/tenant.h"

/* order is "run". Returns the script's pid, or -1 if anything before its first line has failed. */
pid_t script_start(const struct tenant *tenant, struct moab *moab, const struct words *order);

/* Says in the job's error file why it was ended, if the user can write that file. */
void script_tell_user(const struct tenant *tenant, const struct words *order, const char *reason);

#endif
