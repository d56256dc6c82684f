/* How ranks are to be numbered over the seats that a mapper has laid out, and what came of it. */
#ifndef MODEL_RANK_ORDER_H
#define MODEL_RANK_ORDER_H

#include "base/source.h"

enum { MAX_DIMENSIONS = 8 };

/* Its points are numbered from 0, with the last dimension changing fastest. */
struct rank_grid {
    int dimensions;
    int sizes[MAX_DIMENSIONS];
};

/* A grid, or else a file's list. */
struct rank_order {
    int size; /* the ranks that it orders; 0 leaves the mapper's numbering */
    struct rank_grid grid;

    int *ranks; /* by seat; none twice */
    struct source file;
    const char *highest_at, *end_at; /* in the file: its highest rank, and the end of its last */
};

/* Pairs of ranks that are next to each other in the grid. */
struct neighbours {
    long long pairs;
    long long across_hosts, across_sockets; /* the latter within one host */
};

/* Without pairs unless the ranks were ordered by a grid. */
struct order_effect {
    int app;
    struct neighbours before, after;
};

#endif
