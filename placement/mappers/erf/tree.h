/* An ERF as it was written. Places are offsets into the text, to keep a million lines small. */
#ifndef ERF_TREE_H
#define ERF_TREE_H

#include "placement/mappers/erf/erf.h"

enum erf_check {
    ERF_OVERLAP,
    ERF_SHARED_CPU,
    ERF_SHARED_GPU,
    ERF_SHARED_MEMORY,
    ERF_MISSING_CPU,
    ERF_MISSING_GPU,
    ERF_MISSING_MEMORY,
    ERF_CHECK_COUNT,
};

/* The preamble key that sets a check's policy. */
const char *erf_check_key(enum erf_check check);

/* An unstated policy acts as ERF_ERROR. */
enum erf_policy { ERF_UNSTATED, ERF_ERROR, ERF_WARN, ERF_ALLOW };

enum erf_span_kind {
    SPAN_RANGE, /* first to last */
    SPAN_DEPTH, /* first and the next valid ones, last - first + 1 in all */
    SPAN_ALL,
    SPAN_NAME, /* a host name at `at`, perhaps with brackets */
};

struct erf_span {
    int first, last;
    unsigned at : 29; /* which MAX_FILE_MIB leaves room for */
    unsigned kind : 2;
    bool opens_group : 1;
};

/* A run of the file's spans. */
struct erf_list {
    int first, count;
};

struct erf_line {
    int at;
    int rank_count; /* on each of its hosts */
    int app;
    struct erf_list ranks; /* empty in the count form */
    struct erf_list hosts, cpus, gpus, memory;
};

struct erf_app {
    struct words command;
    int at;
};

struct erf {
    struct source source;
    enum erf_policy policies[ERF_CHECK_COUNT];
    enum erf_numbering numbering;
    int dealt_block; /* 0 when unstated */

    struct erf_app *apps;
    struct erf_line *lines;
    struct erf_span *spans;
    int app_count, line_count, span_count;
};

#define FOR_EACH_SPAN(span, erf, list)                                                             \
    for (const struct erf_span *span = (erf)->spans + (list).first;                                \
         (span) != (erf)->spans + (list).first + (list).count; (span)++)

static inline const char *erf_text(const struct erf *erf, int at)
{
    return erf->source.text + at;
}

#endif
