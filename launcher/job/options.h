/* How a job is run, apart from where its ranks sit. A zero field means that nothing was said. */
#ifndef JOB_OPTIONS_H
#define JOB_OPTIONS_H

#include "base/words.h"

/* Whose variables, file name patterns and habits the ranks' scripts expect. */
enum manners { MANNERS_PLAIN, MANNERS_SRUN, MANNERS_JSRUN };

enum engine_choice { ENGINE_AUTO, ENGINE_LOCAL, ENGINE_SLURM, ENGINE_PRRTE };

struct stream_options {
    bool label;
    bool tag;                           /* labels read as Open MPI's: [1,RANK]<stdout>: */
    const char *input, *output, *error; /* file name patterns */
    int input_rank;                     /* -1 for every rank */
    bool file_per_rank;
    bool append;
    bool unbuffered; /* ranks write to pseudo-terminals, whatever the launcher writes to */
};

struct job_options {
    enum manners manners;
    enum engine_choice engine;
    bool report_table, strict, no_shim;
    const char *report_path;
    long long time_limit_ms, grace_ms;
    bool outlast_failures; /* a failed rank ends the job only if others wait for it in MPI */
    bool no_pmix, keep_slurm_counts;
    bool omp, no_tuning, verbose, quiet;
    const char *folder, *name;
    bool mpi_needs_slurm;      /* only a plugin of Slurm's serves mpi_type */
    const char *mpi_type;      /* for a real srun */
    struct words step_options; /* added to the real srun's command line for the job's step */
    struct stream_options streams;

    bool fresh_environment;
    struct words variables; /* NAME=VALUE to set, NAME to remove */
};

#endif
