/* Slurm's srun, as a step whose allocation is the job's hosts. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/bounds.h"
#include "base/numbers.h"
#include "launcher/hosts/scheduler.h"
#include "launcher/options/shared.h"
#include "placement/mappers/slurm/multi_prog.h"
#include "placement/mappers/slurm/syntax.h"
#include "placement/model/hostlist.h"

/* MINUTES, MINUTES:SECONDS, HOURS:MINUTES:SECONDS or DAYS-HOURS[:MINUTES[:SECONDS]]. */
static long long read_duration(const char *at)
{
    long long days = -1, parts[3] = {number_scan(&at), 0, 0};
    if (*at == '-' && parts[0] >= 0) {
        days = parts[0];
        at++;
        parts[0] = number_scan(&at);
    }
    int count = 1;
    for (; *at == ':' && count < LENGTH(parts); count++) {
        at++;
        parts[count] = number_scan(&at);
    }
    if (*at || parts[0] < 0 || parts[1] < 0 || parts[2] < 0)
        return -1;
    if (days < 0 && count < 3)
        return parts[0] * 60 + parts[1];
    return (((days > 0 ? days : 0) * 24 + parts[0]) * 60 + parts[1]) * 60 + parts[2];
}

static int take_time(const struct use *use)
{
    bool unlimited =
        strcasecmp(use->value, "unlimited") == 0 || strcasecmp(use->value, "infinite") == 0;
    long long seconds = unlimited ? 0 : read_duration(use->value);
    if (seconds < 0 || seconds > MAX_SECONDS)
        return error_set(use->error,
                         "expected MINUTES, MINUTES:SECONDS, HOURS:MINUTES:SECONDS or "
                         "DAYS-HOURS[:MINUTES[:SECONDS]], not \"%s\"",
                         use->value);
    use->invocation->job.time_limit_ms = seconds * 1000;
    use->invocation->sharing.time_limit_spares_wait = true;
    return 0;
}

static int take_immediate(const struct use *use)
{
    int seconds = 1;
    if (use->value && number_parse(use->value, 1, MAX_SECONDS, &seconds, use->error) < 0)
        return -1;
    use->invocation->sharing.when_busy = BUSY_WAIT;
    use->invocation->sharing.wait_limit_ms = seconds * 1000LL;
    return 0;
}

/* Items are separated by commas outside quotes. The quotes are removed. */
static const char *next_export_item(const char *at, char *item)
{
    char quote = '\0';
    for (; *at && (quote || *at != ','); at++) {
        if (quote ? *at == quote : *at == '\'' || *at == '"')
            quote = (char)(quote ? '\0' : *at);
        else
            *item++ = *at;
    }
    *item = '\0';
    return *at ? at + 1 : NULL;
}

static int take_export(const struct use *use)
{
    struct job_options *job = &use->invocation->job;
    words_clear(&job->rank.variables);
    job->rank.fresh_environment = true;
    int status = 0;
    char *item = alloc_string(use->value);
    for (const char *at = use->value; at && status >= 0;) {
        at = next_export_item(at, item);
        if (strcasecmp(item, "all") == 0)
            job->rank.fresh_environment = false;
        else if (strcasecmp(item, "none") != 0)
            status = pass_variable(use, item);
    }
    free(item);
    return status < 0 ? -1 : 0;
}

static int take_mpi(const struct use *use)
{
    struct job_options *job = &use->invocation->job;
    job->mpi_type = use->value;
    job->mpi_needs_slurm = strcmp(use->value, "none") != 0 && strcmp(use->value, "pmi2") != 0 &&
                           strncmp(use->value, "pmix", strlen("pmix")) != 0;
    return *use->value ? 0 : error_set(use->error, "expected a type; --mpi=list shows them");
}

static int take_input(const struct use *use)
{
    struct stream_options *streams = &use->invocation->job.streams;
    if (strcasecmp(use->value, "all") == 0)
        return error_set(use->error,
                         "all is not supported: standard input goes to one rank; name a "
                         "rank, or a file for every rank to read");
    streams->input = NULL;
    if (!use->value[strspn(use->value, "0123456789")])
        return number_parse(use->value, 0, MAX_RANKS, &streams->input_rank, use->error);
    bool none = strcasecmp(use->value, "none") == 0;
    streams->input = none ? "/dev/null" : use->value;
    streams->input_rank = none ? 0 : -1;
    return 0;
}

static int take_open_mode(const struct use *use)
{
    /* Slurm reads the first letter, and passes no more than that in its variable. */
    if (!*use->value || !strchr("aAtT", *use->value))
        return error_set(use->error, "expected append or truncate, not \"%s\"", use->value);
    use->invocation->job.streams.append = *use->value == 'a' || *use->value == 'A';
    return 0;
}

/* The counts are taken in finish, where it is known which of -c and its kin were typed. */
static int take_tres_per_task(const struct use *use)
{
    use->invocation->tres_per_task = use->value;
    return note_other_resources(use, ',', true);
}

static int take_tres_bind(const struct use *use)
{
    struct words items = {0};
    words_split(&items, use->value, '+');
    int status = note_other_resources(use, '+', false) < 0 ? -1 : VALUE_UNUSED;
    for (int i = 0; i < items.count && status >= 0; i++) {
        if (!slurm_is_resource(items.list[i], "gpu"))
            continue;
        const char *colon = strchr(strcasestr(items.list[i], "gpu"), ':');
        struct use binding = *use;
        binding.value = colon ? colon + 1 : "";
        status = take_gpu_bind(&binding);
    }
    words_clear(&items);
    return status;
}

/* Only enforce-binding has an effect. The other flags choose a job's nodes, share out parts of a
 * GPU, or control a device cgroup for each task, which rankseat does not make. */
static int take_gres_flags(const struct use *use)
{
    static const char *const flags[] = {"enforce-binding",
                                        "disable-binding",
                                        "allow-task-sharing",
                                        "one-task-per-sharing",
                                        "multiple-tasks-per-sharing",
                                        NULL};
    struct words items = {0};
    words_split(&items, use->value, ',');
    int flag = 0;
    for (int i = 0; i < items.count && flag >= 0; i++) {
        struct use item = *use;
        item.value = items.list[i];
        flag = choose(&item, flags);
        use->invocation->request.gpus.near_cores_only |= flag == 0;
    }
    words_clear(&items);
    return flag < 0 ? -1 : 0;
}

static int pass_to_slurm(const struct use *use)
{
    words_add(&use->invocation->job.srun_arguments,
              use->value ? alloc_printf("--%s=%s", use->row->name, use->value)
                         : alloc_printf("--%s", use->row->name));
    return 0;
}

static int take_job_name(const struct use *use)
{
    use->invocation->job.rank.name = use->value;
    return pass_to_slurm(use);
}

static int take_slurm_only(const struct use *use)
{
    if (hosts_scheduler() != SCHEDULER_SLURM)
        return error_set(use->error,
                         "not supported outside a Slurm job, since only Slurm can carry it out");
    use->parse->slurm_option = use->row->name;
    return pass_to_slurm(use);
}

#define NOT_THE_PROGRAM                                                                            \
    "Slurm would apply it to rankseat's agent, not to the program; use Slurm's srun with "         \
    "\"rankseat exec\"",                                                                           \
        .fidelity = REFUSED
#define SLURM_ONLY                                                                                 \
    "only Slurm can carry it out, so its srun starts the ranks; refused outside a Slurm job",      \
        take_slurm_only, .fidelity = DIFFERENT
#define NO_OTHER_USER "ranks run as the user who starts them"
#define NO_HET_JOBS                                                                                \
    "there are no heterogeneous jobs; use --multi-prog, or \"rankseat run\" with \":\""
#define SCHEDULER "", pass_to_slurm, .fidelity = NOTED
/* These would move the engine's step out of the job or shrink it, or Slurm has dropped them. */
#define NOT_PASSED_ON "", .fidelity = NOTED

static int take_verbose(const struct use *use)
{
    use->invocation->print_plan = use->invocation->job.verbose = true;
    return 0;
}

/* clang-format off */
static const struct option_row own_options[] = {
    {'x', "exclude", "LIST", "leave these hosts out", take_hosts, FIELD(request.hosts.excluded),
     .heading = "More of Slurm's requests"},
    {'F', "nodefile", "FILE", "read the hosts of --nodelist from a file", take_host_file, FIELD(request.hosts.wanted)},
    {'r', "relative", "N", "skip the job's first N hosts", take_index, FIELD(request.hosts.first)},
    {0, "exclusive", "[=WHOM]", "as --exact",
     take_flag, FIELD(request.step.exact), .variables = "SLURM_EXCLUSIVE",
     .yields_to = "whole"},
    {0, "whole", NULL, "use all of each host's cores, also with -c", take_flag, FIELD(request.step.whole)},
    {0, "overlap", NULL, "use cores that other launches hold, and let them use this one's",
     take_flag, FIELD(sharing.overlaps), .variables = "SLURM_OVERLAP", .yields_to = "when-busy"},
    {'I', "immediate", "[=SECONDS]", "wait no longer than this for other launches, 1 by default, and then exit with 124",
     take_immediate, .fidelity = DIFFERENT, .variables = "SLURM_IMMEDIATE", .yields_to = "when-busy"},
    {0, "sockets-per-node", "N", "require hosts with at least N sockets",
     take_node_count, FIELD(request.step.min_sockets), .variables = "SLURM_NSOCKETS_PER_NODE"},
    {0, "cores-per-socket", "N", "require sockets with at least N cores",
     take_node_count, FIELD(request.step.min_cores_per_socket), .variables = "SLURM_NCORES_PER_SOCKET"},
    {0, "mincpus", "N", "require hosts with at least N CPUs", take_node_count, FIELD(request.step.min_cpus)},
    {0, "mem-per-cpu", "SIZE", "as --mem, for each CPU that the ranks ask for",
     take_mib, FIELD(request.step.mib_per_cpu), .fidelity = DIFFERENT, .variables = "SLURM_MEM_PER_CPU",
     .yields_to = "mem"},
    {0, "cpus-per-gpu", "N", "CPUs for each GPU of the step, shared out among a host's ranks; implies --exact",
     take_node_count, FIELD(request.step.cpus_per_gpu), .variables = "SLURM_CPUS_PER_GPU",
     .yields_to = "cpus-per-task"},
    {0, "tres-per-task", "LIST", "cpu=N as -c, and gres/gpu[:TYPE]=N as --gpus-per-task; other resources are left to Slurm",
     take_tres_per_task, .variables = "SLURM_TRES_PER_TASK"},
    {0, "tres-bind", "LIST", "gres/gpu:TYPE as --gpu-bind; other resources are left to Slurm",
     take_tres_bind, .fidelity = DIFFERENT, .variables = "SLURM_TRES_BIND", .yields_to = "gpu-bind"},
    {0, "gres-flags", "LIST", "with enforce-binding, refuse a step that does not fit on its GPUs' sockets; "
     "allow-task-sharing always holds, and the other flags have no effect on a step",
     take_gres_flags, .fidelity = DIFFERENT, .variables = "SLURM_GRES_FLAGS"},
    {0, "multi-prog", NULL, "PROGRAM is a file of \"RANKS PROGRAM ARGS\" lines; %t and %o are replaced "
     "also between quotes, and each line is an MPI app",
     take_flag, FIELD(request.multi_prog), .fidelity = DIFFERENT,
     .heading = "The program and its environment"},
    {0, "mpi", "TYPE", "any of Slurm's MPI types, which --mpi=list prints. On one host, pmix and pmi2 both use rankseat's own PMIx and PMI-1 servers; other types need Slurm's srun",
     take_mpi, .fidelity = DIFFERENT, .variables = "SLURM_MPI_TYPE"},
    {0, "export", "LIST", "the variables that the ranks get: ALL or NONE, and any as NAME or NAME=VALUE",
     take_export, .variables = "SRUN_EXPORT_ENV SLURM_EXPORT_ENV"},
    {'E', "preserve-env", NULL, "leave SLURM_NNODES and SLURM_NTASKS as they are",
     take_flag, FIELD(job.rank.keep_slurm_counts)},
    {'D', "chdir", "FOLDER", "start the ranks in this folder, which must exist",
     take_text, FIELD(job.rank.folder), .fidelity = DIFFERENT, .variables = "SLURM_REMOTE_CWD SLURM_WORKING_DIR"},
    {'l', "label", NULL, "prefix each output line with its rank, which is not padded",
     take_flag, FIELD(job.streams.label), .fidelity = DIFFERENT, .variables = "SLURM_LABELIO",
     .heading = "Input and output"},
    {'o', "output", "PATTERN", "standard output: all, none, a rank, or a file name with %t, %n, %N, %j, %J, %s, %u or %x",
     take_text, FIELD(job.streams.output), .variables = "SLURM_STDOUTMODE"},
    {'e', "error", "PATTERN", "where standard error goes, written as for --output; by default the same place",
     take_text, FIELD(job.streams.error), .variables = "SLURM_STDERRMODE"},
    {'i', "input", "MODE", "standard input: none, the rank that reads it, or a file for every rank; by default rank 0 reads it. The value all is refused",
     take_input, .fidelity = DIFFERENT, .variables = "SLURM_STDINMODE"},
    {0, "open-mode", "MODE", "whether to append to the output files or truncate them", take_open_mode, .variables = "SLURM_OPEN_MODE"},
    {'u', "unbuffered", NULL, "ranks write to pseudo-terminals, so that they flush each line",
     take_flag, FIELD(job.streams.unbuffered), .variables = "SLURM_UNBUFFEREDIO"},
    {0, "pty", NULL, "rank 0 runs on this terminal, with job control; the output of other ranks is dropped. "
     "On another host it is not told when the window is resized", .fidelity = DIFFERENT},
    {'t', "time", "TIME", "end the job after this time, to the second, with exit status 124",
     take_time, .fidelity = DIFFERENT, .variables = "SLURM_TIMELIMIT",
     .heading = "Failures, signals and messages"},
    {'K', "kill-on-bad-exit", "[=0|1]", "end the job when any rank fails; without it, only when others wait for it in MPI",
     take_kill_on_failure, .variables = "SLURM_KILL_BAD_EXIT"},
    {0, "test-only", NULL, "as --dry-run", take_flag, FIELD(dry_run), .fidelity = DIFFERENT},
    {'X', "disable-status", NULL, "one Ctrl-C always goes to the ranks and ends the job", .fidelity = DIFFERENT},
    {0, "quit-on-interrupt", NULL, "no effect, since one Ctrl-C always ends the job"},
    {'Q', "quiet", NULL, "print no warnings about the request", take_flag, FIELD(job.quiet)},
    {'v', "verbose", NULL, "print the plan on stderr, the settings made for the MPI library, and the engine's command",
     take_verbose, .fidelity = DIFFERENT},
    {'h', "help", NULL, "print this help", take_flag, FIELD(help), .alias = "usage"},
    {'V', "version", NULL, "print rankseat's version", take_flag, FIELD(version), .fidelity = DIFFERENT},

    {'A', "account", "NAME", SCHEDULER},
    {0, "acctg-freq", "LIST", SCHEDULER},
    {0, "bb", "SPEC", SCHEDULER},
    {0, "bbf", "FILE", SCHEDULER},
    {'b', "begin", "TIME", SCHEDULER},
    {0, "cluster-constraint", "LIST", SCHEDULER},
    {'M', "clusters", "LIST", NOT_PASSED_ON},
    {0, "comment", "TEXT", SCHEDULER},
    {0, "consolidate-segments", NULL, SCHEDULER},
    {'C', "constraint", "LIST", SCHEDULER},
    {0, "contiguous", NULL, SCHEDULER},
    {0, "deadline", "TIME", SCHEDULER},
    {0, "delay-boot", "MINUTES", SCHEDULER},
    {'d', "dependency", "LIST", SCHEDULER},
    {0, "extra", "TEXT", SCHEDULER},
    {0, "gpus-per-socket", "N", NOT_PASSED_ON},
    {'H', "hold", NULL, SCHEDULER},
    {'J', "job-name", "NAME", "", take_job_name, .fidelity = NOTED},
    {0, "jobid", "ID", NOT_PASSED_ON},
    {'L', "licenses", "LIST", SCHEDULER},
    {0, "mail-type", "TYPE", SCHEDULER},
    {0, "mail-user", "USER", SCHEDULER},
    {0, "mcs-label", "LABEL", SCHEDULER},
    {0, "mem-per-gpu", "SIZE", SCHEDULER},
    {0, "mem-update", "SPEC", SCHEDULER},
    {0, "msg-timeout", "SECONDS", SCHEDULER},
    {0, "network", "TYPE", SCHEDULER},
    {0, "nice", "[=N]", SCHEDULER},
    {'k', "no-kill", "[=off]", SCHEDULER},
    {0, "oom-kill-step", "[=0|1]", SCHEDULER},
    {'s', "oversubscribe", NULL, SCHEDULER},
    {0, "parsable", NULL, SCHEDULER},
    {'p', "partition", "NAME", SCHEDULER},
    {0, "power", "FLAGS", NOT_PASSED_ON},
    {0, "prefer", "LIST", SCHEDULER},
    {0, "priority", "VALUE", SCHEDULER},
    {0, "profile", "LIST", SCHEDULER},
    {'q', "qos", "NAME", SCHEDULER},
    {0, "reboot", NULL, SCHEDULER},
    {0, "reservation", "NAME", SCHEDULER},
    {0, "resources", "LIST", SCHEDULER},
    {0, "resv-ports", "[=N]", SCHEDULER},
    {0, "segment", "N", SCHEDULER},
    {0, "signal", "SIGNAL", SCHEDULER},
    {0, "slurmd-debug", "LEVEL", SCHEDULER},
    {0, "spread-job", NULL, SCHEDULER},
    {0, "spread-segments", NULL, SCHEDULER},
    {0, "stepmgr", NULL, SCHEDULER},
    {0, "switches", "N", SCHEDULER},
    {'T', "threads", "N", SCHEDULER},
    {0, "time-min", "TIME", SCHEDULER},
    {0, "tmp", "SIZE", SCHEDULER},
    {0, "treewidth", "N", SCHEDULER},
    {0, "use-min-nodes", NULL, SCHEDULER},
    {0, "wckey", "KEY", SCHEDULER},

    {0, "cpu-freq", "SPEC", SLURM_ONLY},
    {0, "gpu-freq", "SPEC", SLURM_ONLY},
    {0, "prolog", "PROGRAM", SLURM_ONLY, .variables = "SLURM_PROLOG"},
    {0, "epilog", "PROGRAM", SLURM_ONLY, .variables = "SLURM_EPILOG"},
    {0, "task-prolog", "PROGRAM", SLURM_ONLY, .variables = "SLURM_TASK_PROLOG"},
    {0, "task-epilog", "PROGRAM", SLURM_ONLY, .variables = "SLURM_TASK_EPILOG"},
    {0, "propagate", "[=LIST]", SLURM_ONLY},
    {'W', "wait", "SECONDS", SLURM_ONLY, .variables = "SLURM_WAIT"},
    {0, "wait-for-children", NULL, SLURM_ONLY},
    {0, "x11", "[=WHICH]", SLURM_ONLY},

    {0, "accel-bind", "TYPE", "use --gpu-bind=closest", .fidelity = REFUSED},
    {0, "async", NULL, "rankseat stays with its ranks; start it in the background", .fidelity = REFUSED},
    {0, "external-launcher", NULL, "it starts another launcher's daemons; use Slurm's srun", .fidelity = REFUSED},
    {0, "ignore-signals", "LIST", "signals always reach the ranks; have the program ignore them", .fidelity = REFUSED},
    {'Z', "no-allocate", NULL, "name the hosts with --hosts, outside a job", .fidelity = REFUSED},
    {0, "bcast", "[=PATH]", NOT_THE_PROGRAM},
    {0, "bcast-exclude", "LIST", NOT_THE_PROGRAM},
    {0, "compress", "[=TYPE]", NOT_THE_PROGRAM},
    {0, "send-libs", "[=yes|no]", NOT_THE_PROGRAM},
    {0, "container", "PATH", NOT_THE_PROGRAM},
    {0, "container-id", "ID", NOT_THE_PROGRAM},
    {0, "container-type", "TYPE", NOT_THE_PROGRAM},
    {0, "runtime", "NAME", NOT_THE_PROGRAM},
    {0, "container-image", "IMAGE", NOT_THE_PROGRAM},
    {0, "container-mounts", "LIST", NOT_THE_PROGRAM},
    {0, "container-name", "NAME", NOT_THE_PROGRAM},
    {0, "container-workdir", "FOLDER", NOT_THE_PROGRAM},
    {0, "environment", "FILE", NOT_THE_PROGRAM},
    {0, "uenv", "IMAGE", NOT_THE_PROGRAM},
    {0, "uid", "USER", NO_OTHER_USER, .fidelity = REFUSED},
    {0, "gid", "GROUP", NO_OTHER_USER, .fidelity = REFUSED},
    {0, "het-group", "LIST", NO_HET_JOBS, .fidelity = REFUSED},
    {0},
};

static const struct option_row added_options[] = {
    ERF_OUTPUT_OPTION,
    {0},
};
/* clang-format on */

static void start(struct invocation *invocation)
{
    invocation->job.outlast_failures = true;
    struct step *step = &invocation->request.step;
    step->defaults = DEFAULTS_SRUN;

    /* A bad size is reported if "-m plane" comes to need it. */
    const char *plane_size = getenv("SLURM_DIST_PLANESIZE");
    struct error unused;
    if (plane_size)
        number_parse(plane_size, 1, MAX_RANKS, &step->distribution.plane_size, &unused);
}

/* SLURM_HOSTFILE makes the distribution arbitrary, and may list more hosts than there are ranks. */
static int read_host_file(const struct parse *parse, struct step *step)
{
    struct words *wanted = &parse->invocation->request.hosts.wanted;
    const char *path = getenv("SLURM_HOSTFILE");
    if (!path || !*path || wanted->count > 0)
        return 0;
    step->distribution.hosts = HOSTS_ARBITRARY;
    if (hostlist_read(path, wanted, parse->error) < 0)
        return error_prefix(parse->error, "SLURM_HOSTFILE");
    if (parse_given(parse, "ntasks"))
        words_truncate(wanted, step->ranks);
    return 0;
}

static void loosen_inherited_counts(const struct parse *parse, struct step *step)
{
    struct host_choice *hosts = &parse->invocation->request.hosts;
    /* The batch job's counts give way to a list of hosts, to packing, and to -N beside a count
     * for each host. */
    if (step->distribution.hosts == HOSTS_ARBITRARY && !parse_given(parse, "ntasks"))
        step->ranks = 0;
    if (step->distribution.hosts == HOSTS_ARBITRARY && !parse_given(parse, "nodes"))
        hosts->min = hosts->max = 0;
    if (step->distribution.pack && !parse_given(parse, "nodes"))
        hosts->min = 0;

    if (step->ranks_per_host && parse_given(parse, "nodes") && !parse_given(parse, "ntasks"))
        step->ranks = 0;

    /* Inside a rank, or with --hosts, there are fewer hosts than the batch job's count. */
    bool narrowed =
        getenv("RANKSEAT_RANK") || (hosts_scheduler() && parse->invocation->hosts.list.count);
    if (narrowed && !parse_given(parse, "nodes"))
        hosts->min = hosts->max = 0;
}

static int settle_sharing(const struct parse *parse, const struct step *step)
{
    struct sharing *sharing = &parse->invocation->sharing;
    if (parse_given(parse, "overlap") && parse_given(parse, "when-busy"))
        return error_set(parse->error,
                         "with --overlap no seat is ever busy; leave out --when-busy");
    /* Steps that take only what they need queue for it. In Slurm, -c implies --exact. */
    if (!sharing->when_busy && (step->exact || (step->cpus_per_rank && !step->whole)))
        sharing->when_busy = BUSY_WAIT;
    return 0;
}

/* Takes one resource of --tres-per-task as its equivalent option. A typed option overrides a
 * variable, and the equivalent option's variable overrides SLURM_TRES_PER_TASK. */
static int take_tres_count(struct parse *parse, const char *resource, const char *equivalent,
                           const char *conflicting, int (*take)(const struct use *), int *count)
{
    char *value = slurm_find_resource(parse->invocation->tres_per_task, resource);
    const char *other = parse_given(parse, equivalent)    ? equivalent
                        : parse_given(parse, conflicting) ? conflicting
                                                          : NULL;
    bool typed = parse_given(parse, "tres-per-task");
    int status = 0;
    if (value && typed && other)
        status = error_set(parse->error, "its %s cannot be combined with --%s; keep one", resource,
                           other);
    else if (value && !other && (typed || !*count))
        status = take(&(struct use){.invocation = parse->invocation,
                                    .field = count,
                                    .value = value,
                                    .error = parse->error});
    free(value);
    return status < 0 ? error_prefix(parse->error, "%s",
                                     typed ? "--tres-per-task" : "the variable SLURM_TRES_PER_TASK")
                      : 0;
}

static int settle_resources(struct parse *parse, struct step *step, struct gpu_request *gpus)
{
    bool typed = parse_given(parse, "tres-per-task");
    bool gpus_typed = parse_given(parse, "gpus") || parse_given(parse, "gpus-per-node") ||
                      parse_given(parse, "gres");
    if (parse->invocation->tres_per_task &&
        (take_tres_count(parse, "cpu", "cpus-per-task", "cpus-per-gpu", take_node_count,
                         &step->cpus_per_rank) < 0 ||
         ((typed || !gpus_typed) && take_tres_count(parse, "gpu", "gpus-per-task", "ntasks-per-gpu",
                                                    take_gpu_count, &gpus->need.per_rank) < 0)))
        return -1;

    if (step->cpus_per_rank && parse_given(parse, "cpus-per-gpu"))
        return error_set(parse->error, "-c and --cpus-per-gpu exclude each other; keep one");
    if (step->cpus_per_rank)
        step->cpus_per_gpu = 0;
    gpus->stated |= step->cpus_per_gpu > 0;
    step->exact |= step->cpus_per_gpu && !step->whole;
    return 0;
}

static int settle_pty(const struct parse *parse)
{
    struct stream_options *streams = &parse->invocation->job.streams;
    if (!parse_given(parse, "pty"))
        return 0;
    if (parse_given(parse, "input") || parse_given(parse, "output") || parse_given(parse, "error"))
        return error_set(parse->error,
                         "--pty cannot be combined with --input, --output or --error");
    *streams =
        (struct stream_options){.output = "0", .unbuffered = true, .pty = isatty(STDIN_FILENO)};
    return 0;
}

/* In a step, such as salloc's shell, Slurm has set SLURM_MPI_TYPE to the site's default. */
static void settle_mpi_type(const struct parse *parse)
{
    struct job_options *job = &parse->invocation->job;
    job->mpi_type_chosen = job->mpi_type && (parse_given(parse, "mpi") || !getenv("SLURM_STEP_ID"));
    job->rank.no_pmix = job->mpi_type_chosen && strcmp(job->mpi_type, "none") == 0;
}

static int choose_engine(const struct parse *parse)
{
    struct invocation *invocation = parse->invocation;
    enum engine_choice *engine = &invocation->job.engine;
    if (parse->slurm_option && *engine != ENGINE_AUTO && *engine != ENGINE_SLURM)
        return error_set(parse->error, "only Slurm can carry out --%s; leave out --engine",
                         parse->slurm_option);
    /* A dry run would ask that engine about the hosts. */
    if (parse->slurm_option && (!invocation->dry_run || invocation->job.verbose))
        *engine = ENGINE_SLURM;
    return 0;
}

static int finish(struct parse *parse, char **words)
{
    struct request *request = &parse->invocation->request;
    struct step *step = &request->step;
    if (read_host_file(parse, step) < 0 || settle_resources(parse, step, &request->gpus) < 0 ||
        settle_pty(parse) < 0 || choose_engine(parse) < 0)
        return -1;

    settle_mpi_type(parse);
    loosen_inherited_counts(parse, step);

    /* SLURM_HINT gives way to a binding and to counts for a core, but not to a bare
     * --cpu-bind=verbose. */
    if ((step->bind || step->threads_per_core || step->ranks_per_core) &&
        !parse_given(parse, "hint"))
        step->hint = HINT_NONE;
    if (step->mib_per_host && step->mib_per_cpu)
        return error_set(parse->error, "--mem and --mem-per-cpu exclude each other; keep one");
    if (settle_sharing(parse, step) < 0)
        return -1;

    for (char **word = words; *word; word++)
        if (strcmp(*word, ":") == 0)
            return error_set(parse->error, "\":\" is not supported: " NO_HET_JOBS);
    if (!parse->invocation->request.multi_prog)
        return parse_finish_one_app(parse, words, parse->invocation->request.step.ranks);
    if (!*words)
        return error_set(parse->error,
                         "--multi-prog needs the name of its file in place of the program");
    return multi_prog_read(request, *words, words + 1, parse->error);
}

const struct dialect srun_dialect = {
    .name = "srun",
    .personality = &srun_personality,
    .usage = "[OPTIONS] PROGRAM [ARGS]",
    .examples = "  rankseat srun ./app                           in a batch script: the layout of "
                "its header\n"
                "  rankseat srun -n 8 -c 4 --report ./app        an srun line, and a check of "
                "where it ran\n"
                "  rankseat srun -n 8 -m plane=2 --dry-run       the layout alone\n",
    .common = "ntasks nodes cpus-per-task gpus-per-task cpu-bind report dry-run",
    .tables = {step_options, own_options, added_options, launch_options, seat_options,
               node_options},
    .original_tables = 2,
    .reads_variables = true,
    .start = start,
    .finish = finish,
};
