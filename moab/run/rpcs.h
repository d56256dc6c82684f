/* What a supervisor tells the agents about its job. node/agent.h lists the orders. */
#ifndef RUN_ORDERS_H
#define RUN_ORDERS_H

#include "moab/store/jobs.h"

struct words order_to_adopt(const struct moab *moab, const struct batch_job *job, const char *node);

/* These two read the store. */
struct words order_to_prepare(struct moab *moab, const struct batch_job *job);
struct words order_to_run(struct moab *moab, const struct batch_job *job);

#endif
