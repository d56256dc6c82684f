/* Cuts a grid into a compact tile for each host, and each of those into a tile for each socket. */
#ifndef ORDER_TILES_H
#define ORDER_TILES_H

#include "placement/model/rank_order.h"

/* The seats on one socket. In a list, those of one host stand together. */
struct socket_load {
    int host, seats;
};

/* Gives each point of the grid a socket, by its index. There are as many seats as points. */
void tiles_assign(const struct rank_grid *grid, const struct socket_load *sockets, int socket_count,
                  int *socket_of);

struct neighbours tiles_count_neighbours(const struct rank_grid *grid,
                                         const struct socket_load *sockets, const int *socket_of);

#endif
