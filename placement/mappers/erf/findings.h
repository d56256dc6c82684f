/* What the checks of an ERF find, turned into an error or one warning a check, as the file asks. */
#ifndef ERF_FINDINGS_H
#define ERF_FINDINGS_H

#include "placement/mappers/erf/tree.h"

struct finding {
    struct error first;
    hwloc_bitmap_t other_lines;
    const struct erf_line *first_line;
};

/* Starts with the rest zeroed. */
struct findings {
    const struct erf *erf;
    struct error *error;
    bool overcommit; /* -O allows shared CPUs where the file is silent */
    struct finding of[ERF_CHECK_COUNT];
};

/* Returns -1 when the check's policy makes this an error. */
int findings_add(struct findings *findings, enum erf_check check, const struct erf_line *line,
                 int at, const char *format, ...) PRINTF_LIKE(5);

/* Whether findings_add would have nothing new to say, so that the work to phrase it is spared. */
bool findings_settled(struct findings *findings, enum erf_check check, const struct erf_line *line);

void findings_finish(struct findings *findings, struct warnings *warnings);

#endif
