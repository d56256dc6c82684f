/* mpirun and mpiexec: the MPI standard's options, and those of Open MPI, Hydra, Intel MPI and PALS.
 */
#include "launcher/options/mpirun.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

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
    /* Intel MPI's default, by name. */
    if (strcasecmp(use->value, "allcores") == 0 && use->invocation->mpirun.kind == MPIRUN_INTEL)
        return 0;
    mapping_of(use)->in_rounds = true;
    return take_count(use);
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

REWRITE(take_per_node, mpirun_take_map_by, "ppr:", ":node")
REWRITE(take_per_socket, mpirun_take_map_by, "ppr:", ":package")
REWRITE(take_one_per_node, mpirun_take_map_by, "ppr:1:node", "")
REWRITE(take_by_node, mpirun_take_map_by, "node", "")
REWRITE(take_by_slot, mpirun_take_map_by, "slot", "")
REWRITE(take_by_core, mpirun_take_map_by, "core", "")
REWRITE(take_width, mpirun_take_map_by, ":pe=", "")
REWRITE(take_bind_to_core, mpirun_take_bind_to, "core", "")
REWRITE(take_bind_to_socket, mpirun_take_bind_to, "package", "")

/* As in Open MPI, the parameter only permits, and the option also unbinds. */
static int take_oversubscribe(const struct use *use)
{
    if (use->is_default && mapping_of(use)->oversubscribe)
        return 0;
    mapping_of(use)->keeps_binding = use->is_default;
    return mapping_parse_map_by(mapping_of(use), ":oversubscribe", use->error);
}

static int take_no_oversubscribe(const struct use *use)
{
    return mapping_parse_map_by(mapping_of(use), ":nooversubscribe", use->error);
}

static int take_merge(const struct use *use)
{
    mpirun_imply(use->invocation, MPIRUN_OPEN_MPI);
    return take_flag(use);
}

static int take_output_name(const struct use *use)
{
    mpirun_imply(use->invocation, MPIRUN_OPEN_MPI);
    return take_text(use);
}

static int take_abort_on_failure(const struct use *use)
{
    bool aborts = true;
    int status = use->value ? switch_parse(use->value, &aborts, use->error) : 0;
    use->invocation->job.outlast_failures |= !aborts;
    return status;
}

static int take_one_in_turn(const struct use *use)
{
    mpirun_imply(use->invocation, MPIRUN_INTEL);
    return take_round(&(struct use){
        .invocation = use->invocation, .field = use->field, .value = "1", .error = use->error});
}

static int take_universe_size(const struct use *use)
{
    if (strcasecmp(use->value, "system") != 0 && strcasecmp(use->value, "infinite") != 0)
        return take_count(use);
    use->invocation->job.universe_size = 0;
    return 0;
}

static int take_port(const struct use *use)
{
    return number_parse(use->value, 1, UINT16_MAX, use->field, use->error);
}

static int take_depth(const struct use *use)
{
    int before = use->invocation->mpirun.depth, status = take_node_count(use);
    return status == 0 && before && before != use->invocation->mpirun.depth
               ? error_set(use->error, "another depth was given already, and a job has one; give "
                                       "each rank its CPUs with --cpu-bind list:")
               : status;
}

static int take_cpu_bind(const struct use *use)
{
    const char *before = use->invocation->mpirun.cpu_bind;
    return before && strcmp(before, use->value) != 0
               ? error_set(use->error,
                           "another binding was given already, and a job has one; keep one of them")
               : take_text(use);
}

static int take_gpus_per_proc(const struct use *use)
{
    struct gpu_request *gpus = &use->invocation->request.gpus;
    mpirun_imply(use->invocation, MPIRUN_HYDRA);
    if (strcasecmp(use->value, "auto") == 0)
        return 0;
    int status = number_parse(use->value, 0, MAX_GPUS, &gpus->need.per_rank, use->error);
    gpus->stated = gpus->counted = true;
    gpus->bind = gpus->need.per_rank ? GPU_BIND_PER_RANK : GPU_BIND_UNSTATED;
    gpus->bind_count = gpus->need.per_rank;
    /* Hydra takes them in order, near or not. */
    gpus->affinity = AFFINITY_NONE;
    return status;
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

#define MAPPING(member) FIELD(request.mapping.member)
#define OTHER_MAPPINGS "npernode npersocket pernode bynode byslot bycore rankfile cpu-set ppn"
#define OBJECTS "package|numa|l3cache|l2cache|l1cache|core|hwthread"
#define NO_DEBUGGER "put the debugger in front of one rank's program, between colons"

/* clang-format off */
/* What more than one of the launchers has. */
static const struct option_row standard_options[] = {
    {'n', "np", "N", "ranks of this program; if it is left out or 0, the count is the default of the library's own launcher", take_ranks, .alias = "n",
     .variables = "PALS_NRANKS",
     .heading = "Options of every mpiexec"},
    {'H', "host", "LIST", "hosts for this program, such as n1:4,n[2-3]:8; a bare name is one slot, and n1:* all",
     take_app_hosts},
    {0, "machinefile", "FILE", "as --hostfile", take_slot_file, FIELD(hosts.list)},
    {0, "map-by", "POLICY",
     "slot, node, seq, package, numa, l3cache, l2cache, l1cache, core, hwthread, ppr:N:OBJECT, pe-list=LIST or "
     "rankfile:file=FILE; then any of :PE=N, :span, :oversubscribe, :nooversubscribe, :nolocal, :hwtcpus, "
     ":corecpus and :ordered; or Hydra's OBJECT:N",
     mpirun_take_map_by, .alias = "mapby", .yields_to = OTHER_MAPPINGS, .choices = "slot|node|" OBJECTS,
     .variables = "PRTE_MCA_mapby PRTE_MCA_rmaps_default_mapping_policy OMPI_MCA_rmaps_base_mapping_policy "
                  "HYDRA_MAPPING"},
    {0, "bind-to", "OBJECT",
     "none, package, numa, l3cache, l2cache, l1cache, core or hwthread; then any of :overload-allowed, "
     ":no-overload, :if-supported and :report, or Hydra's OBJECT:N, rr and user:LIST",
     mpirun_take_bind_to, .alias = "bindto binding", .yields_to = "bind-to-core bind-to-socket cpu-bind depth", .choices = "none|" OBJECTS,
     .variables = "PRTE_MCA_bindto PRTE_MCA_hwloc_default_binding_policy OMPI_MCA_hwloc_base_binding_policy "
                  "HYDRA_BINDING"},
    {0, "wdir", "FOLDER", "start this program's ranks in this folder", mpirun_take_folder, .alias = "wd",
     .variables = "PALS_WDIR"},
    {0, "path", "FOLDER", "put this folder at the front of this program's PATH",
     mpirun_take_path, .fidelity = DIFFERENT},
    {0, "app", "FILE", "take the programs, each with its options, from the lines of a file",
     mpirun_take_app_file, FIELD(mpirun.app_file), .alias = "configfile"},
    {0, "report-bindings", NULL, "print the table of --report", take_flag, FIELD(job.report.table),
     .fidelity = DIFFERENT, .variables = "OMPI_MCA_hwloc_base_report_bindings HYDRA_TOPO_DEBUG"},
    {'v', "verbose", NULL, VERBOSE_HELP, take_flag, FIELD(job.verbose), .fidelity = DIFFERENT,
     .variables = "HYDRA_DEBUG I_MPI_HYDRA_DEBUG"},
    {'h', "help", NULL, "print this help", take_flag, FIELD(help)},
    {'V', "version", NULL, "print rankseat's version, and then the real launcher's", take_flag, FIELD(version), .fidelity = DIFFERENT},
    {0},
};

static const struct option_row open_mpi_options[] = {
    {0, "c", "N", "as -n", take_ranks, .one_dash = true,
     .heading = "Open MPI's layout options"},
    {0, "default-hostfile", "FILE", "the host file to use when nothing else gives hosts; the value none, or a file with no hosts, is ignored",
     take_text, FIELD(mpirun.default_host_file), .variables = "PRTE_MCA_prte_default_hostfile OMPI_MCA_orte_default_hostfile"},
    {0, "rank-by", "POLICY", "slot, node, fill or span; or an object, to go round a host's in turn",
     mpirun_take_rank_by, .alias = "rankby", .yields_to = "rankfile", .choices = "slot|node|fill|span",
     .variables = "PRTE_MCA_rankby PRTE_MCA_rmaps_default_ranking_policy OMPI_MCA_rmaps_base_ranking_policy"},
    {0, "rankfile", "FILE", "each rank's host and cores, in lines such as \"rank 0=n1 slot=1:0-2\"",
     take_rank_file, .alias = "rf", .yields_to = "map-by " OTHER_MAPPINGS,
     .variables = "OMPI_MCA_rmaps_rank_file_path OMPI_MCA_orte_rankfile"},
    {0, "cpu-set", "LIST", "use these logical cores alone, such as 0-3,8; with no mapping, each rank has them all",
     take_cpu_set, .alias = "cpu-list",
     .variables = "OMPI_MCA_hwloc_base_cpu_list OMPI_MCA_hwloc_base_cpu_set PRTE_MCA_hwloc_default_cpu_list"},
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
    {0, "oversubscribe", NULL, "allow more ranks than slots or cores without a warning; ranks are then "
     "unbound by default. The MCA parameter leaves them bound if they fit", take_oversubscribe, .fidelity = DIFFERENT,
     .variables = "OMPI_MCA_rmaps_base_oversubscribe", .yields_to = "nooversubscribe"},
    {0, "nooversubscribe", NULL, "refuse more ranks than slots", take_no_oversubscribe,
     .variables = "OMPI_MCA_rmaps_base_no_oversubscribe", .yields_to = "oversubscribe"},
    {0, "nolocal", NULL, "put no rank on the launch host", take_flag, MAPPING(avoids_launch_host),
     .variables = "OMPI_MCA_rmaps_base_no_schedule_local"},
    {0, "x", "NAME[=VALUE]", "pass a variable: before the first program to all, and later to that program alone",
     mpirun_take_exported, .one_dash = true,
     .heading = "Open MPI's variables, output and messages"},
    {0, "mca", "NAME VALUE", "set a parameter of Open MPI; if it is for the launcher, it acts as "
     "the matching option, or gets a note", mpirun_take_mca, .alias = "gmca omca gomca", .fidelity = DIFFERENT},
    {0, "prtemca", "NAME VALUE", "set a parameter of Open MPI 5's launcher; it acts as the matching option, or gets a note", mpirun_take_prte_mca, .fidelity = DIFFERENT},
    {0, "pmixmca", "NAME VALUE", "set a parameter of PMIx in the ranks", mpirun_take_pmix_mca, .alias = "gpmixmca"},
    {0, "initial-errhandler", "NAME", "Open MPI's error handler before MPI_Init, such as mpi_errors_return",
     mpirun_take_error_handler},
    {0, "display-map", NULL, "print the plan on stderr", take_flag, FIELD(print_plan),
     .alias = "display-devel-map display-allocation", .fidelity = DIFFERENT,
     .variables = "OMPI_MCA_rmaps_base_display_map"},
    {0, "display", "LIST", "bind, as --report-bindings; map or allocation, as --display-map",
     take_display, .fidelity = DIFFERENT},
    {0, "do-not-launch", NULL, "as --dry-run", take_flag, FIELD(dry_run), .fidelity = DIFFERENT},
    {0, "tag-output", NULL, "prefix each output line with [1,RANK]<stdout>: or <stderr>:", mpirun_take_tag,
     .variables = "OMPI_MCA_orte_tag_output"},
    {0, "output", "LIST", "any of tag, rank, timestamp, merge-stderr-to-stdout, dir=FOLDER and file=NAME",
     mpirun_take_output, .fidelity = DIFFERENT},
    {0, "output-filename", "NAME", "copy each rank's output to NAME.1.RANK.out and .err; for Open MPI 4, as --output-directory",
     take_output_name, FIELD(mpirun.output_name), .fidelity = DIFFERENT, .variables = "OMPI_MCA_orte_output_filename",
     .yields_to = "output output-directory"},
    {0, "output-directory", "FOLDER", "copy each rank's output to FOLDER/1/rank.RANK/stdout and stderr; with :nocopy, write it only there",
     mpirun_take_output_folder, .fidelity = DIFFERENT},
    {0, "merge-stderr-to-stdout", NULL, "send the ranks' stderr where their stdout goes", take_merge, FIELD(job.streams.merge),
     .variables = "OMPI_MCA_iof_base_redirect_app_stderr_to_stdout"},
    {0, "timestamp-output", NULL, "prefix each output line with the time", mpirun_take_timestamp,
     .variables = "OMPI_MCA_orte_timestamp_output"},
    {0, "stdin", "RANK", "the rank that reads standard input, all or none; 0 by default", mpirun_take_stdin},
    {0, "timeout", "SECONDS", "as --time-limit, so that the status is 124", take_seconds, FIELD(job.time_limit_ms),
     .fidelity = DIFFERENT, .variables = "MPIEXEC_TIMEOUT I_MPI_JOB_TIMEOUT I_MPI_MPIEXEC_TIMEOUT", .yields_to = "time-limit"},
    {0, "allow-run-as-root", NULL, "root may always launch", .fidelity = DIFFERENT},
    {'q', "quiet", NULL, "print no warnings about the layout", take_flag, FIELD(job.quiet), .fidelity = DIFFERENT,
     .variables = "OMPI_MCA_orte_execute_quiet"},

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
    {0, "forward-signals", "LIST", "the signals that are passed on are fixed: on one node, Open MPI's defaults; an engine carries fewer", .fidelity = REFUSED},
    {0},
};

#define HYDRA .one_dash = true

/* Intel MPI's launcher is a Hydra too. */
static const struct option_row hydra_options[] = {
    {0, "hosts", "LIST", "hosts that take ranks in turn: one each, or N for a host written as NAME:N",
     take_hydra_hosts, FIELD(hosts.list), .alias = "hostlist machine machines machinelist",
     .variables = "PALS_HOSTLIST", .yields_to = "hostfile f machinefile host", HYDRA,
     .heading = "Options of MPICH and Intel MPI"},
    {0, "f", "FILE", "read the hosts of -hosts from a file", take_hydra_host_file, FIELD(hosts.list),
     .variables = "HYDRA_HOST_FILE I_MPI_HYDRA_HOST_FILE PALS_HOSTFILE", .yields_to = "hostfile hosts machinefile host", HYDRA},
    {0, "ppn", "N", "ranks that a host takes in its turn", take_round, MAPPING(ranks_per_round),
     .alias = "perhost grr", .variables = "I_MPI_PERHOST PALS_PPN", .yields_to = "rr", HYDRA},
    {0, "rr", NULL, "-ppn 1", take_one_in_turn, MAPPING(ranks_per_round), HYDRA},
    {0, "skip-launch-node", NULL, "as --nolocal", take_flag, MAPPING(avoids_launch_host), HYDRA},
    {0, "membind", "POLICY", "none, firsttouch, bind:NODES or interleave:NODES; Hydra ignores NODES, but rankseat uses them",
     mpirun_take_membind, .fidelity = DIFFERENT, .variables = "HYDRA_MEMBIND", .yields_to = "mem-bind", HYDRA},
    {0, "gpus-per-proc", "N", "GPUs for each rank, in order; too few of them is refused", take_gpus_per_proc, .alias = "g",
     .fidelity = DIFFERENT, HYDRA},
    {0, "genv", "NAME VALUE", "set a variable for all programs", mpirun_take_job_variable, HYDRA},
    {0, "env", "NAME VALUE", "set a variable for this program", mpirun_take_app_variable, HYDRA},
    {0, "usize", "N", "MPI_UNIVERSE_SIZE, with no seats held; SYSTEM and INFINITE both mean the seats available",
     take_universe_size, FIELD(job.universe_size), .fidelity = DIFFERENT, .variables = "MPIEXEC_UNIVERSE_SIZE", HYDRA},
    {0, "pmi_args", "PORT", "for an MPICH program that was started alone, and starts mpiexec in order to spawn",
     take_port, FIELD(job.singleton_port), HYDRA},
    {0, "genvall", NULL, "ranks always inherit the environment", .alias = "envall", HYDRA},
    {0, "genvlist", "LIST", "ranks inherit these variables, and the others too", .alias = "envlist",
     .fidelity = DIFFERENT, HYDRA},
    {'l', "prepend-rank", NULL, "prefix each output line with [RANK], or under PALS with the host and the rank; under Open MPI, as --label",
     take_flag, FIELD(mpirun.prepend_rank), .variables = "PALS_LABEL", HYDRA},
    {0, "prepend-pattern", "TEXT", "prefix each output line with this text, where %r is the rank, %h the host and %p the host's number; %t is refused",
     mpirun_take_pattern, FIELD(job.streams.label_pattern), .fidelity = DIFFERENT, HYDRA},
    {0, "outfile-pattern", "FILE", "write stdout to this file; the name takes the % fields of -prepend-pattern", mpirun_take_pattern, FIELD(job.streams.output),
     .alias = "outfile", .fidelity = DIFFERENT, HYDRA},
    {0, "errfile-pattern", "FILE", "write stderr to this file; the name takes the % fields of -prepend-pattern", mpirun_take_pattern, FIELD(job.streams.error),
     .alias = "errfile", .fidelity = DIFFERENT, HYDRA},
    {0, "print-rank-map", NULL, "as --display-map", take_flag, FIELD(print_plan), .fidelity = DIFFERENT, HYDRA},
    {0, "info", NULL, "as --version", take_flag, FIELD(version), .fidelity = DIFFERENT, HYDRA},
    {0, "disable-auto-cleanup", NULL, "a failed rank ends the job only if others wait for it in MPI",
     take_flag, FIELD(job.outlast_failures), .fidelity = DIFFERENT, HYDRA},
    {0, "ordered-output", NULL, "output is always passed on in whole lines", HYDRA},
    {0, "enable-auto-cleanup", NULL, "a failed rank ends the job, as it does by default", HYDRA},

    {0, "launcher", "NAME", .alias = "bootstrap", .fidelity = NOTED, HYDRA},
    {0, "launcher-exec", "PATH", .alias = "bootstrap-exec", .fidelity = NOTED, HYDRA},
    {0, "rmk", "NAME", .fidelity = NOTED, HYDRA},
    {0, "demux", "NAME", .fidelity = NOTED, HYDRA},
    {0, "localhost", "NAME", .fidelity = NOTED, HYDRA},
    {0, "disable-x", NULL, .alias = "enable-x", .fidelity = NOTED, HYDRA},
    {0, "iface", "NAME", .fidelity = NOTED, HYDRA},
    {0, "print-all-exitcodes", NULL, .fidelity = NOTED, HYDRA},
    {0, "topolib", "NAME", .fidelity = NOTED, HYDRA},
    {0, "pmi-port", NULL, .fidelity = NOTED, HYDRA},
    {0, "hybrid-hosts", NULL, .fidelity = NOTED, HYDRA},
    {0, "disable-hostname-propagation", NULL, .alias = "enable-hostname-propagation", .fidelity = NOTED, HYDRA},

    {0, "genvnone", NULL, "put \"env -i\" in front of mpiexec", .alias = "envnone", .fidelity = REFUSED, HYDRA},
    {0, "rankmap", "LIST", "name each rank's host in a rank file", .fidelity = REFUSED, HYDRA},
    {0, "order-nodes", "ORDER", "hosts take ranks in the order of their list; sort that", .fidelity = REFUSED, HYDRA},
    {0, "output-from", "RANK", "use -outfile-pattern, with %r in the name", .fidelity = REFUSED, HYDRA},
    {0, "gpu-subdevs-per-proc", "N", "name tiles with --gpu-bind list:0.0:0.1", .fidelity = REFUSED, HYDRA},
    {0, "gdb", NULL, NO_DEBUGGER, .alias = "gtool gtoolfile aps mps", .fidelity = REFUSED, HYDRA},
    {0, "check_mpi", NULL, "preload the tool's library with -genv LD_PRELOAD", .alias = "trace", .fidelity = REFUSED, HYDRA},
    {0, "nameserver", "HOST", "names are published within one launch", .fidelity = REFUSED, HYDRA},
    {0},
};

static const struct option_row pals_options[] = {
    {'d', "depth", "N", "CPUs for each rank", take_depth, FIELD(mpirun.depth), .variables = "PALS_DEPTH",
     .yields_to = "bind-to map-by",
     .heading = "Options of HPE's PALS"},
    {0, "cpu-bind", "TYPE", "depth, thread, core, socket, numa, none, list:CPUS:CPUS or mask:MASK,MASK; \"verbose,\" in front "
     "prints the table of --report", take_cpu_bind, FIELD(mpirun.cpu_bind), .fidelity = DIFFERENT,
     .variables = "PALS_CPU_BIND", .yields_to = "bind-to map-by", .choices = "depth|thread|core|socket|numa|none"},
    {0, "abort-on-failure", "[=0|1]", "with 0, a failed rank ends the job only if others wait for it in MPI",
     take_abort_on_failure, .fidelity = DIFFERENT, .yields_to = "no-abort-on-failure",
     .variables = "PALS_ABORT_ON_FAILURE OMPI_MCA_orte_abort_on_non_zero_status PRTE_MCA_prte_abort_on_non_zero_status "
                  "PRTE_MCA_state_base_error_nonzero_exit"},
    {0, "no-abort-on-failure", NULL, "--abort-on-failure=0", take_flag, FIELD(job.outlast_failures), .fidelity = DIFFERENT},
    {0, "line-buffer", NULL, "output is always passed on in whole lines"},
    {0, "no-transfer", NULL, "programs are never copied to hosts"},

    {0, "transfer", NULL, .fidelity = NOTED},
    {0, "no-vni", NULL, .alias = "single-node-vni", .fidelity = NOTED},
    {0, "pmi", "NAME", .fidelity = NOTED},
    {0, "rlimits", "LIST", .fidelity = NOTED},

    {0, "umask", "MASK", "set it in the shell that runs mpiexec", .fidelity = REFUSED},
    {0},
};

#define GPUS(member) FIELD(request.gpus.member)

static const struct option_row added_options[] = {
    {0, "gpus-per-task", "[TYPE:]N", "GPUs for each rank, the nearest to its CPUs", take_gpu_count, GPUS(need.per_rank),
     .heading = "GPUs, memory and other options from rankseat run"},
    {0, "gpus-per-node", "[TYPE:]N", "GPUs on each host, shared out among its ranks", take_gpu_count, GPUS(need.per_host)},
    {0, "gpus", "[TYPE:]N", "GPUs in all, spread evenly over the hosts", take_gpu_count, GPUS(need.per_job)},
    {0, "gres", "gpu[:TYPE][:N]", "as --gpus-per-node", take_gres},
    {0, "ntasks-per-gpu", "N", "ranks that share each GPU", take_ranks_per_gpu, GPUS(ranks_per_gpu)},
    {0, "gpu", "STRING", "an LSF request for GPUs, such as num=2:gmodel=H100", take_text, FIELD(lsf.gpu)},
    {0, "gpu-bind", "TYPE", "as in \"rankseat run\", or PALS's list:GPUS:GPUS, where 0.1 is a tile", mpirun_take_gpu_bind,
     .variables = "PALS_GPU_BIND"},
    {0, "mem-bind", "TYPE", "as in \"rankseat run\", or PALS's list:NODES:NODES and mask:MASK,MASK", mpirun_take_mem_bind,
     .variables = "PALS_MEM_BIND"},
    ERF_OUTPUT_OPTION,
    BORROWED_OPTIONS,
    {0},
};
/* clang-format on */

bool mpirun_has_option_of(const struct parse *parse, enum mpirun_kind kind)
{
    const struct option_row *row = kind == MPIRUN_OPEN_MPI ? open_mpi_options
                                   : kind == MPIRUN_PALS   ? pals_options
                                                           : hydra_options;
    /* rankseat's own --hosts has the name of Hydra's -hosts. */
    for (; row->name; row++)
        if (parse_given(parse, row->name) && row->take != take_hydra_hosts)
            return true;
    return false;
}

static void start(struct invocation *invocation)
{
    invocation->request.mapper = &mapping_mapper;
    mpirun_begin_app(&invocation->request);
}

const struct dialect mpirun_dialect = {
    .name = "mpirun",
    .usage = "[OPTIONS] PROGRAM [ARGS] [: [OPTIONS] PROGRAM [ARGS]]...",
    .examples =
        "  rankseat mpirun -np 4 --map-by socket:PE=2 ./app   an Open MPI line\n"
        "  rankseat mpirun -n 4 --bind-to core:2 ./app        an MPICH line\n"
        "  rankseat mpirun -n 4 --report ./app                a check of where the ranks ran\n",
    .common = "np host map-by bind-to report dry-run",
    .tables = {standard_options, open_mpi_options, hydra_options, pals_options, added_options,
               launch_options, seat_options, node_options},
    .original_tables = 4,
    .reads_variables = true,
    .gathers_variables = true,
    .one_dash = true,
    .honoured_by = "a daemon of the real launcher",
    .start = start,
    .read_on = mpirun_read_apps,
    .finish = mpirun_finish,
    .write_version = mpirun_write_version,
};
