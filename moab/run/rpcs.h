/* The RPCs that a supervisor sends to its job's agents. node/agent.h describes them. */
#ifndef RUN_RPCS_H
#define RUN_RPCS_H

#include "moab/store/jobs.h"

struct words rpc_attach(const struct moab *moab, const struct batch_job *job, const char *node);

/* These two read the store. */
struct words rpc_prepare(struct moab *moab, const struct batch_job *job);
struct words rpc_run(struct moab *moab, const struct batch_job *job);

#endif
