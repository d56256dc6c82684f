/* The value of --rank-order, and Cray's MPICH_RANK_ORDER file. */
#ifndef ORDER_SYNTAX_H
#define ORDER_SYNTAX_H

#include "placement/model/rank_order.h"

/* "grid:AxBxC", "grid-fortran:AxBxC" or "file:FILE". Replaces what order held. */
int rank_order_parse(struct rank_order *order, const char *text, struct error *error);

#endif
