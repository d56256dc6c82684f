#include "launcher/backends/engine/engine.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "launcher/hosts/scheduler.h"
#include "launcher/io/input.h"
#include "launcher/job/environment.h"
#include "launcher/job/programs.h"
#include "shim/launchers.h"

/* Open MPI 4's mpirun is also called orterun, which no other launcher is. */
static const char *const names[] = {
    [ENGINE_SRUN] = "srun", [ENGINE_PRTERUN] = "prterun", [ENGINE_ORTERUN] = "orterun"};

const char *engine_name(const struct engine *engine)
{
    return names[engine->program];
}

static bool holds_our_srun(const char *folder)
{
    char *link = alloc_printf("%s/srun", *folder ? folder : "."), *target = realpath(link, NULL);
    bool ours = target && strcmp(basename(target), "rankseat") == 0;
    free(link);
    free(target);
    return ours;
}

/* With the folders of our links last, where they hide nothing. PRRTE too looks for srun. */
static char *search_path(void)
{
    struct words folders = {0};
    words_split(&folders, getenv("PATH") ? getenv("PATH") : DEFAULT_SEARCH_PATH, ':');
    char *path = NULL;
    for (int ours = 0; ours <= 1; ours++) {
        for (int i = 0; i < folders.count; i++) {
            if (holds_our_srun(folders.list[i]) != ours)
                continue;
            char *longer =
                alloc_printf("%s%s%s", path ? path : "", path ? ":" : "", folders.list[i]);
            free(path);
            path = longer;
        }
    }
    words_clear(&folders);
    return path;
}

static bool find_program(struct engine *engine, enum engine_program program)
{
    char *path = search_path(), *found = NULL;
    struct error ignored;
    programs_find_one(names[program], path, &found, &ignored);
    free(path);
    char *target = found && *found == '/' ? realpath(found, NULL) : NULL;
    if (target && strcmp(basename(target), "rankseat") != 0) {
        engine->program = program;
        engine->path = alloc_string(found);
    }
    free(found);
    free(target);
    return engine->path;
}

int engine_find(struct engine *engine, const struct job_options *options, bool dry_run,
                const struct site *site, struct error *error)
{
    enum { LONGEST_SILENCE_MS = 120000 };
    long long limit_ms = options->time_limit_ms;
    *engine = (struct engine){.site = site,
                              .verbose = options->verbose,
                              .patience_ms = limit_ms && limit_ms < LONGEST_SILENCE_MS
                                                 ? (int)limit_ms
                                                 : LONGEST_SILENCE_MS};
    /* Were it ignored, no engine could be waited for. */
    signal(SIGCHLD, SIG_DFL);
    getrlimit(RLIMIT_NOFILE, &engine->open_files);
    bool in_slurm = hosts_scheduler() == SCHEDULER_SLURM,
         slurm_named = options->engine == ENGINE_SLURM;
    if (slurm_named && !in_slurm && !dry_run)
        return error_set(error, "--engine slurm works inside an allocation, and not inside a rank; "
                                "get one with salloc or sbatch");
    if ((slurm_named || (in_slurm && options->engine == ENGINE_AUTO)) &&
        find_program(engine, ENGINE_SRUN))
        return 0;
    if (!slurm_named &&
        (find_program(engine, ENGINE_PRTERUN) || find_program(engine, ENGINE_ORTERUN)))
        return 0;
    if (slurm_named)
        return error_set(error, "Slurm's srun is not on the PATH; install it (slurm-client on "
                                "Debian), or use --engine prrte");
    error_set(error, "other hosts are reached through PRRTE's prterun or Open MPI 4's mpirun, and "
                     "neither is on the PATH");
    return error_add(
        error,
        "install Open MPI (openmpi-bin on Debian) on every host, or add --dry-run to see the plan");
}

void engine_clear(struct engine *engine)
{
    free(engine->path);
}

char *engine_sibling(const struct engine *engine, const char *name)
{
    return alloc_printf("%.*s%s", (int)(basename(engine->path) - engine->path), engine->path, name);
}

bool engine_withholds(const struct engine *engine, const char *variable)
{
    /* srun reads its options from these, which sbatch sets for the job's own steps. */
    static const char *const of_srun[] = {"SLURM_NTASKS*",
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
                                          "SLURM_GPUS_PER_TASK",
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
    static const char *const of_prrte[] = {"PRTE_MCA_rmaps_*",         "PRTE_MCA_hwloc_*",
                                           "OMPI_MCA_rmaps_*",         "OMPI_MCA_hwloc_base_*",
                                           "OMPI_MCA_orte_tag_output", "OMPI_MCA_mca_base_env_list",
                                           "OMPI_MCA_schizo",          NULL};
    static const char *const ours[] = {OPTIONS_VARIABLE, "LD_PRELOAD", NULL};
    if (environment_names(ours, variable))
        return true;
    /* PRRTE may be started from within a rank, and Open MPI 4's mpirun refuses if it can tell. */
    return engine->program == ENGINE_SRUN
               ? environment_names(of_srun, variable)
               : environment_names(of_prrte, variable) || environment_leads_outside(variable);
}

void engine_environment(const struct engine *engine, struct words *environment)
{
    for (char **variable = environ; *variable; variable++)
        if (!engine_withholds(engine, *variable) &&
            strncmp(*variable, "PATH=", strlen("PATH=")) != 0)
            words_add(environment, alloc_string(*variable));
    char *path = search_path();
    words_add(environment, alloc_printf("PATH=%s", path));
    free(path);
}

int engine_prepare(const struct engine *engine, const struct engine_task *task,
                   struct engine_command *command, struct error *error)
{
    *command = (struct engine_command){.layout_file = alloc_printf("%s/layout", task->folder)};
    char *self = realpath("/proc/self/exe", NULL);
    if (!self)
        return error_set(error, "cannot find rankseat's own file: %s", strerror(errno));
    engine_environment(engine, &command->environment);
    if (task->variable)
        words_add(&command->environment, alloc_string(task->variable));
    words_add(&command->words, alloc_string(engine->path));
    int status = engine->program == ENGINE_SRUN ? slurm_prepare(task, command, error)
                                                : prrte_prepare(engine, task, command, error);
    words_add(&command->words, self);
    words_add_copies(&command->words, task->arguments.list);
    return status;
}

void engine_command_clear(struct engine_command *command)
{
    words_clear(&command->words);
    words_clear(&command->environment);
    free(command->layout_file);
    command->layout_file = NULL;
}

/* The launcher may have threads, so only async-signal-safe calls are made here. */
static _Noreturn void become_engine(const struct engine *engine,
                                    const struct engine_command *command, int input, int output,
                                    pid_t launcher)
{
    static const int caught[] = {SIGINT, SIGTERM, SIGQUIT, SIGHUP, SIGPIPE};
    for (int i = 0; i < LENGTH(caught); i++)
        signal(caught[i], SIG_DFL);
    setsid();
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    dup2(input < 0 ? nothing : input, STDIN_FILENO);
    dup2(output < 0 ? nothing : output, STDOUT_FILENO);
    dup2(output < 0 ? nothing : output, STDERR_FILENO);
    setrlimit(RLIMIT_NOFILE, &engine->open_files);
    if (getppid() == launcher)
        execve(command->words.list[0], command->words.list, command->environment.list);
    _exit(EXIT_NOT_FOUND);
}

pid_t engine_start(const struct engine *engine, const struct engine_command *command, int input,
                   int output, struct error *error)
{
    if (engine->verbose) {
        char *line = words_join(&command->words);
        fprintf(stderr, "rankseat: running %s\n", line);
        free(line);
    }
    /* The engine is outside the terminal's job control. And PRRTE 3.0 drops what it reads in pieces
     * of more than 4 KiB. */
    bool in_packets = engine->program != ENGINE_SRUN,
         piped = input >= 0 && (in_packets || isatty(input));
    if (piped && input_pass_on(input, in_packets ? INPUT_PACKETS : INPUT_PIPED, &input, 1) < 0)
        return error_set(error, "cannot pass input on: %s", strerror(errno));
    pid_t launcher = getpid(), pid = fork();
    if (pid == 0)
        become_engine(engine, command, input, output, launcher);
    if (piped)
        close(input);
    return pid > 0
               ? pid
               : error_set(error, "cannot start %s: %s", command->words.list[0], strerror(errno));
}

bool engine_run_aside(const struct engine *engine, const struct engine_command *command, int input,
                      bool may_speak)
{
    struct error ignored;
    int status = -1, said = memfd_create("rankseat-engine", MFD_CLOEXEC);
    pid_t pid = engine_start(engine, command, input, said, &ignored);
    if (pid > 0)
        TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
    char text[BUFSIZ];
    off_t end = lseek(said, 0, SEEK_END);
    ssize_t size =
        status != 0 && may_speak ? pread(said, text, BUFSIZ, end > BUFSIZ ? end - BUFSIZ : 0) : 0;
    fwrite(text, 1, size > 0 ? size : 0, stderr);
    close(said);
    return status == 0;
}
