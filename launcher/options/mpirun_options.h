/* What a line of mpirun says that is settled only once its personality is known. */
#ifndef OPTIONS_MPIRUN_OPTIONS_H
#define OPTIONS_MPIRUN_OPTIONS_H

#include "launcher/rank/installation.h"

#define MPIRUN_PERSONALITY_VARIABLE "RANKSEAT_MPIRUN_PERSONALITY"

struct mpirun_options {
    enum mpirun_kind kind, implied;
    bool before_5;        /* of Open MPI */
    bool open_mpi_layout; /* some value can be carried out by Open MPI's rules alone */
    bool hydra_layout;    /* and some by Hydra's alone */

    const char *map_by, *bind_to, *rank_by; /* the first of each */
    const char *cpu_bind;
    int depth;
    const char *app_file, *default_host_file, *output_name;
    bool prepend_rank;
};

#endif
