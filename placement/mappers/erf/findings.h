/* The results of an ERF's checks. The file's policy makes each an error, one warning, or nothing.
 */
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

/* True when findings_add would say nothing, so that the caller need not build the message. */
bool findings_settled(struct findings *findings, enum erf_check check, const struct erf_line *line);

void findings_finish(struct findings *findings, struct warnings *warnings);

#endif
