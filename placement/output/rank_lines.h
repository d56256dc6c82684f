/* Fast output of one line for each rank. It buffers without printf, and formats each binding once
 * for all the ranks that have it. */
#ifndef PLACEMENT_RANK_LINES_H
#define PLACEMENT_RANK_LINES_H

#include <stdio.h>

#include "base/hash_table.h"
#include "placement/model/plan.h"

/* Adds words that depend on the rank's binding, its node and its host's GPUs alone. */
typedef void binding_describer(const struct plan *plan, int rank, struct words *words);

/* Starts with the rest zeroed. */
struct rank_lines {
    const struct plan *plan;
    binding_describer *describe;
    FILE *out;

    struct hash_table descriptions;
    size_t length;
    char buffer[1 << 15];
};

char *const *rank_lines_describe(struct rank_lines *lines, int rank);

/* Each returns how many bytes it has added. */
int rank_lines_add(struct rank_lines *lines, const char *text);
int rank_lines_add_number(struct rank_lines *lines, int number); /* from 0 */

void rank_lines_flush(struct rank_lines *lines);
/* Flushes, too. */
void rank_lines_close(struct rank_lines *lines);

#endif
