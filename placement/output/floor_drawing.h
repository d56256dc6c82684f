/* Draws one node: sockets around NUMA nodes around cores and GPUs. */
#ifndef PLACEMENT_FLOOR_DRAWING_H
#define PLACEMENT_FLOOR_DRAWING_H

#include "placement/output/floor.h"
#include "placement/output/svg.h"

/* What a key has to explain. */
enum mark { MARK_IDLE, MARK_SHARED, MARK_SPARE, MARK_RESERVED, MARK_ABSENT, MARK_EFFICIENCY };

struct canvas {
    FILE *out;
    const struct plan *plan; /* NULL for a node by itself, whose cores are then numbered */
    unsigned marks;          /* a bit for each that has been drawn */
};

/* Both start at room's corner, keep to its width where they can, and return the box taken. */
struct box floor_draw(struct canvas *canvas, const struct floor *floor, struct box room);
struct box floor_draw_key(const struct canvas *canvas, struct box room);

#endif
