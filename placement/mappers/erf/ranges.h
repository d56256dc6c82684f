/* Ranges of memory in MiB, each with an owner. Bitmaps of MiB would be too large. */
#ifndef ERF_RANGES_H
#define ERF_RANGES_H

#include <stdbool.h>

struct erf_line;

struct range {
    int first, last;
    int owner;
    const struct erf_line *line;
};

/* Starts zeroed. */
struct ranges {
    struct range *list;
    int count;
};

void ranges_add(struct ranges *ranges, int first, int last, int owner, const struct erf_line *line);
void ranges_clear(struct ranges *ranges);

/* Joins ranges that touch, whoever owns them, so that equal memory compares equal. */
void ranges_merge(struct ranges *ranges);
bool ranges_equal(const struct ranges *a, const struct ranges *b);

/* The ranges that overlap one of another owner, each with the later of the two lines. */
struct ranges ranges_overlaps(struct ranges *ranges);

#endif
