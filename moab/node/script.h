/* A job's script, on the job's first node. */
#ifndef NODE_SCRIPT_H
#define NODE_SCRIPT_H

#include "moab/node/node_job.h"

/* Takes the RPC "run". Returns the script's pid, or -1 if it could not be started. */
pid_t script_start(const struct node_job *job, struct moab *moab, const struct words *rpc);

/* Says in the job's error file why it was ended, if the user can write that file. */
void script_tell_user(const struct node_job *job, const struct words *rpc, const char *reason);

#endif
