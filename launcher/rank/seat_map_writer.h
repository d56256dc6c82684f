/* Writes the seat map of a plan: see shim/seat_map.h. */
#ifndef RANK_SEAT_MAP_WRITER_H
#define RANK_SEAT_MAP_WRITER_H

#include "launcher/rank/options.h"
#include "placement/model/request.h"
#include "shim/seat_map.h"

/* Where a plan for one host lies within the job of another launcher. */
struct excerpt {
    int job_size;
    const int *ranks; /* in the job, by rank in the plan; -1 when unknown */
    int host_number;
};

struct seat_map_terms {
    const struct rank_options *options;
    const struct plan *plan;
    const struct excerpt *excerpt; /* or NULL */
    const struct words *edits;     /* for every rank, before all others */
    const char *folder;            /* where ranks start; NULL for where they are */
    int shim_flags;
    int port;             /* for a framework's rank 0 to listen on */
    bool external;        /* another launcher has started the ranks, and set their MPI variables */
    bool real_slurm_step; /* then Slurm sets the numbers of the job and the step */
    bool checks_cpus;     /* each host must have the CPUs of its topology */
};

/* For the caller to free. */
struct seat_map *seat_map_create(const struct seat_map_terms *terms, struct error *error);

int seat_map_save(const struct seat_map *seat_map, const char *path, struct error *error);
/* Into a file without a name that lasts as long as this process, through exec too. Returns a path
 * that serves its descendants as well, for the caller to free. */
char *seat_map_keep_open(const struct seat_map *seat_map, struct error *error);

#endif
