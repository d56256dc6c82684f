/* What MPICH, and scripts written for its launcher Hydra, need beyond the PMI-1 server. */
#ifndef PMIX_SERVER_MPICH_H
#define PMIX_SERVER_MPICH_H

#include "placement/model/plan.h"

/* Each sets variables of the calling process. */
void mpich_export_job(const struct plan *plan);
void mpich_export_place(int rank, int local_rank, int local_size);

#endif
