/* The tables and rows that several dialects have. */
#ifndef LAUNCHER_SHARED_H
#define LAUNCHER_SHARED_H

#include "launcher/options/values.h"

extern const struct option_row step_options[];     /* Slurm's placement */
extern const struct option_row layout_options[];   /* ERFs, and LSF's requests */
extern const struct option_row launch_options[];   /* whether, when and how ranks are started */
extern const struct option_row seat_options[];     /* how a seat is taken and checked */
extern const struct option_row node_options[];     /* which hosts there are, and how to show them */
extern const struct option_row borrowed_options[]; /* what jsrun takes over from run */
extern const struct option_row help_options[];

/* Handlers of step_options that srun's and mpirun's own options use too. */
int take_gpu_count(const struct use *use);
int take_gpu_bind(const struct use *use);
int take_gres(const struct use *use);
int take_ranks_per_gpu(const struct use *use);
/* Warns of each item in a list of Slurm's resources that is not about GPUs, or about CPUs. */
int note_other_resources(const struct use *use, char separator, bool cpus_too);

/* run's own, and all that it has; plan and tune have them too. */
extern const struct option_row run_options[];
#define RUN_TABLES                                                                                 \
    step_options, layout_options, run_options, launch_options, seat_options, node_options,         \
        help_options

#define NO_HOOKS "rankseat runs nothing but the ranks; call the script from a wrapper"

/* clang-format off */
/* jsrun's own, which the other dialects add. */
#define ERF_OUTPUT_OPTION \
    {0, "erf_output", "FILE", "also write the plan to this file, as an ERF", take_text, FIELD(erf_output), .alias = "erf-output"}

#define BORROWED_OPTIONS \
    {0, "label", NULL, "prefix each output line with its rank", take_flag, FIELD(job.streams.label)}, \
    {0, "core-spec", "N", "keep N cores of each host free for the system", take_core_spec}, \
    {0, "thread-spec", "N", "keep N hardware threads of each host free for the system", take_thread_spec}

#define VERBOSE_HELP "show the settings made for the MPI library, and the engine's command"
/* For the dialects whose original has no option of this name. */
#define VERBOSE_OPTION {0, "verbose", NULL, VERBOSE_HELP, take_flag, FIELD(job.verbose)}
#define QUIET_OPTION {0, "quiet", NULL, "print no warnings about the layout", take_flag, FIELD(job.quiet)}
/* clang-format on */

#endif
