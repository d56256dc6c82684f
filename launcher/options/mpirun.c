/* mpirun and mpiexec: the MPI standard's options, Open MPI's and Hydra's. */
#include "launcher/options/mpirun.h"

#include <stdlib.h>
#include <string.h>

#include "base/bounds.h"
#include "base/numbers.h"
#include "launcher/options/shared.h"
#include "placement/mappers/mappers.h"
#include "placement/mappers/mpirun/mapping.h"
#include "placement/model/host_slots.h"
#include "placement/model/hostlist.h"

static struct mapping *mapping_of(const struct use *use)
{
    return &use->invocation->request.mapping;
}

static struct mapped_app *open_app(const struct use *use)
{
    return &mapping_of(use)->apps[mapping_of(use)->app_count - 1];
}

static int take_ranks(const struct use *use)
{
    return number_parse(use->value, 0, MAX_RANKS, &open_app(use)->ranks, use->error);
}

/* A bare name is one slot, and "NAME:*" all that the host has. */
static int add_app_hosts(char *item, struct words *hosts, struct error *error)
{
    char *count = strrchr(item, ':');
    if (count && strcmp(count, ":0") == 0)
        return 0;
    bool all = count && (strcmp(count, ":*") == 0 || strcasecmp(count, ":auto") == 0);
    if (all)
        *count = '\0';
    int first = hosts->count, status = host_slots_expand(item, hosts, error);
    if (!all)
        host_slots_count_mentions(hosts, first);
    return status;
}

static int take_app_hosts(const struct use *use)
{
    struct words *hosts = &open_app(use)->hosts;
    const char *at = use->value;
    int status;
    do {
        const char *end = strchrnul(hostlist_item_end(at), ',');
        char *item = alloc_checked(strndup(at, end - at));
        status = add_app_hosts(item, hosts, use->error);
        free(item);
        at = end + strspn(end, ", ");
    } while (*at && status == 0);
    return status == 0 && hosts->count == 0 ? error_set(use->error, "no host has a slot") : status;
}

static int take_hydra_hosts(const struct use *use)
{
    mapping_of(use)->in_rounds = true;
    return take_slot_list(use);
}

static int take_hydra_host_file(const struct use *use)
{
    mapping_of(use)->in_rounds = true;
    return take_slot_file(use);
}

static int take_round(const struct use *use)
{
    mapping_of(use)->in_rounds = true;
    return take_count(use);
}

static int take_map_by(const struct use *use)
{
    return mapping_parse_map_by(mapping_of(use), use->value, use->error);
}

static int take_rank_by(const struct use *use)
{
    return mapping_parse_rank_by(mapping_of(use), use->value, use->error);
}

static int take_bind_to(const struct use *use)
{
    return mapping_parse_bind_to(mapping_of(use), use->value, &use->invocation->job.report.table,
                                 use->error);
}

static int take_cpu_set(const struct use *use)
{
    return mapping_parse_cpu_set(mapping_of(use), use->value, use->error);
}

static int take_rank_file(const struct use *use)
{
    return mapping_read_rank_file(mapping_of(use), use->value, use->error);
}

/* An older option that Open MPI 5 rewrites, with its count between the two parts. */
static int take_rewritten(const struct use *use, int (*take)(const struct use *),
                          const char *before, const char *after)
{
    int count;
    if (use->value && number_parse(use->value, 1, MAX_RANKS, &count, use->error) < 0)
        return -1;
    char *text = alloc_printf("%s%s%s", before, use->value ? use->value : "", after);
    struct use rewritten = *use;
    rewritten.value = text;
    int status = take(&rewritten);
    free(text);
    return status;
}

#define REWRITE(name, take, before, after)                                                         \
    static int name(const struct use *use)                                                         \
    {                                                                                              \
        return take_rewritten(use, take, before, after);                                           \
    }

REWRITE(take_per_node, take_map_by, "ppr:", ":node")
REWRITE(take_per_socket, take_map_by, "ppr:", ":package")
REWRITE(take_one_per_node, take_map_by, "ppr:1:node", "")
REWRITE(take_by_node, take_map_by, "node", "")
REWRITE(take_by_slot, take_map_by, "slot", "")
REWRITE(take_by_core, take_map_by, "core", "")
REWRITE(take_width, take_map_by, ":pe=", "")
REWRITE(take_oversubscribe, take_map_by, ":oversubscribe", "")
REWRITE(take_no_oversubscribe, take_map_by, ":nooversubscribe", "")
REWRITE(take_bind_to_core, take_bind_to, "core", "")
REWRITE(take_bind_to_socket, take_bind_to, "package", "")

static int take_tag(const struct use *use)
{
    use->invocation->job.streams.label = use->invocation->job.streams.tag = true;
    return 0;
}

static int take_output(const struct use *use)
{
    if (strcasecmp(use->value, "tag") != 0)
        return error_set(use->error, "only \"tag\" is supported, not \"%s\"", use->value);
    return take_tag(use);
}

static int take_display(const struct use *use)
{
    static const char *const subjects[] = {"bind",      "bindings",   "map",
                                           "map-devel", "allocation", NULL};
    struct words list = {0};
    words_split(&list, use->value, ',');
    int subject = 0;
    for (int i = 0; i < list.count && subject >= 0; i++) {
        subject = choose(&(struct use){.value = list.list[i], .error = use->error}, subjects);
        *(subject < 2 ? &use->invocation->job.report.table : &use->invocation->print_plan) = true;
    }
    words_clear(&list);
    return subject < 0 ? -1 : 0;
}

static int take_stdin(const struct use *use)
{
    struct stream_options *streams = &use->invocation->job.streams;
    streams->input = NULL;
    streams->input_rank = 0;
    if (strcasecmp(use->value, "all") == 0)
        streams->input_rank = -1;
    else if (strcasecmp(use->value, "none") == 0)
        streams->input = "/dev/null";
    else if (number_parse(use->value, 0, MAX_RANKS, &streams->input_rank, use->error) < 0)
        return error_add(use->error, "all and none are also accepted");
    return 0;
}

#define MAPPING(member) FIELD(request.mapping.member)
#define OTHER_MAPPINGS "npernode npersocket pernode bynode byslot bycore rankfile cpu-set ppn"
#define OBJECTS "package|numa|l3cache|l2cache|l1cache|core|hwthread"
#define NO_FILES                                                                                   \
    "use the shell's redirection, or \"rankseat srun --output\" for a file for each rank"
#define NO_DEBUGGER "put the debugger in front of one rank's program, between colons"

/* clang-format off */
static const struct option_row open_mpi_options[] = {
    {'n', "np", "N", "ranks of this program; by default, or for 0, one for each slot", take_ranks, .alias = "n"},
    {0, "c", "N", "the same", take_ranks, .one_dash = true},
    {'H', "host", "LIST", "hosts for this program, such as n1:4,n[2-3]:8; a bare name is one slot, and n1:* all",
     take_app_hosts},
    {0, "machinefile", "FILE", "as --hostfile", take_slot_file, FIELD(hosts.list)},
    {0, "default-hostfile", "FILE", "the same where nothing else gives hosts; none, or a file without any, is passed over",
     take_text, FIELD(default_host_file), .variables = "PRTE_MCA_prte_default_hostfile OMPI_MCA_orte_default_hostfile"},
    {0, "map-by", "POLICY",
     "slot, node, package, numa, l3cache, l2cache, l1cache, core, hwthread, ppr:N:OBJECT, pe-list=LIST or "
     "rankfile:file=FILE; then any of :PE=N, :span, :oversubscribe, :nooversubscribe, :nolocal, :hwtcpus, "
     ":corecpus and :ordered",
     take_map_by, .alias = "mapby", .yields_to = OTHER_MAPPINGS, .choices = "slot|node|" OBJECTS,
     .variables = "PRTE_MCA_mapby PRTE_MCA_rmaps_default_mapping_policy OMPI_MCA_rmaps_base_mapping_policy"},
    {0, "rank-by", "POLICY", "slot, node, fill or span; or an object, to go round a host's in turn",
     take_rank_by, .alias = "rankby", .yields_to = "rankfile", .choices = "slot|node|fill|span",
     .variables = "PRTE_MCA_rankby PRTE_MCA_rmaps_default_ranking_policy OMPI_MCA_rmaps_base_ranking_policy"},
    {0, "bind-to", "OBJECT",
     "none, package, numa, l3cache, l2cache, l1cache, core or hwthread; then any of :overload-allowed, "
     ":no-overload, :if-supported and :report, or Hydra's :N for N cores or threads",
     take_bind_to, .alias = "bindto binding", .yields_to = "bind-to-core bind-to-socket", .choices = "none|" OBJECTS,
     .variables = "PRTE_MCA_bindto PRTE_MCA_hwloc_default_binding_policy OMPI_MCA_hwloc_base_binding_policy"},
    {0, "rankfile", "FILE", "each rank's host and cores, in lines such as \"rank 0=n1 slot=1:0-2\"",
     take_rank_file, .alias = "rf"},
    {0, "cpu-set", "LIST", "use these logical cores alone, such as 0-3,8; with no mapping, each rank has them all",
     take_cpu_set, .alias = "cpu-list"},
    {'N', "npernode", "N", "--map-by ppr:N:node", take_per_node},
    {0, "npersocket", "N", "--map-by ppr:N:package", take_per_socket},
    {0, "pernode", NULL, "--map-by ppr:1:node", take_one_per_node},
    {0, "bynode", NULL, "--map-by node", take_by_node},
    {0, "byslot", NULL, "--map-by slot", take_by_slot},
    {0, "bycore", NULL, "--map-by core", take_by_core},
    {0, "cpus-per-proc", "N", "--map-by :PE=N", take_width, .alias = "cpus-per-rank"},
    {0, "bind-to-core", NULL, "--bind-to core", take_bind_to_core},
    {0, "bind-to-socket", NULL, "--bind-to package", take_bind_to_socket},
    {0, "use-hwthread-cpus", NULL, "count hardware threads in place of cores", take_flag, MAPPING(thread_slots),
     .variables = "OMPI_MCA_hwloc_base_use_hwthreads_as_cpus"},
    {0, "oversubscribe", NULL, "more ranks than slots or cores are meant, so give no warning; ranks are then "
     "unbound by default", take_oversubscribe, .fidelity = DIFFERENT,
     .variables = "OMPI_MCA_rmaps_base_oversubscribe", .yields_to = "nooversubscribe"},
    {0, "nooversubscribe", NULL, "refuse more ranks than slots", take_no_oversubscribe,
     .variables = "OMPI_MCA_rmaps_base_no_oversubscribe", .yields_to = "oversubscribe"},
    {0, "nolocal", NULL, "put no rank on the launch host", take_flag, MAPPING(avoids_launch_host)},
    {0, "x", "NAME[=VALUE]", "pass a variable: before the first program to all, and later to that program alone",
     mpirun_take_exported, .one_dash = true},
    {0, "wdir", "FOLDER", "start this program's ranks there", mpirun_take_folder, .alias = "wd"},
    {0, "path", "FOLDER", "look there first for this program, by putting it in front of its PATH",
     mpirun_take_path, .fidelity = DIFFERENT},
    {0, "app", "FILE", "take the programs, each with its options, from the lines of a file",
     mpirun_take_app_file, FIELD(app_file), .alias = "configfile"},
    {0, "mca", "NAME VALUE", "set a parameter of Open MPI; one of its launcher is taken as the option that "
     "stands for it, or else noted", mpirun_take_mca, .alias = "gmca omca gomca", .fidelity = DIFFERENT},
    {0, "prtemca", "NAME VALUE", "the same for a parameter of the launcher", mpirun_take_prte_mca, .fidelity = DIFFERENT},
    {0, "pmixmca", "NAME VALUE", "set a parameter of PMIx in the ranks", mpirun_take_pmix_mca, .alias = "gpmixmca"},
    {0, "initial-errhandler", "NAME", "Open MPI's error handler before MPI_Init, such as mpi_errors_return",
     mpirun_take_error_handler},
    {0, "report-bindings", NULL, "print the table of --report", take_flag, FIELD(job.report.table),
     .fidelity = DIFFERENT, .variables = "OMPI_MCA_hwloc_base_report_bindings"},
    {0, "display-map", NULL, "print the plan on stderr", take_flag, FIELD(print_plan),
     .alias = "display-devel-map display-allocation", .fidelity = DIFFERENT},
    {0, "display", "LIST", "bind, as --report-bindings; map or allocation, as --display-map",
     take_display, .fidelity = DIFFERENT},
    {0, "do-not-launch", NULL, "as --dry-run", take_flag, FIELD(dry_run), .fidelity = DIFFERENT},
    {0, "tag-output", NULL, "prefix each output line with [1,RANK]<stdout>: or <stderr>:", take_tag},
    {0, "output", "tag", "as --tag-output; its other values are refused", take_output, .fidelity = DIFFERENT},
    {0, "stdin", "RANK", "the rank that reads standard input, all or none; 0 by default", take_stdin},
    {0, "timeout", "SECONDS", "as --time-limit, so that the status is 124", take_seconds, FIELD(job.time_limit_ms),
     .fidelity = DIFFERENT, .variables = "MPIEXEC_TIMEOUT", .yields_to = "time-limit"},
    {0, "allow-run-as-root", NULL, "root may always launch", .fidelity = DIFFERENT},
    {'q', "quiet", NULL, "print no warnings about the layout", take_flag, FIELD(job.quiet)},
    {'v', "verbose", NULL, VERBOSE_HELP, take_flag, FIELD(job.verbose), .fidelity = DIFFERENT},
    {'h', "help", NULL, "print this help", take_flag, FIELD(help)},
    {'V', "version", NULL, "print rankseat's version", take_flag, FIELD(version), .fidelity = DIFFERENT},

    {0, "prefix", "FOLDER", .fidelity = NOTED},
    {0, "noprefix", NULL, .fidelity = NOTED},
    {0, "launch-agent", "COMMAND", .fidelity = NOTED},
    {0, "hetero-nodes", NULL, .fidelity = NOTED},
    {0, "leave-session-attached", NULL, .fidelity = NOTED},
    {0, "debug-daemons", NULL, .alias = "debug-daemons-file", .fidelity = NOTED},

    {0, "soft", "LIST", "a job has exactly the ranks that it asks for; use -n", .fidelity = REFUSED},
    {0, "arch", "NAME", "hosts are chosen by name; use --host", .fidelity = REFUSED},
    {0, "file", "FILE", "the MPI standard gives it no format; use --app", .fidelity = REFUSED},
    {0, "ppr", "N:OBJECT", "write --map-by ppr:N:OBJECT", .fidelity = REFUSED},
    {0, "add-host", "LIST", "the hosts are fixed at the start; use --host or --hostfile",
     .alias = "add-hostfile", .fidelity = REFUSED},
    {0, "tune", "FILE", "files of options are not read; use --mca and -x", .alias = "am amca", .fidelity = REFUSED},
    {0, "runtime-options", "LIST", "see --dry-run, --timeout and --verbose", .alias = "rtos", .fidelity = REFUSED},
    {0, "output-filename", "FILE", NO_FILES, .alias = "output-directory", .fidelity = REFUSED},
    {0, "merge-stderr-to-stdout", NULL, "end the command with 2>&1", .fidelity = REFUSED},
    {0, "timestamp-output", NULL, "lines are not stamped; pipe them through a program that does",
     .fidelity = REFUSED},
    {0, "xml", NULL, "output is not wrapped; --report=FILE writes the placement as JSON", .fidelity = REFUSED},
    {0, "xterm", "RANKS", "put \"xterm -e\" in front of the program", .fidelity = REFUSED},
    {0, "display-topo", NULL, "\"rankseat topo\" prints the node", .fidelity = REFUSED},
    {'s', "preload-binary", NULL, "programs and files are not copied to hosts", .alias = "preload-files",
     .fidelity = REFUSED},
    {0, "enable-recovery", NULL, "no rank is restarted",
     .alias = "continuous max-restarts with-ft", .fidelity = REFUSED},
    {0, "stop-on-exec", NULL, NO_DEBUGGER, .alias = "stop-in-init stop-in-app debug debugger tv",
     .fidelity = REFUSED},
    {0, "get-stack-traces", NULL, NO_DEBUGGER, .alias = "report-state-on-timeout", .fidelity = REFUSED},
    {0, "dvm", "URI", "there is no daemon to reach, and no server between jobs",
     .alias = "ompi-server report-uri report-pid", .fidelity = REFUSED},
    {0, "pset", "NAME", "the only process sets are MPI's own", .fidelity = REFUSED},
    {0, "memory-alloc-kinds", "LIST", "set the MPI library's own variable with -x", .fidelity = REFUSED},
    {0, "tmpdir", "FOLDER", "the job's files go to /dev/shm, or else TMPDIR", .fidelity = REFUSED},
    {0},
};

#define HYDRA .one_dash = true

static const struct option_row hydra_options[] = {
    {0, "hosts", "LIST", "hosts that take ranks in turn: one, or as many as :N says",
     take_hydra_hosts, FIELD(hosts.list), HYDRA},
    {0, "f", "FILE", "the same from a file", take_hydra_host_file, FIELD(hosts.list),
     .variables = "HYDRA_HOST_FILE", .yields_to = "hostfile hosts machinefile host", HYDRA},
    {0, "ppn", "N", "ranks that a host takes in its turn", take_round, MAPPING(ranks_per_round),
     .alias = "perhost", HYDRA},
    {0, "genv", "NAME VALUE", "set a variable for all programs", mpirun_take_job_variable, HYDRA},
    {0, "env", "NAME VALUE", "set a variable for this program", mpirun_take_app_variable, HYDRA},
    {0, "genvall", NULL, "ranks always inherit the environment", .alias = "envall", HYDRA},
    {0, "genvlist", "LIST", "ranks inherit these variables, and the others too", .alias = "envlist",
     .fidelity = DIFFERENT, HYDRA},
    {'l', "prepend-rank", NULL, "as --label", take_flag, FIELD(job.streams.label), .fidelity = DIFFERENT, HYDRA},
    {0, "disable-auto-cleanup", NULL, "a failed rank ends the job only if others wait for it in MPI",
     take_flag, FIELD(job.outlast_failures), .fidelity = DIFFERENT, HYDRA},

    {0, "launcher", "NAME", .alias = "bootstrap", .fidelity = NOTED, HYDRA},
    {0, "launcher-exec", "PATH", .alias = "bootstrap-exec", .fidelity = NOTED, HYDRA},
    {0, "rmk", "NAME", .fidelity = NOTED, HYDRA},
    {0, "demux", "NAME", .fidelity = NOTED, HYDRA},
    {0, "localhost", "NAME", .fidelity = NOTED, HYDRA},
    {0, "disable-x", NULL, .alias = "enable-x", .fidelity = NOTED, HYDRA},

    {0, "genvnone", NULL, "put \"env -i\" in front of mpiexec", .alias = "envnone", .fidelity = REFUSED, HYDRA},
    {0, "rankmap", "LIST", "name each rank's host in a rank file", .fidelity = REFUSED, HYDRA},
    {0, "membind", "POLICY", "use --mem-bind", .fidelity = REFUSED, HYDRA},
    {0, "gpus-per-proc", "N", "use \"rankseat run --gpus-per-task\"", .fidelity = REFUSED, HYDRA},
    {0, "iface", "NAME", "set the MPI library's own variable with -genv", .fidelity = REFUSED, HYDRA},
    {0, "outfile-pattern", "FILE", NO_FILES, .alias = "errfile-pattern outfile errfile", .fidelity = REFUSED, HYDRA},
    {0, "prepend-pattern", "TEXT", "use --label or --tag-output", .fidelity = REFUSED, HYDRA},
    {0, "print-all-exitcodes", NULL, "the first rank that fails is named, and gives the status",
     .fidelity = REFUSED, HYDRA},
    {0, "skip-launch-node", NULL, "use --nolocal", .fidelity = REFUSED, HYDRA},
    {0, "usize", "N", "ranks cannot spawn further jobs", .alias = "nameserver", .fidelity = REFUSED, HYDRA},
    {0, "info", NULL, "use --version", .fidelity = REFUSED, HYDRA},
    {0},
};

static const struct option_row added_options[] = {
    ERF_OUTPUT_OPTION,
    {0},
};
/* clang-format on */

static void start(struct invocation *invocation)
{
    invocation->request.mapper = &mapping_mapper;
    mpirun_begin_app(&invocation->request);
}

const struct dialect mpirun_dialect = {
    .name = "mpirun",
    .usage = "[OPTIONS] PROGRAM [ARGS] [: [OPTIONS] PROGRAM [ARGS]]...",
    .tables = {open_mpi_options, hydra_options, added_options, borrowed_options, launch_options,
               seat_options, node_options},
    .original_tables = 2,
    .reads_variables = true,
    .one_dash = true,
    .honoured_by = "a daemon of Open MPI or Hydra",
    .start = start,
    .read_on = mpirun_read_apps,
    .finish = mpirun_finish,
};
