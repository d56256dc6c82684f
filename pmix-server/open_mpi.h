/* What Open MPI, and scripts written for it, need from a launcher beyond PMIx. */
#ifndef PMIX_SERVER_OPEN_MPI_H
#define PMIX_SERVER_OPEN_MPI_H

#include "placement/model/plan.h"
#include "pmix-server/tuning/parameters.h"

/* Each sets variables of the calling process. */
void open_mpi_export_job(const struct plan *plan, const char *folder,
                         const struct parameters *chosen);
void open_mpi_export_place(int rank, int size, int local_rank, int local_size);

/* Whether ranks outnumber their CPUs, so that one which spins keeps another from running. */
bool open_mpi_should_yield(const struct plan *plan);
/* Whether folder can hold the shared memory through which the ranks talk. */
bool open_mpi_has_room(const struct plan *plan, const char *folder);

#endif
