/* Clearing up after a job whose agents may have died, by means of new ones. */
#ifndef RUN_SWEEP_H
#define RUN_SWEEP_H

#include "moab/store/jobs.h"

/* Ends the job's processes and removes its folder, on those of the nodes that answer. */
void sweep_nodes(const struct moab *moab, const struct batch_job *job, const struct words *nodes);

/* arguments: COOKIE USER NODE... */
int sweep_main(struct moab *moab, char **arguments);

#endif
