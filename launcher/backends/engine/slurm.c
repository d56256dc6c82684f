/* The Slurm engine. One step of srun carries any plan: a host file lists each rank's host, and
 * Slurm binds nothing. */
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/complain.h"
#include "launcher/backends/engine/ops.h"
#include "launcher/backends/engine/protocol.h"
#include "launcher/backends/engine/slurm_facts.h"
#include "launcher/hosts/scheduler.h"
#include "launcher/rank/variables.h"
#include "launcher/report/listener.h"

static int check_available(struct error *error)
{
    if (hosts_scheduler() == SCHEDULER_SLURM)
        return 0;
    return error_set(error, "--engine slurm works inside an allocation, and not inside a rank; "
                            "get one with salloc or sbatch");
}

static bool withholds(const char *variable)
{
    /* srun reads its options from these, which sbatch sets for the job's own steps. */
    static const char *const names[] = {"SLURM_NTASKS*",
                                        "SLURM_NPROCS",
                                        "SLURM_NNODES",
                                        "SLURM_CPUS_PER_*",
                                        "SRUN_*",
                                        "SLURM_DIST*",
                                        "SLURM_HOSTFILE",
                                        "SLURM_CPU_BIND*",
                                        "SLURM_MEM_BIND*",
                                        "SLURM_HINT",
                                        "SLURM_THREAD*",
                                        "SLURM_CORE_SPEC",
                                        "SLURM_GPU_BIND",
                                        "SLURM_GPUS",
                                        "SLURM_GPUS_PER_*",
                                        "SLURM_GRES*",
                                        "SLURM_STEP_GRES",
                                        "SLURM_TRES_BIND",
                                        "SLURM_TRES_PER_TASK",
                                        "SLURM_LABELIO",
                                        "SLURM_UNBUFFEREDIO",
                                        "SLURM_STD*",
                                        "SLURM_KILL_BAD_EXIT",
                                        "SLURM_WAIT",
                                        "SLURM_EXACT",
                                        "SLURM_EXCLUSIVE",
                                        "SLURM_EXPORT_ENV",
                                        NULL};
    return environment_names(names, variable);
}

static int write_host_file(const struct engine_task *task, const char *path, struct error *error)
{
    FILE *file = fopen(path, "we");
    if (!file)
        return error_set(error, "cannot write %s: %s", path, strerror(errno));
    for (int rank = 0; rank < task->size; rank++)
        fprintf(file, "%s\n", cluster_name(task->cluster, task->hosts[rank]));
    return close_written(file, path, error);
}

/* The user's choice; else the site's, if it can serve the program; else one that can. */
static const char *mpi_type(const struct launch *launch, const struct slurm_facts *facts)
{
    if (launch->options->mpi_type_chosen)
        return launch->options->mpi_type;
    /* In a step, such as salloc's shell, Slurm has set the variable to the site's default. */
    const char *variable = getenv("SLURM_MPI_TYPE");
    if (variable && *variable && !getenv("SLURM_STEP_ID"))
        return variable;
    const char *site = variable && *variable ? variable : facts->mpi_default;
    if (site && strcmp(site, "none") == 0)
        site = NULL;

    enum mpi_protocol protocol =
        protocol_of_job(plan_request(launch->plan), launch->options->rank.folder);
    if (protocol == PROTOCOL_UNKNOWN && site)
        return site;
    if (protocol == PROTOCOL_UNKNOWN)
        protocol = protocol_of_installation();
    /* Any plugin but pmix and pmix_vN speaks PMI. That includes ParaStation's pspmix. */
    if (site && (protocol == PROTOCOL_PMI ? strncmp(site, "pmix", strlen("pmix")) != 0
                                          : strstr(site, "pmix") != NULL))
        return site;
    if (protocol != PROTOCOL_PMI && (!facts->mpi_types || strstr(facts->mpi_types, "\tpmix")))
        return "pmix";
    if (!facts->mpi_types || strstr(facts->mpi_types, "\tpmi2"))
        return protocol == PROTOCOL_PMIX && site ? site : "pmi2";
    return site ? site : "none";
}

/* By default a step repeats the job's request, such as one GPU for each of its own tasks, and gets
 * only the cores near those GPUs. A count per socket is the one request that Slurm answers with all
 * of the job's GPUs, however many each node has. As an option it would draw a warning. */
static void request_all_gpus(const struct slurm_facts *facts, struct engine_command *command)
{
    words_add(&command->environment, alloc_string("SLURM_GPUS_PER_SOCKET=1"));
    /* A step that asks for one resource inherits no other. */
    if (facts->other_gres && *facts->other_gres)
        words_add(&command->words, alloc_printf("--gres=%s", facts->other_gres));
}

static int prepare(const struct engine *engine, const struct engine_task *task,
                   struct engine_command *command, struct error *error)
{
    struct slurm_facts facts = {0};
    if (!(task->launch && engine->dry_run))
        facts = slurm_facts_ask(engine);
    words_add(&command->environment, alloc_printf("SLURM_HOSTFILE=%s", command->layout_file));

    struct words *words = &command->words;
    words_add(words, alloc_printf("--ntasks=%d", task->size));
    words_add(words,
              alloc_printf("--mpi=%s", task->launch ? mpi_type(task->launch, &facts) : "none"));
    if (task->input_rank >= 0)
        words_add(words, alloc_printf("--input=%d", task->input_rank));
    else
        words_add(words,
                  alloc_string(task->input_rank == INPUT_TO_ALL ? "--input=all" : "--input=none"));

    /* The step holds all that the job has on its nodes; the ledger keeps launches apart. With
     * --cpu-bind=none, Slurm still confines a task to the job's part of a node. */
    words_split(words,
                "--distribution=arbitrary --overlap --whole --overcommit --cpu-bind=none "
                "--export=ALL --chdir=/ --kill-on-bad-exit=0 --wait=0",
                ' ');
    if (facts.gpus_on_all_nodes)
        request_all_gpus(&facts, command);
    if (task->launch && facts.signals_only_tasks)
        words_add(&command->environment, alloc_string(FORWARD_SIGNALS_VARIABLE "=1"));
    if (task->launch)
        words_add_copies(words, task->launch->options->srun_arguments.list);
    cache_clear(&facts.cache);
    return write_host_file(task, command->layout_file, error);
}

/* Slurm delivers a signal to all processes of a step, or to the agents, which pass it on. scancel
 * is not waited for, so that a slow controller delays no other signal. */
static bool signal_ranks(const struct engine *engine, pid_t pid, const char *step, int signal)
{
    (void)pid;
    if (signal == SIGKILL || signal == SIGNAL_PING)
        return false;
    struct engine quiet = *engine;
    quiet.verbose = false;
    char *option = alloc_printf("--signal=%d", signal);
    struct engine_command command =
        engine_tool(engine, (const char *[]){"scancel", option, step, NULL});
    struct error ignored;
    engine_start(&quiet, &command, -1, -1, &ignored);
    engine_command_clear(&command);
    free(option);
    return true;
}

static bool copy_file(const struct engine *engine, const char *from, const char *to)
{
    struct engine_command command =
        engine_tool(engine, (const char *[]){"sbcast", "--force", "--compress", from, to, NULL});
    return engine_capture_succeeds(engine_capture(engine, &command, -1), stderr);
}

static char *step_name(void)
{
    return alloc_printf("%s.%s", getenv("SLURM_JOB_ID"), getenv("SLURM_STEP_ID"));
}

static void signal_own_step(const char *step, int signal)
{
    char *option = alloc_printf("--signal=%d", signal),
         *words[] = {"scancel", "--quiet", option, (char *)step, NULL};
    pid_t pid;
    if (posix_spawnp(&pid, words[0], NULL, NULL, words, environ) == 0)
        waitpid(pid, NULL, 0);
    free(option);
}

/* srun waits for ever for a slurmstepd that has died. So one agent of the node pings the step, and
 * the launcher sees who does not answer. If no other node is left to answer, the step is killed. */
static void report_dead_daemon(const char *step)
{
    enum { PING_SECONDS = 10 };
    char *name = alloc_printf("rankseat-alarm-%s-%s", step, getenv("SLURMD_NODENAME"));
    struct error taken;
    bool first_on_node = listener_open(name, &taken) >= 0;
    free(name);
    if (!first_on_node)
        return;
    int nothing = open("/dev/null", O_WRONLY | O_CLOEXEC);
    dup2(nothing, STDOUT_FILENO);
    dup2(nothing, STDERR_FILENO);
    signal_own_step(step, SIGNAL_PING);
    sleep(PING_SECONDS);
    signal_own_step(step, SIGKILL);
}

const struct engine_ops srun_ops = {
    .program = "srun",
    .choice = ENGINE_SLURM,
    .when_missing = "Slurm's srun is not on the PATH; install it (slurm-client on Debian), or use "
                    "--engine prrte",
    .check_available = check_available,
    .prepare = prepare,
    .withholds = withholds,
    .signal = signal_ranks,
    .copy_file = copy_file,
    .rank_variables = (const char *const[]){"SLURM_HOSTFILE", "SLURM_GPUS_PER_SOCKET",
                                            FORWARD_SIGNALS_VARIABLE, NULL},
    .passes_environment = true,
    .rank_variable = "SLURM_PROCID",
    .host_variable = "SLURMD_NODENAME",
    .step_name = step_name,
    .report_dead_daemon = report_dead_daemon,
};
