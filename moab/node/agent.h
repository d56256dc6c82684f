/* The part that runs on a node. It reads RPCs on stdin and answers on stdout:
 *
 *   describe   answers "facts": the node's attributes and its inventory
 *   ping       answers "alive"
 *   adopt      names the job and its user; the RPCs below concern that job
 *   prepare    makes the job's folder, with its node file and seats
 *   run        starts the script, and later sends "exited"
 *   suspend, resume, end    signal all of the job's processes on this node
 *
 * From "adopt" on, the answer is "done". Any RPC may send "failed", with a reason, before its
 * answer. The agent ends the job by itself when its stdin closes or stays silent too long. */
#ifndef NODE_AGENT_H
#define NODE_AGENT_H

#include "moab/moab.h"

int agent_main(struct moab *moab, char **arguments);

#endif
