/* The part that runs on a node. It takes orders on stdin and answers on stdout:
 *
 *   describe   "facts": the node's attributes and its stock
 *   adopt      says whose job this is; the orders below concern that job
 *   prepare    makes the job's folder, with its node file and seats
 *   run        starts the script, which later gives "exited"
 *   suspend, resume, end    reach all of the job's processes on this node
 *   ping       "alive"
 *
 * The others are answered by "done". Any may give "failed", with a reason, before its answer. The
 * agent ends the job by itself when its stdin closes or falls silent. */
#ifndef NODE_AGENT_H
#define NODE_AGENT_H

#include "moab/moab.h"

int agent_main(struct moab *moab, char **arguments);

#endif
