/* The planner's step that carries out --rank-order, whichever mapper laid the seats out. */
#ifndef ORDER_RENUMBER_H
#define ORDER_RENUMBER_H

#include "placement/model/plan.h"

/* Moves the ranks of one app among that app's seats, each of which keeps its CPUs, GPUs, memory and
 * resource set. The caller then numbers the local ranks again. */
int rank_order_apply(struct plan *plan, const struct rank_order *order, struct error *error);

#endif
