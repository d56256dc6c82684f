/* What a rank and its descendants have used. */
#ifndef USAGE_USAGE_H
#define USAGE_USAGE_H

#include <hwloc.h>
#include <jansson.h>
#include <stdbool.h>

enum { USAGE_UNKNOWN = -1 };

/* All zero for a rank that was never sampled. Times of threads are summed over the threads. */
struct usage {
    double seconds; /* since its start */
    double cpu_seconds;
    double wait_seconds; /* runnable, with no CPU; or USAGE_UNKNOWN */
    double peak_mib;     /* or USAGE_UNKNOWN */
    int cores;           /* of its seat */

    /* The part of the wait that came of more busy threads than they had CPUs, and both counts when
     * that was at its worst. */
    double crowded_seconds;
    int busy_threads, busy_cpus;

    double quota_cpus;      /* of its cgroup; 0 for none */
    double throttled_share; /* of the quota's periods, in which the cgroup was held back */
};

static inline bool usage_is_known(const struct usage *usage)
{
    return usage->seconds > 0;
}

/* One line, for the caller to free. */
char *usage_format(const struct usage *usage);
/* All zero for any other text, and for NULL. */
struct usage usage_parse(const char *text);
/* As docs/json.md describes it. */
json_t *usage_json(const struct usage *usage);

/* A row of the table, and what the diagnosis needs. It borrows all. */
struct rank_usage {
    int rank;
    const char *host;
    hwloc_const_cpuset_t cpus;
    bool has_gpus;
    struct usage usage;
};

/* Like ranks of a large job share a row. */
void usage_write_table(const struct rank_usage *ranks, int count, FILE *out);

#endif
