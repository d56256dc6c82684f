/* How a job is run, apart from where its ranks sit. A zero field means that nothing was said. */
#ifndef JOB_OPTIONS_H
#define JOB_OPTIONS_H

#include "launcher/io/streams.h"
#include "launcher/report/report.h"
#include "pmix-server/tuning/linked.h"

enum engine_choice { ENGINE_AUTO, ENGINE_LOCAL, ENGINE_SLURM, ENGINE_PRRTE, ENGINE_HYDRA };

struct job_options {
    struct rank_options rank;
    struct report_options report;
    enum engine_choice engine;
    bool strict;
    long long time_limit_ms, grace_ms;
    bool outlast_failures; /* a failed rank ends the job only if others wait for it in MPI */
    int universe_size;     /* to tell the ranks, without holding seats */
    int singleton_port; /* where the launcher's parent, an MPICH program started alone, waits to be
                           rank 0 */
    bool no_tuning, verbose, quiet;
    bool mpi_needs_slurm;        /* only a plugin of Slurm's serves mpi_type */
    bool mpi_type_chosen;        /* by the user, and not only the site's default */
    const char *mpi_type;        /* for a real srun */
    struct words srun_arguments; /* added to the real srun's command line for the job's step */
    struct stream_options streams;
    struct linked
        linked; /* the libraries of the only program, where the options had to find them */
};

#endif
