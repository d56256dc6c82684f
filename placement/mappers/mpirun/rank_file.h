/* Open MPI's rank files, whose lines read "rank 0=n1 slot=1:0-2". */
#ifndef MPIRUN_RANK_FILE_H
#define MPIRUN_RANK_FILE_H

#include "placement/mappers/mpirun/mapping.h"

/* Its pointers lead into the file's text. */
struct rank_line {
    int rank;
    const char *start;
    const char *host, *host_end;
    int host_index;    /* of "+n2"; -1 for a name */
    const char *slots; /* NULL leaves the rank unbound */
};

struct rank_file {
    struct source source;
    struct rank_line *lines; /* by rank, with none missing */
    int count;
};

struct rank_file *rank_file_read(const char *path, struct error *error);
void rank_file_destroy(struct rank_file *file);

/* For the caller to free. */
char *rank_line_host(const struct rank_line *line);
/* Adds each rank's host. Adds none if one is relative, since the hosts then come from elsewhere. */
void rank_file_hosts(const struct rank_file *file, struct words *names);

int rank_file_map(struct plan *plan, const struct mapping *mapping, struct warnings *warnings,
                  struct error *error);

#endif
