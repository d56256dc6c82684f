/* Which ranks an ERF puts on which hosts. A unit is one line on one of its hosts. */
#ifndef ERF_UNITS_H
#define ERF_UNITS_H

#include "placement/mappers/erf/tree.h"

struct unit {
    int line, host;
    int first_slot; /* index of its first rank in units.ranks */
};

/* Line by line, then by host as written. */
struct units {
    struct unit *list;
    int count;
    int *ranks;
    int rank_count;
};

int units_find(struct units *units, const struct erf *erf, const struct cluster *cluster,
               int dealt_block, struct error *error);
void units_clear(struct units *units);

#endif
