/* Everything that a command line says, in no dialect. A zero field means that nothing was said. */
#ifndef OPTIONS_INVOCATION_H
#define OPTIONS_INVOCATION_H

#include "launcher/ledger/sharing.h"
#include "placement/lsf/lsf.h"
#include "placement/model/request.h"

enum format { FORMAT_TABLE, FORMAT_JSON, FORMAT_ERF, FORMAT_SVG };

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
    bool report_table, strict, no_shim;
    const char *report_path;
    long long time_limit_ms, grace_ms;
    bool outlast_failures; /* a failed rank ends the job only if others wait for it in MPI */
    bool no_pmix, keep_slurm_counts;
    bool omp, no_tuning, verbose;
    const char *folder, *name;
    const char *mpi_type;      /* for a real srun */
    struct words step_options; /* added to the real srun's command line for the job's step */
    struct stream_options streams;

    bool fresh_environment;
    struct words variables; /* NAME=VALUE to set, NAME to remove */
};

struct invocation {
    struct request request;
    struct job_options job;
    struct sharing sharing;

    bool dry_run, quiet;
    bool print_plan; /* on stderr, before a real launch */
    bool help, version;
    enum format format;
    enum engine_choice engine;
    const char *erf_output, *erf_output_physical;

    const char *topology, *launch_host, *config;
    struct words hosts;
    bool hosts_are_final; /* another launcher has chosen them */
    enum core_spec_unit spec_unit;
    int spec_count;

    struct lsf_job lsf;
    const char *erf_input, *app_file, *default_host_file;
    bool multi_prog, states_layout;

    struct words kept; /* text that options borrow, where it is not the command line's */
};

void invocation_clear(struct invocation *invocation);

#endif
