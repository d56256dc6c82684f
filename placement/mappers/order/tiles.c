/* A box is cut into strips that all run along one axis. A walk goes up one strip and down the next,
 * layer by layer, and each tile takes the walk's next points. Where a cell of the tile's size
 * divides the box, the best strips give just those cells. Elsewhere, and for tiles of unequal
 * sizes, they give tiles that are nearly as compact. */
#include "placement/mappers/order/tiles.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* A part of the grid. */
struct box {
    struct rank_grid shape;
    int corner; /* its lowest point */
};

struct strips {
    int axis;
    int counts[MAX_DIMENSIONS]; /* side by side in each dimension; 1 along the axis */
    double cut;                 /* an estimate of the pairs of neighbours that the tiles part */
};

static int count_points(const struct rank_grid *grid)
{
    int points = 1;
    for (int i = 0; i < grid->dimensions; i++)
        points *= grid->sizes[i];
    return points;
}

/* Exact when the tiles are equal cells. */
static double estimate_cut(const struct rank_grid *shape, const struct strips *strips, int tile)
{
    int points = count_points(shape), strip_count = 1;
    double sides = 0, layer = 1, widest = 1;
    bool even = true;
    for (int i = 0; i < shape->dimensions; i++) {
        if (i == strips->axis)
            continue;
        double width = (double)shape->sizes[i] / strips->counts[i];
        sides += (double)(strips->counts[i] - 1) * points / shape->sizes[i];
        layer *= width;
        widest = MAX(widest, width);
        strip_count *= strips->counts[i];
        even &= shape->sizes[i] % strips->counts[i] == 0;
    }
    if (layer > tile)
        return INFINITY;
    /* A tile that ends with its strip parts no more pairs. One that ends within a layer parts a
     * row more than the layer. */
    int ends = howmany(points, tile) - (even && points / strip_count % tile == 0 ? strip_count : 1);
    bool whole_layers = even && tile % (int)layer == 0;
    return sides + ends * (layer + (whole_layers ? 0 : layer / widest));
}

/* From one strip, to the fewest that make them narrower. Returns false after the narrowest. */
static bool next_counts(const struct rank_grid *shape, struct strips *strips)
{
    for (int i = shape->dimensions - 1; i >= 0; i--) {
        int width = howmany(shape->sizes[i], strips->counts[i]);
        if (i != strips->axis && width > 1) {
            strips->counts[i] = howmany(shape->sizes[i], width - 1);
            return true;
        }
        strips->counts[i] = 1;
    }
    return false;
}

static struct strips choose_strips(const struct rank_grid *shape, int tile)
{
    struct strips best = {.cut = INFINITY}, strips;
    for (int i = 0; i < MAX_DIMENSIONS; i++)
        strips.counts[i] = 1;
    for (strips.axis = 0; strips.axis < shape->dimensions; strips.axis++) {
        do {
            strips.cut = estimate_cut(shape, &strips, tile);
            if (strips.cut < best.cut)
                best = strips;
        } while (next_counts(shape, &strips));
    }
    return best;
}

struct tiling {
    const struct rank_grid *grid;
    int strides[MAX_DIMENSIONS];
    int *socket_of;

    /* The last walk through a host's box, from its corner. Like hosts need only one. */
    struct rank_grid shape;
    int tile, *walk;
};

/* Lists the first layer of one strip, and returns how many points that has. */
static int list_layer(const struct tiling *tiling, const struct rank_grid *shape,
                      const struct strips *strips, const int *strip, int *layer)
{
    int count = 1;
    layer[0] = 0;
    for (int i = shape->dimensions - 1; i >= 0; i--) {
        if (i == strips->axis)
            continue;
        int from = (int)((long long)strip[i] * shape->sizes[i] / strips->counts[i]),
            to = (int)((strip[i] + 1LL) * shape->sizes[i] / strips->counts[i]);
        /* Downwards, for the first row is overwritten last. */
        for (int row = to - from - 1; row >= 0; row--)
            for (int j = 0; j < count; j++)
                layer[row * count + j] = layer[j] + (from + row) * tiling->strides[i];
        count *= to - from;
    }
    return count;
}

/* Steps to a strip beside this one, turning round at each edge. Returns false after the last. */
static bool next_strip(const struct strips *strips, int dimensions, int *strip, bool *backwards)
{
    for (int i = dimensions - 1; i >= 0; i--) {
        int next = strip[i] + (backwards[i] ? -1 : 1);
        if (next >= 0 && next < strips->counts[i]) {
            strip[i] = next;
            return true;
        }
        backwards[i] = !backwards[i];
    }
    return false;
}

/* All the points of a box, counted from its corner, for the caller to free. */
static int *walk_box(const struct tiling *tiling, const struct rank_grid *shape, int tile)
{
    struct strips strips = choose_strips(shape, tile);
    int points = count_points(shape), length = shape->sizes[strips.axis];
    int *walk = NEW(int, points), *next = walk, *layer = NEW(int, points / length);
    int strip[MAX_DIMENSIONS] = {0};
    bool backwards[MAX_DIMENSIONS] = {false}, upwards = true;
    do {
        int count = list_layer(tiling, shape, &strips, strip, layer);
        for (int step = 0; step < length; step++) {
            int height = (upwards ? step : length - 1 - step) * tiling->strides[strips.axis];
            for (int i = 0; i < count; i++)
                *next++ = height + layer[i];
        }
        upwards = !upwards;
    } while (next_strip(&strips, shape->dimensions, strip, backwards));
    free(layer);
    return walk;
}

static struct box box_around(const struct tiling *tiling, const int *points, int count)
{
    const struct rank_grid *grid = tiling->grid;
    struct box box = {.shape.dimensions = grid->dimensions};
    for (int i = 0; i < grid->dimensions; i++) {
        int low = grid->sizes[i], high = 0;
        for (int j = 0; j < count; j++) {
            int place = points[j] / tiling->strides[i] % grid->sizes[i];
            low = MIN(low, place);
            high = MAX(high, place);
        }
        box.shape.sizes[i] = high - low + 1;
        box.corner += low * tiling->strides[i];
    }
    return box;
}

/* Shares a host's points among its sockets, from `first` to before `end`. */
static void tile_host(struct tiling *tiling, const int *points, int count,
                      const struct socket_load *sockets, int first, int end)
{
    enum { UNSEATED = -1 };
    bool one_socket = end - first == 1;
    for (int i = 0; i < count; i++)
        tiling->socket_of[points[i]] = one_socket ? first : UNSEATED;
    if (one_socket)
        return;

    int tile = 0;
    for (int socket = first; socket < end; socket++)
        tile = MAX(tile, sockets[socket].seats);
    struct box box = box_around(tiling, points, count);
    if (!tiling->walk || tile != tiling->tile ||
        memcmp(&box.shape, &tiling->shape, sizeof box.shape) != 0) {
        free(tiling->walk);
        tiling->walk = walk_box(tiling, &box.shape, tile);
        tiling->shape = box.shape;
        tiling->tile = tile;
    }

    /* The box may also hold points of other hosts. */
    const int *step = tiling->walk;
    for (int socket = first; socket < end; socket++) {
        for (int left = sockets[socket].seats; left > 0; step++) {
            int *owner = &tiling->socket_of[box.corner + *step];
            if (*owner == UNSEATED) {
                *owner = socket;
                left--;
            }
        }
    }
}

/* Returns the seats of the host that has the socket `first`, and sets `end` past its last. */
static int measure_host(const struct socket_load *sockets, int socket_count, int first, int *end)
{
    int seats = 0;
    for (*end = first; *end < socket_count && sockets[*end].host == sockets[first].host; ++*end)
        seats += sockets[*end].seats;
    return seats;
}

void tiles_assign(const struct rank_grid *grid, const struct socket_load *sockets, int socket_count,
                  int *socket_of)
{
    struct tiling tiling = {.grid = grid, .socket_of = socket_of};
    for (int i = grid->dimensions - 1, stride = 1; i >= 0; stride *= grid->sizes[i--])
        tiling.strides[i] = stride;
    memset(socket_of, 0, count_points(grid) * sizeof *socket_of);

    int most_seats = 1;
    for (int first = 0, end; first < socket_count; first = end) {
        int seats = measure_host(sockets, socket_count, first, &end);
        most_seats = MAX(most_seats, seats);
    }
    int *walk = walk_box(&tiling, grid, most_seats);
    for (int first = 0, end, taken = 0; first < socket_count; first = end) {
        int seats = measure_host(sockets, socket_count, first, &end);
        tile_host(&tiling, walk + taken, seats, sockets, first, end);
        taken += seats;
    }
    free(tiling.walk);
    free(walk);
}

struct neighbours tiles_count_neighbours(const struct rank_grid *grid,
                                         const struct socket_load *sockets, const int *socket_of)
{
    struct neighbours found = {0};
    int points = count_points(grid);
    for (int i = grid->dimensions - 1, stride = 1; i >= 0; stride *= grid->sizes[i--]) {
        /* In each run of this length, all but the last `stride` points have a next one. */
        int run = stride * grid->sizes[i];
        for (int start = 0; start < points; start += run) {
            found.pairs += run - stride;
            for (int point = start; point < start + run - stride; point++) {
                int one = socket_of[point], other = socket_of[point + stride];
                if (one != other)
                    ++*(sockets[one].host != sockets[other].host ? &found.across_hosts
                                                                 : &found.across_sockets);
            }
        }
    }
    return found;
}
