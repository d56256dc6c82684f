/* The seating chart: a plan in the form that reaches the ranks. It is one block of memory that is
 * mapped and not parsed, so that finding a seat takes the same time in a job of any size. Ranks
 * that sit alike on like hosts share one place. It passes between programs of one version alone. */
#ifndef SHIM_CHART_H
#define SHIM_CHART_H

#include <stdint.h>

#include "shim/rankseat.h"

/* Names the file. */
#define CHART_VARIABLE "RANKSEAT_CHART"

enum { CHART_MAGIC = 0x31545352, CHART_SCOPES = RANKSEAT_GPU + 1 };

/* An offset from the start of the chart; 0 for nothing. */
typedef uint32_t chart_ref;

struct chart_list {
    uint32_t count;
    chart_ref texts[];
};

/* The ranks of a host that share a thing. There are none when this rank has no such thing. */
struct chart_share {
    uint32_t leader; /* a local rank */
    uint32_t index, count;
};

struct chart_place {
    chart_ref cpus, numa_nodes, gpus, gpu_bus_ids;
    chart_ref variables, command; /* lists */
    chart_ref folder;
    struct chart_share shares[CHART_SCOPES];
};

struct chart_host {
    chart_ref name;
    chart_ref online_cpus; /* that it must have, if the plan depends on it */
    chart_ref variables;
    uint32_t first_color;
};

struct chart_rank {
    chart_ref host, place;
};

struct chart {
    uint32_t magic, bytes, size;
    chart_ref variables;
    struct chart_rank ranks[];
};

/* Stays mapped. NULL when the file cannot be read or is no chart. */
const struct chart *chart_map(const char *path);

/* NULL for nothing. */
const void *chart_at(const struct chart *chart, chart_ref ref);
/* NULL for a rank that the chart does not hold, or for no chart. */
const struct chart_place *chart_place(const struct chart *chart, int rank);
const struct chart_host *chart_host(const struct chart *chart, int rank);

#endif
