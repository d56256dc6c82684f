/* The seat map: a plan in the form that reaches the ranks. It is one block of memory that
 * is mapped and not parsed, so that finding a seat takes the same time in a job of any size. Ranks
 * that sit alike on like hosts share one place. It passes between programs of one version alone. */
#ifndef SHIM_SEAT_MAP_H
#define SHIM_SEAT_MAP_H

#include <stdint.h>

#include "shim/rankseat.h"

/* Names the file. */
#define SEAT_MAP_VARIABLE "RANKSEAT_SEAT_MAP"

enum { SEAT_MAP_MAGIC = 0x31545352, SEAT_MAP_SCOPES = RANKSEAT_GPU + 1 };

/* An offset from the start of the seat map; 0 for nothing. */
typedef uint32_t seat_map_ref;

struct seat_map_list {
    uint32_t count;
    seat_map_ref texts[];
};

/* The ranks of a host that share a thing. There are none when this rank has no such thing. */
struct seat_map_share {
    uint32_t leader; /* a local rank */
    uint32_t index, count;
};

struct seat_map_place {
    seat_map_ref cpus, numa_nodes, gpus, gpu_bus_ids;
    seat_map_ref network_device;     /* empty for none; nothing when the launcher has not looked */
    seat_map_ref variables, command; /* lists */
    seat_map_ref folder;
    struct seat_map_share shares[SEAT_MAP_SCOPES];
};

struct seat_map_host {
    seat_map_ref name;
    seat_map_ref online_cpus; /* that it must have, if the plan depends on it */
    seat_map_ref variables;
    uint32_t first_color;
};

struct seat_map_rank {
    seat_map_ref host, place;
};

struct seat_map {
    uint32_t magic, bytes, size;
    seat_map_ref variables;
    struct seat_map_rank ranks[];
};

/* Stays mapped. NULL when the file cannot be read or is no seat map. */
const struct seat_map *seat_map_open(const char *path);
void seat_map_close(const struct seat_map *seat_map);

/* NULL for nothing. */
const void *seat_map_at(const struct seat_map *seat_map, seat_map_ref ref);
/* NULL for a rank that the seat map does not hold, or for no seat map. */
const struct seat_map_place *seat_map_place(const struct seat_map *seat_map, int rank);
const struct seat_map_host *seat_map_host(const struct seat_map *seat_map, int rank);

#endif
