/* Ranges of memory with their owners. As bitmaps of MiB they would be too large. */
#ifndef ERF_CLAIMS_H
#define ERF_CLAIMS_H

#include <stdbool.h>

struct erf_line;

struct claim {
    int first, last;
    int owner;
    const struct erf_line *line;
};

/* Starts zeroed. */
struct claims {
    struct claim *list;
    int count;
};

void claims_add(struct claims *claims, int first, int last, int owner, const struct erf_line *line);
void claims_clear(struct claims *claims);

/* Joins ranges that touch, whoever owns them, so that equal memory compares equal. */
void claims_merge(struct claims *claims);
bool claims_equal(const struct claims *a, const struct claims *b);

/* Where the ranges of different owners meet, each with the later of the two lines. */
struct claims claims_clashes(struct claims *claims);

#endif
