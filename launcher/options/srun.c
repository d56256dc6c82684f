/* Slurm 22.05's srun, as a step whose allocation is the job's hosts. */
#include <stdlib.h>
#include <string.h>

#include "base/bounds.h"
#include "base/numbers.h"
#include "launcher/hosts/scheduler.h"
#include "launcher/options/shared.h"
#include "placement/mappers/slurm/multi_prog.h"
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

/* Commas part the items, except between quotes, which are taken out. */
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
    words_clear(&job->variables);
    job->fresh_environment = true;
    int status = 0;
    char *item = alloc_string(use->value);
    for (const char *at = use->value; at && status >= 0;) {
        at = next_export_item(at, item);
        if (strcasecmp(item, "all") == 0)
            job->fresh_environment = false;
        else if (strcasecmp(item, "none") != 0)
            status = pass_variable(use, item);
    }
    free(item);
    return status < 0 ? -1 : 0;
}

static int take_mpi(const struct use *use)
{
    if (strcmp(use->value, "none") != 0 && strcmp(use->value, "pmix") != 0 &&
        strcmp(use->value, "pmi2") != 0 && strncmp(use->value, "pmix_v", 6) != 0)
        return error_set(use->error, "%s is not supported by this version; use pmix, pmi2 or none",
                         use->value);
    use->invocation->job.no_pmix = strcmp(use->value, "none") == 0;
    use->invocation->job.mpi_type = use->value;
    return 0;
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

#define NO_DAEMON "it instructs Slurm's daemons, and none takes part"
#define NO_OTHER_USER "ranks run as the user who starts them"
#define NO_HET_JOBS                                                                                \
    "there are no heterogeneous jobs; use --multi-prog, or \"rankseat run\" with \":\""
#define SCHEDULER "", .fidelity = NOTED

static int take_verbose(const struct use *use)
{
    use->invocation->print_plan = use->invocation->job.verbose = true;
    return 0;
}

/* clang-format off */
static const struct option_row own_options[] = {
    {'x', "exclude", "LIST", "leave these hosts out", take_hosts, FIELD(request.hosts.excluded)},
    {'F', "nodefile", "FILE", "--nodelist from a file", take_host_file, FIELD(request.hosts.wanted)},
    {'r', "relative", "N", "start at the Nth host", take_index, FIELD(request.hosts.first)},
    {0, "exclusive", "[=user|mcs]", "as --exact",
     take_flag, FIELD(request.step.exact), .variables = "SLURM_EXCLUSIVE",
     .yields_to = "whole"},
    {0, "whole", NULL, "use all of each host's cores, also with -c", take_flag, FIELD(request.step.whole)},
    {0, "overlap", NULL, "mind no other launch's seats, and keep nobody off this one's",
     take_flag, FIELD(sharing.overlaps), .variables = "SLURM_OVERLAP", .yields_to = "when-busy"},
    {'I', "immediate", "[=SECONDS]", "wait no longer than this for seats, 1 by default, and then exit with 124",
     take_immediate, .fidelity = DIFFERENT, .variables = "SLURM_IMMEDIATE", .yields_to = "when-busy"},
    {0, "sockets-per-node", "N", "the least sockets a host should have",
     take_node_count, FIELD(request.step.min_sockets), .variables = "SLURM_NSOCKETS_PER_NODE"},
    {0, "cores-per-socket", "N", "the least cores a socket should have",
     take_node_count, FIELD(request.step.min_cores_per_socket), .variables = "SLURM_NCORES_PER_SOCKET"},
    {0, "mincpus", "N", "the least CPUs a host must have", take_node_count, FIELD(request.step.min_cpus)},
    {0, "mem-per-cpu", "SIZE", "as --mem, for each CPU that the ranks ask for",
     take_mib, FIELD(request.step.mib_per_cpu), .fidelity = DIFFERENT, .variables = "SLURM_MEM_PER_CPU",
     .yields_to = "mem"},
    {0, "multi-prog", NULL, "PROGRAM is a file of \"RANKS PROGRAM ARGS\" lines; %t and %o are replaced "
     "also between quotes, and each line is an MPI app",
     take_flag, FIELD(request.multi_prog), .fidelity = DIFFERENT},
    {0, "mpi", "TYPE", "pmix, which is the default, pmi2 or none; on one host both of the first two offer PMIx and PMI-1",
     take_mpi, .fidelity = DIFFERENT, .variables = "SLURM_MPI_TYPE"},
    {0, "export", "LIST", "ALL, NONE, and variables as NAME or NAME=VALUE",
     take_export, .variables = "SRUN_EXPORT_ENV SLURM_EXPORT_ENV"},
    {'E', "preserve-env", NULL, "leave SLURM_NNODES and SLURM_NTASKS as they are",
     take_flag, FIELD(job.keep_slurm_counts)},
    {'D', "chdir", "FOLDER", "start the ranks there; a missing folder is refused",
     take_text, FIELD(job.folder), .fidelity = DIFFERENT, .variables = "SLURM_REMOTE_CWD SLURM_WORKING_DIR"},
    {'l', "label", NULL, "prefix each output line with its rank, which is not padded",
     take_flag, FIELD(job.streams.label), .fidelity = DIFFERENT, .variables = "SLURM_LABELIO"},
    {'o', "output", "PATTERN", "standard output: all, none, a rank, or a file name with %t, %n, %N, %j, %J, %s, %u or %x",
     take_text, FIELD(job.streams.output), .variables = "SLURM_STDOUTMODE"},
    {'e', "error", "PATTERN", "the same for standard error, which otherwise follows --output",
     take_text, FIELD(job.streams.error), .variables = "SLURM_STDERRMODE"},
    {'i', "input", "MODE", "none, a rank, or a file for every rank; by default rank 0 alone reads, and all is refused",
     take_input, .fidelity = DIFFERENT, .variables = "SLURM_STDINMODE"},
    {0, "open-mode", "MODE", "append or truncate", take_open_mode, .variables = "SLURM_OPEN_MODE"},
    {'u', "unbuffered", NULL, "ranks write to pseudo-terminals, so that they flush each line",
     take_flag, FIELD(job.streams.unbuffered), .variables = "SLURM_UNBUFFEREDIO"},
    {'t', "time", "TIME", "end the job after this time, to the second, with exit status 124",
     take_time, .fidelity = DIFFERENT, .variables = "SLURM_TIMELIMIT"},
    {'K', "kill-on-bad-exit", "[=0|1]", "end the job when any rank fails; without it, only when others wait for it in MPI",
     take_kill_on_failure, .variables = "SLURM_KILL_BAD_EXIT"},
    {0, "test-only", NULL, "as --dry-run", take_flag, FIELD(dry_run), .fidelity = DIFFERENT},
    {'X', "disable-status", NULL, "one Ctrl-C always goes to the ranks and ends the job", .fidelity = DIFFERENT},
    {0, "quit-on-interrupt", NULL, "always so"},
    {'Q', "quiet", NULL, "print no warnings about the request", take_flag, FIELD(job.quiet)},
    {'v', "verbose", NULL, "print the plan on stderr, the settings made for the MPI library, and the engine's command",
     take_verbose, .fidelity = DIFFERENT},
    {'h', "help", NULL, "print this help", take_flag, FIELD(help), .alias = "usage"},
    {'V', "version", NULL, "print rankseat's version", take_flag, FIELD(version), .fidelity = DIFFERENT},

    {'A', "account", "NAME", SCHEDULER},
    {0, "acctg-freq", "LIST", SCHEDULER},
    {'b', "begin", "TIME", SCHEDULER},
    {0, "cluster-constraint", "LIST", SCHEDULER},
    {'M', "clusters", "LIST", SCHEDULER},
    {0, "comment", "TEXT", SCHEDULER},
    {'C', "constraint", "LIST", SCHEDULER},
    {0, "contiguous", NULL, SCHEDULER},
    {0, "deadline", "TIME", SCHEDULER},
    {0, "delay-boot", "MINUTES", SCHEDULER},
    {'d', "dependency", "LIST", SCHEDULER},
    {'H', "hold", NULL, SCHEDULER},
    {'J', "job-name", "NAME", "", take_text, FIELD(job.name), .fidelity = NOTED},
    {0, "jobid", "ID", SCHEDULER},
    {'L', "licenses", "LIST", SCHEDULER},
    {0, "mail-type", "TYPE", SCHEDULER},
    {0, "mail-user", "USER", SCHEDULER},
    {0, "mcs-label", "LABEL", SCHEDULER},
    {0, "msg-timeout", "SECONDS", SCHEDULER},
    {0, "network", "TYPE", SCHEDULER},
    {0, "nice", "[=N]", SCHEDULER},
    {'k', "no-kill", "[=off]", SCHEDULER},
    {'s', "oversubscribe", NULL, SCHEDULER},
    {'p', "partition", "NAME", SCHEDULER},
    {0, "power", "FLAGS", SCHEDULER},
    {0, "prefer", "LIST", SCHEDULER},
    {0, "priority", "VALUE", SCHEDULER},
    {0, "profile", "LIST", SCHEDULER},
    {'q', "qos", "NAME", SCHEDULER},
    {0, "reboot", NULL, SCHEDULER},
    {0, "reservation", "NAME", SCHEDULER},
    {0, "resv-ports", "[=N]", SCHEDULER},
    {0, "spread-job", NULL, SCHEDULER},
    {0, "switches", "N", SCHEDULER},
    {'T', "threads", "N", SCHEDULER},
    {0, "time-min", "TIME", SCHEDULER},
    {0, "tmp", "SIZE", SCHEDULER},
    {0, "use-min-nodes", NULL, SCHEDULER},
    {0, "wckey", "KEY", SCHEDULER},

    {0, "accel-bind", "TYPE", "use --gpu-bind=closest; network cards are not bound", .fidelity = REFUSED},
    {0, "cpus-per-gpu", "N", "give the CPUs of a rank with -c", .fidelity = REFUSED},
    {0, "gpus-per-socket", "N", "use --gpus-per-node, or gtile in \"rankseat run --gpu\"", .fidelity = REFUSED},
    {0, "gres-flags", "TYPE", "use --gpu-bind=closest, or aff in \"rankseat run --gpu\"", .fidelity = REFUSED},
    {0, "mem-per-gpu", "SIZE", "give the memory of a host with --mem", .fidelity = REFUSED},
    {0, "bb", "SPEC", NO_DAEMON, .fidelity = REFUSED},
    {0, "bbf", "FILE", NO_DAEMON, .fidelity = REFUSED},
    {0, "bcast", "[=PATH]", NO_DAEMON, .fidelity = REFUSED},
    {0, "bcast-exclude", "LIST", NO_DAEMON, .fidelity = REFUSED},
    {0, "compress", "[=TYPE]", NO_DAEMON, .fidelity = REFUSED},
    {0, "container", "PATH", NO_DAEMON, .fidelity = REFUSED},
    {0, "cpu-freq", "SPEC", NO_DAEMON, .fidelity = REFUSED},
    {0, "gpu-freq", "SPEC", NO_DAEMON, .fidelity = REFUSED},
    {'Z', "no-allocate", NULL, NO_DAEMON, .fidelity = REFUSED},
    {0, "send-libs", "[=yes|no]", NO_DAEMON, .fidelity = REFUSED},
    {0, "slurmd-debug", "LEVEL", NO_DAEMON, .fidelity = REFUSED},
    {0, "x11", "[=WHICH]", NO_DAEMON, .fidelity = REFUSED},
    {0, "prolog", "PROGRAM", NO_HOOKS, .fidelity = REFUSED, .variables = "SLURM_PROLOG"},
    {0, "epilog", "PROGRAM", NO_HOOKS, .fidelity = REFUSED, .variables = "SLURM_EPILOG"},
    {0, "task-prolog", "PROGRAM", NO_HOOKS, .fidelity = REFUSED, .variables = "SLURM_TASK_PROLOG"},
    {0, "task-epilog", "PROGRAM", NO_HOOKS, .fidelity = REFUSED, .variables = "SLURM_TASK_EPILOG"},
    {0, "uid", "USER", NO_OTHER_USER, .fidelity = REFUSED},
    {0, "gid", "GROUP", NO_OTHER_USER, .fidelity = REFUSED},
    {0, "het-group", "LIST", NO_HET_JOBS, .fidelity = REFUSED},
    {0, "propagate", "[=LIST]", "ranks always inherit every resource limit", .fidelity = REFUSED},
    {0, "pty", NULL, "a rank gets no controlling terminal; start the shell directly", .fidelity = REFUSED},
    {0, "signal", "SIGNAL", "the ranks get SIGTERM at the time limit, and --grace seconds to act on it",
     .fidelity = REFUSED},
    {'W', "wait", "SECONDS", "no time limit starts when the first rank ends; use -K or --time",
     .fidelity = REFUSED, .variables = "SLURM_WAIT"},
    {0},
};

static const struct option_row added_options[] = {
    ERF_OUTPUT_OPTION,
    {0},
};
/* clang-format on */

static void start(struct invocation *invocation)
{
    invocation->job.manners = MANNERS_SRUN;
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
    /* The batch job's counts give way to a list of hosts, and to packing. */
    if (step->distribution.hosts == HOSTS_ARBITRARY && !parse_given(parse, "ntasks"))
        step->ranks = 0;
    if (step->distribution.hosts == HOSTS_ARBITRARY && !parse_given(parse, "nodes"))
        hosts->max = 0;
    if (step->distribution.pack && !parse_given(parse, "nodes"))
        hosts->min = 0;

    /* So does its count of hosts, in a rank and to --hosts, which leave fewer. */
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

static int finish(struct parse *parse, char **words)
{
    struct request *request = &parse->invocation->request;
    struct step *step = &request->step;
    if (read_host_file(parse, step) < 0)
        return -1;

    loosen_inherited_counts(parse, step);

    /* SLURM_HINT gives way to a binding, but not to a bare --cpu-bind=verbose. */
    if (step->bind && !parse_given(parse, "hint"))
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
    .usage = "[OPTIONS] PROGRAM [ARGS]",
    .tables = {step_options, own_options, added_options, launch_options, seat_options,
               node_options},
    .original_tables = 2,
    .reads_variables = true,
    .start = start,
    .finish = finish,
};
