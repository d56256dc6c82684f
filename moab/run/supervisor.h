/* The detached process on Moab's machine that sees one run of a job through: it holds a link to an
 * agent on each of the job's nodes, keeps the wall clock, and carries out the verbs' wishes. */
#ifndef RUN_SUPERVISOR_H
#define RUN_SUPERVISOR_H

#include "moab/moab.h"

/* arguments: the job's ID. stdin is its bell. It is started inside the transaction that starts the
 * job, and does nothing unless that commits. */
int supervisor_main(struct moab *moab, char **arguments);

#endif
