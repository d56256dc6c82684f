#include "launcher/options/shared.h"

#include <string.h>

#include "placement/mappers/order/syntax.h"
#include "placement/model/hostlist.h"

static int take_host_name(const struct use *use)
{
    if (*hostlist_item_end(use->value) || strpbrk(use->value, "[]"))
        return error_set(use->error, "expected one host name, not \"%s\"", use->value);
    return take_text(use);
}

static int take_engine(const struct use *use)
{
    static const char *const engines[] = {
        [ENGINE_AUTO] = "auto",   [ENGINE_LOCAL] = "local", [ENGINE_SLURM] = "slurm",
        [ENGINE_PRRTE] = "prrte", [ENGINE_HYDRA] = "hydra", NULL};
    int engine = choose(use, engines);
    use->invocation->job.engine = engine < 0 ? ENGINE_AUTO : engine;
    return engine < 0 ? -1 : 0;
}

static int take_when_busy(const struct use *use)
{
    static const char *const names[] = {"share", "wait", "fail", NULL};
    static const enum when_busy modes[] = {BUSY_SHARE, BUSY_WAIT, BUSY_FAIL};
    int choice = choose(use, names);
    if (choice < 0)
        return -1;
    use->invocation->sharing.when_busy = modes[choice];
    return 0;
}

static int take_wait_limit(const struct use *use)
{
    use->invocation->sharing.time_limit_spares_wait = true;
    return take_seconds(use);
}

static int take_visibility(const struct use *use)
{
    static const char *const choices[] = {"assigned", "reordered", "local-rank", NULL};
    int choice = choose(use, choices);
    use->invocation->request.gpus.reordered = choice == 1;
    use->invocation->request.gpus.by_local_rank = choice == 2;
    return choice < 0 ? -1 : 0;
}

static int take_framework(const struct use *use)
{
    static const char *const names[] = {"torch", "jax", NULL};
    int choice = choose(use, names);
    use->invocation->job.rank.framework = choice == 0 ? FRAMEWORK_TORCH : FRAMEWORK_JAX;
    return choice < 0 ? -1 : 0;
}

static int take_rank_order(const struct use *use)
{
    return rank_order_parse(&use->invocation->request.order, use->value, use->error);
}

static int take_nic_bind(const struct use *use)
{
    static const char *const choices[] = {"none", "closest", NULL};
    int choice = choose(use, choices);
    use->invocation->request.nic_bind = choice == 1;
    return choice < 0 ? -1 : 0;
}

static int take_report(const struct use *use)
{
    use->invocation->job.report.usage = true;
    if (use->value)
        return take_text(use);
    use->invocation->job.report.table = true;
    return 0;
}

static int take_resources(const struct use *use)
{
    words_add(&use->invocation->lsf.resources, alloc_string(use->value));
    return 0;
}

static int take_format(const struct use *use)
{
    static const char *const formats[] = {[FORMAT_TABLE] = "table",
                                          [FORMAT_JSON] = "json",
                                          [FORMAT_ERF] = "erf",
                                          [FORMAT_SVG] = "svg",
                                          NULL};
    int format = choose(use, formats);
    use->invocation->format = format < 0 ? FORMAT_TABLE : format;
    return format < 0 ? -1 : 0;
}

/* clang-format off */
const struct option_row launch_options[] = {
    {0, "dry-run", NULL, "print the plan and start nothing", take_flag, FIELD(dry_run),
     .heading = "Starting and ending"},
    {0, "launch-host", "NAME", "the host that an ERF calls host 0; by default this machine",
     take_host_name, FIELD(hosts.launch_host)},
    {0, "engine", "auto|local|slurm|prrte|hydra", "what starts the ranks; auto means local on one machine, slurm in a Slurm job, and otherwise hydra for MPICH and prrte for the rest", take_engine},
    {0, "time-limit", "SECONDS", "end the job after this time", take_seconds, FIELD(job.time_limit_ms)},
    {0, "grace", "SECONDS", "when the job is ended, how long ranks have between SIGTERM and SIGKILL; 5 by default",
     take_seconds, FIELD(job.grace_ms)},
    {0, "universe", "N", "hold N seats, for the job's ranks and those that they spawn",
     take_count, FIELD(request.universe)},
    {0, "no-tuning", NULL, "do not make the settings that speed up the MPI library's start",
     take_flag, FIELD(job.no_tuning)},
    {0, "framework", "torch|jax", "set the variables that PyTorch or JAX needs to start with no wrapper", take_framework},
    {0, "when-busy", "share|wait|fail", "what to do if other launches hold the CPUs or GPUs; the default is share, except that jsrun waits, and so does srun with -c, --exact or --exclusive", take_when_busy},
    {0, "wait-limit", "SECONDS", "how long to wait for other launches; 0 means no limit, and the default is the value of --time-limit",
     take_wait_limit, FIELD(sharing.wait_limit_ms)},
    {0},
};

const struct option_row seat_options[] = {
    {0, "report", "[=FILE]", "show where each rank should be and where it is: as a table on stderr, or as JSON in FILE",
     take_report, FIELD(job.report.path),
     .heading = "Checking and setting up the ranks"},
    {0, "strict", NULL, "end the job when a rank has left its seat and is not moved back; a rank without MPI is watched only with --report",
     take_flag, FIELD(job.strict)},
    {0, "omp", NULL, "set OMP_NUM_THREADS, OMP_PLACES and OMP_PROC_BIND to match each rank's CPUs, unless they are set",
     take_flag, FIELD(job.rank.omp)},
    {0, "gpu-visibility", "assigned|reordered|local-rank", "which GPUs a rank sees. assigned: only its own. reordered: all of the job's, with its own first. local-rank: all, in the order of the local ranks",
     take_visibility},
    {0, "nic-bind", "closest|none", "tell UCX and libfabric each rank's nearest network card, unless their variables are set",
     take_nic_bind},
    {0, "no-shim", NULL, "bind the ranks, but preload no library to check them at MPI_Init", take_flag, FIELD(job.rank.no_shim)},
    {0, "rank-order", "ORDER", "keep neighbours on one node: grid:AxBxC for a row-major grid of ranks, "
     "grid-fortran:AxBxC for a column-major one, or file:FILE for Cray's MPICH_RANK_ORDER", take_rank_order,
     .choices = "grid:|grid-fortran:|file:"},
    {0},
};

const struct option_row layout_options[] = {
    {0, "erf", "FILE", "read each rank's CPUs and GPUs from an explicit resource file (ERF), as jsrun does",
     take_text, FIELD(erf_input), .alias = "erf_input",
     .heading = "Layouts from jsrun and LSF"},
    {0, "gpu", "STRING", "ask for GPUs as with bsub -gpu, such as num=2:gmodel=H100; - takes the site's default",
     take_text, FIELD(lsf.gpu), .shapes_layout = true},
    {'R', "res-req", "STRING", "ask for resources as with bsub -R, such as rusage[ngpus_physical=2]",
     take_resources, .shapes_layout = true},
    {0, "queue", "NAME", "use the LSF settings of this [queue] in the site file",
     take_text, FIELD(lsf.queue), .shapes_layout = true},
    {0, "app-profile", "NAME", "use the LSF settings of this [application] in the site file; they override the queue's",
     take_text, FIELD(lsf.application), .shapes_layout = true},
    {0},
};

const struct option_row node_options[] = {
    {0, "format", "table|json|erf|svg", "print the plan in this format; a real launch prints it on stderr", take_format,
     .heading = "The machine, and printing the plan"},
    {0, "topology", "X", "plan for this hardware: a file from \"lstopo --of xml\", or a description such as 'pack:2 [numa] core:8 pu:2'",
     take_text, FIELD(hosts.topology)},
    {0, "hosts", "LIST",
     "the hosts, such as n[1-4],gpu07, or n1:4,n2:4 for 4 ranks each; by default those of the "
     "scheduler's job, or else this machine", take_slot_list, FIELD(hosts.list)},
    {0, "hostfile", "FILE", "read the hosts from a host file of Open MPI or MPICH", take_slot_file, FIELD(hosts.list)},
    {0, "config", "FILE", "read this site file in place of the installed rankseat.conf",
     take_text, FIELD(config)},
    {0},
};

const struct option_row borrowed_options[] = {
    BORROWED_OPTIONS,
    {0, "mem-bind", "TYPE", "bind memory, as in \"rankseat run\"", take_mem_bind},
    {0},
};

const struct option_row help_options[] = {
    {'h', "help", NULL, "print this help", take_flag, FIELD(help)},
    {'V', "version", NULL, "print the version", take_flag, FIELD(version)},
    {0},
};
/* clang-format on */
