/* The variables of a job's script. For a process that has become the job's user. */
#ifndef NODE_ENVIRONMENT_H
#define NODE_ENVIRONMENT_H

#include "moab/node/node_job.h"

/* Replaces the whole environment, so that nothing of Moab's shows. program, unless it is NULL, is
 * rankseat-moab, whose rankseat then leads the PATH. */
void environment_of_job(const struct node_job *job, const struct words *rpc, const char *program);

/* Hides all but those of the list, such as "0-1,3", which may be empty. */
void environment_show_gpus(const struct gpus *gpus, const char *list);

#endif
