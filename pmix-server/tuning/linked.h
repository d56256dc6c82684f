/* The communication libraries that a job's programs will load, as the dynamic loader finds them.
 * Nothing is known of a script, of a library opened later, or of programs that differ. */
#ifndef PMIX_SERVER_TUNING_LINKED_H
#define PMIX_SERVER_TUNING_LINKED_H

#include "base/environment.h"

/* Folders with no links in them; NULL for a library that is not there. */
struct linked {
    char *open_mpi;
    char *mpich; /* or a library derived from it */
    char *ucx;
    bool before_5; /* of Open MPI */
    bool cray;     /* the MPICH is HPE's */
};

/* Takes one path or more, which would be run in folder with environment. */
struct linked linked_find(const struct words *programs, const char *folder,
                          const struct environment *environment);
void linked_clear(struct linked *linked);

/* How a program's MPI library finds the other ranks. Open MPI needs PMIx. MPICH and its relatives
 * speak PMI-1 or PMI-2, unless they are linked with libpmix. */
enum mpi_protocol { PROTOCOL_UNKNOWN, PROTOCOL_PMIX, PROTOCOL_PMI };
enum mpi_protocol linked_protocol(const char *program);
/* By its name. Such a library will also do for a program. */
bool linked_is_mpi_library(const char *path);

#endif
