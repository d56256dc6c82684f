/* The PRRTE engine: prterun, or Open MPI 4's mpirun under its other name, orterun. It gets a rank
 * file, so that the MPI library sees true locality. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/complain.h"
#include "base/sets.h"
#include "launcher/backends/engine/ops.h"
#include "launcher/hosts/address.h"
#include "launcher/hosts/scheduler.h"
#include "launcher/rank/variables.h"

/* PRRTE acts on some signals itself. Those travel as others, which the agents turn back. */
#define CARRIERS                                                                                   \
    "SIGURG,SIGVTALRM,SIGXFSZ,SIGSYS,SIGPWR,SIGXCPU,SIGUSR1,SIGUSR2,SIGCONT,SIGALRM,SIGABRT,"      \
    "SIGPROF"

static const struct {
    int signal, carrier;
} carried_signals[] = {{SIGTERM, SIGURG},  {SIGINT, SIGVTALRM}, {SIGHUP, SIGXFSZ},
                       {SIGQUIT, SIGSYS},  {SIGTSTP, SIGPWR},   {SIGKILL, SIGXCPU},
                       {SIGUSR1, SIGUSR1}, {SIGUSR2, SIGUSR2},  {SIGCONT, SIGCONT},
                       {SIGALRM, SIGALRM}, {SIGABRT, SIGABRT},  {SIGPROF, SIGPROF}};

enum { KNOWN_SLOTS = 1024 };

/* PRRTE counts the hardware threads of the node's cpuset, in topology order. */
static char *list_slots(const struct plan *plan, int rank)
{
    const struct machine *machine = plan_node(plan, rank)->machine;
    hwloc_const_cpuset_t counted = hwloc_topology_get_allowed_cpuset(machine->topology);
    hwloc_bitmap_t slots = set_new();
    int slot = 0;
    FOR_EACH_OBJECT (cpu, machine, HWLOC_OBJ_PU) {
        if (hwloc_bitmap_isset(plan_seat(plan, rank)->binding->cpus, cpu->os_index))
            hwloc_bitmap_set(slots, slot);
        slot += hwloc_bitmap_isset(counted, cpu->os_index);
    }
    char *list = set_list(slots);
    hwloc_bitmap_free(slots);
    return list;
}

/* Like hosts have the same seat at each local rank, so a list is made once and used again. */
struct known_slots {
    const struct node *node;
    hwloc_const_cpuset_t cpus;
    char *list;
};

static const char *slots_of(const struct plan *plan, int rank, struct known_slots *by_local_rank)
{
    const struct seat *seat = plan_seat(plan, rank);
    struct known_slots *known = &by_local_rank[seat->local_rank % KNOWN_SLOTS];
    if (known->node != plan_node(plan, rank) || known->cpus != seat->binding->cpus) {
        free(known->list);
        *known = (struct known_slots){plan_node(plan, rank), seat->binding->cpus,
                                      list_slots(plan, rank)};
    }
    return known->list;
}

static int write_host_file(const struct engine_task *task, const char *path, int *line_of_host,
                           struct error *error)
{
    FILE *file = fopen(path, "we");
    if (!file)
        return error_set(error, "cannot write %s: %s", path, strerror(errno));
    int host_count = cluster_host_count(task->cluster), *ranks = NEW(int, host_count);
    for (int rank = 0; rank < task->size; rank++)
        ranks[task->hosts[rank]]++;
    for (int host = 0, line = 0; host < host_count; host++) {
        if (ranks[host] == 0)
            continue;
        fprintf(file, "%s slots=%d\n", cluster_name(task->cluster, host), ranks[host]);
        line_of_host[host] = line++;
    }
    free(ranks);
    return close_written(file, path, error);
}

/* PRRTE 3.0.8 does not find a host that a rank file names by an address or alias. So under prterun,
 * a host goes by its line in the host file. */
static int write_rank_file(const struct engine *engine, const struct engine_task *task,
                           const char *path, const int *line_of_host, struct error *error)
{
    FILE *file = fopen(path, "we");
    if (!file)
        return error_set(error, "cannot write %s: %s", path, strerror(errno));
    struct known_slots known[KNOWN_SLOTS] = {0};
    for (int rank = 0; rank < task->size; rank++) {
        int host = task->hosts[rank];
        const char *slots = task->launch ? slots_of(task->launch->plan, rank, known) : "0";
        if (engine->ops == &prterun_ops)
            fprintf(file, "rank %d=+n%d slot=%s\n", rank, line_of_host[host], slots);
        else
            fprintf(file, "rank %d=%s slot=%s\n", rank, cluster_name(task->cluster, host), slots);
    }
    for (int i = 0; i < KNOWN_SLOTS; i++)
        free(known[i].list);
    return close_written(file, path, error);
}

static void add_option(struct words *words, const char *name, char *value)
{
    words_add(words, alloc_string(name));
    words_add(words, value);
}

static void add_setting(const struct engine *engine, struct words *words, const char *name,
                        char *value)
{
    words_add(words, alloc_string(engine->ops == &prterun_ops ? "--prtemca" : "--mca"));
    add_option(words, name, value);
}

static void add_layout(const struct engine *engine, const char *rank_file, struct words *words)
{
    if (engine->ops == &prterun_ops) {
        add_option(words, "--map-by",
                   alloc_printf("rankfile:file=%s:hwtcpus:oversubscribe", rank_file));
        words_split(words, "--bind-to hwthread:overload-allowed", ' ');
    } else {
        add_option(words, "--rankfile", alloc_string(rank_file));
        words_split(words, "--use-hwthread-cpus --oversubscribe", ' ');
    }
}

static int prepare(const struct engine *engine, const struct engine_task *task,
                   struct engine_command *command, struct error *error)
{
    struct words *words = &command->words;
    char *host_file = alloc_printf("%s/hosts", task->folder);
    int *line_of_host = NEW(int, cluster_host_count(task->cluster));
    int status = write_host_file(task, host_file, line_of_host, error);
    if (status == 0)
        status = write_rank_file(engine, task, command->layout_file, line_of_host, error);
    free(line_of_host);
    words_add(words, alloc_string("--allow-run-as-root"));
    add_option(words, "--hostfile", host_file);
    add_layout(engine, command->layout_file, words);
    add_setting(engine, words, "ess_base_forward_signals", alloc_string(CARRIERS));
    if (engine->site->remote_shell.count > 0)
        add_setting(engine, words, engine->ops == &prterun_ops ? "plm_ssh_agent" : "plm_rsh_agent",
                    words_join(&engine->site->remote_shell));

    add_option(words, "--stdin",
               task->input_rank >= 0
                   ? alloc_printf("%d", task->input_rank)
                   : alloc_string(task->input_rank == INPUT_TO_ALL ? "all" : "none"));
    for (char **variable = task->variables.list; variable && *variable; variable++)
        add_option(words, "-x", alloc_printf("%.*s", (int)strcspn(*variable, "="), *variable));
    words_split(words, "--wdir /", ' ');
    add_option(words, "-n", alloc_printf("%d", task->size));
    return status;
}

static bool has_ranks_here(const struct plan *plan)
{
    for (int host = 0; host < cluster_host_count(plan_cluster(plan)); host++)
        if (plan_ranks_on(plan, host) > 0 &&
            (scheduler_is_this_machine(cluster_name(plan_cluster(plan), host)) ||
             address_is_own(cluster_name(plan_cluster(plan), host))))
            return true;
    return false;
}

static int check_task(const struct engine *engine, const struct engine_task *task,
                      struct error *error)
{
    const struct job_options *options = task->launch->options;
    if (options->mpi_type && strncmp(options->mpi_type, "pmix", strlen("pmix")) != 0 &&
        !options->quiet)
        fprintf(stderr,
                "rankseat: warning: --mpi=%s has no effect through %s, which always offers PMIx "
                "and nothing else\n",
                options->mpi_type, engine_name(engine));
    if (task->input_rank == INPUT_TO_ALL && has_ranks_here(task->launch->plan))
        return error_set(error,
                         "%s cannot pass input to all ranks when some are on the launching host; "
                         "have one rank read it, or each open the file itself",
                         engine_name(engine));
    return 0;
}

static bool withholds(const char *variable)
{
    static const char *const names[] = {"PRTE_MCA_rmaps_*",         "PRTE_MCA_hwloc_*",
                                        "OMPI_MCA_rmaps_*",         "OMPI_MCA_hwloc_base_*",
                                        "OMPI_MCA_orte_tag_output", "OMPI_MCA_mca_base_env_list",
                                        "OMPI_MCA_schizo",          NULL};
    /* Open MPI 4's mpirun refuses to start if it can tell that it is inside a rank. */
    return environment_names(names, variable) || variable_is_outer_launchers(variable);
}

static bool signal_ranks(const struct engine *engine, pid_t pid, const char *step, int signal)
{
    (void)engine, (void)step;
    for (int i = 0; i < LENGTH(carried_signals); i++) {
        if (carried_signals[i].signal != signal)
            continue;
        if (pid > 1)
            kill(pid, carried_signals[i].carrier);
        return true;
    }
    return false;
}

static int signal_for_rank(int received)
{
    for (int i = 0; i < LENGTH(carried_signals); i++)
        if (carried_signals[i].carrier == received)
            return carried_signals[i].signal;
    /* PRRTE follows its own SIGTERM with SIGKILL a quarter of a second later. */
    return received == SIGTERM ? SIGKILL : 0;
}

static const char MISSING[] =
    "other hosts are reached through PRRTE's prterun or Open MPI 4's mpirun, and neither is on the "
    "PATH\n  install Open MPI (openmpi-bin on Debian) on every host, or add --dry-run to see the "
    "plan";

/* PRRTE 3.0 drops input that it reads in pieces of more than 4 KiB, and mixes the ranks' lines. Its
 * --preload-files, which would serve as copy_file, fails. */
#define PRRTE_OPS                                                                                  \
    .choice = ENGINE_PRRTE, .protocol = PROTOCOL_PMIX, .when_missing = MISSING,                    \
    .check_task = check_task, .prepare = prepare, .withholds = withholds, .signal = signal_ranks,  \
    .needs_packets = true, .checks_layout = true, .always_binds = true,                            \
    .rank_variable = "PMIX_RANK", .signal_for_rank = signal_for_rank

const struct engine_ops orterun_ops = {.program = "orterun", PRRTE_OPS};
/* Without the variable, a rank of Open MPI 4 does not recognise prterun, and runs alone. */
const struct engine_ops prterun_ops = {.program = "prterun",
                                       PRRTE_OPS,
                                       .rank_variables =
                                           (const char *const[]){"OMPI_MCA_schizo=ompi", NULL}};
