/* The detached process on Moab's machine that supervises one run of a job. It holds a link to an
 * agent on each node, enforces the wall-clock limit, and takes the actions that verbs request. */
#ifndef RUN_SUPERVISOR_H
#define RUN_SUPERVISOR_H

#include "moab/moab.h"

/* arguments: the job's ID. stdin is the job's wakeup FIFO. It is started inside the transaction
 * that starts the job, and does nothing unless that commits. */
int supervisor_main(struct moab *moab, char **arguments);

/* Cleans up the nodes of a job whose supervisor has died. arguments: COOKIE USER NODE... */
int clean_up_main(struct moab *moab, char **arguments);

#endif
