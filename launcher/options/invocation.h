/* Everything that a command line says, in no dialect. A zero field means that nothing was said. */
#ifndef OPTIONS_INVOCATION_H
#define OPTIONS_INVOCATION_H

#include "launcher/hosts/hosts.h"
#include "launcher/job/options.h"
#include "launcher/ledger/sharing.h"
#include "launcher/options/mpirun_options.h"
#include "placement/lsf/lsf.h"
#include "placement/model/request.h"

enum format { FORMAT_TABLE, FORMAT_JSON, FORMAT_ERF, FORMAT_SVG };

struct tune_options {
    int *ranks, rank_count; /* the counts to try */
    const char *figure, *check, *prepare;
    bool higher_is_better;
    long long budget_ms;
    /* The options of run that were given: those that lay out the baseline, and the rest. */
    struct words layout, common;
};

struct invocation {
    struct request request;
    struct host_options hosts;
    struct job_options job;
    struct sharing sharing;
    struct tune_options tune;

    bool dry_run;
    bool print_plan; /* on stderr, before a real launch */
    bool help, version;
    enum format format;
    const char *erf_output, *erf_output_physical;

    const char *config;
    struct lsf_job lsf;
    const char *erf_input;
    struct mpirun_options mpirun;
    const char *tres_per_task;
    bool states_layout;

    struct {
        struct words run_options; /* for each of its launches */
        const char *mpi_library;
    } doctor;

    struct words kept; /* text that options borrow, where it is not the command line's */
};

void invocation_clear(struct invocation *invocation);

#endif
