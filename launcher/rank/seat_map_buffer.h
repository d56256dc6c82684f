/* The bytes of a seat map while it is drawn up. What is stored twice takes room once. */
#ifndef RANK_SEAT_MAP_BUFFER_H
#define RANK_SEAT_MAP_BUFFER_H

#include <stdio.h>

#include "base/text.h"
#include "base/words.h"
#include "shim/seat_map.h"

struct seat_map_buffer {
    struct text text;
    void *known;
};

/* Leaves room for the head and its table of ranks. */
void seat_map_buffer_open(struct seat_map_buffer *pages, int ranks);
/* For the caller to free; NULL when it is too large to be addressed. */
struct seat_map *seat_map_buffer_close(struct seat_map_buffer *pages);

seat_map_ref seat_map_store(struct seat_map_buffer *pages, const void *bytes, size_t size);
seat_map_ref seat_map_store_text(struct seat_map_buffer *pages, const char *text);
/* Each takes over its argument. */
seat_map_ref seat_map_take_text(struct seat_map_buffer *pages, char *text);
seat_map_ref seat_map_take_list(struct seat_map_buffer *pages, struct words *words);

#endif
