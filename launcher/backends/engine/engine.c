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

#include "base/process.h"
#include "launcher/backends/engine/ops.h"
#include "launcher/backends/engine/protocol.h"
#include "launcher/hosts/scheduler.h"
#include "launcher/io/input.h"
#include "launcher/rank/programs.h"
#include "launcher/rank/variables.h"
#include "shim/launchers.h"

/* --engine auto takes the first that is available, serves the program and is installed. */
static const struct engine_ops *const engines[] = {&srun_ops, &prterun_ops, &orterun_ops,
                                                   &hydra_ops};

const struct engine_ops *engine_ops_find(const char *program)
{
    for (int i = 0; i < LENGTH(engines); i++)
        if (strcmp(engines[i]->program, program) == 0)
            return engines[i];
    return NULL;
}

const char *engine_name(const struct engine *engine)
{
    return engine->ops->program;
}

static bool holds_our_srun(const char *folder)
{
    char *link = alloc_printf("%s/srun", *folder ? folder : ".");
    bool ours = process_file_is_rankseat(link);
    free(link);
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

static bool find_program(struct engine *engine)
{
    char *path = search_path(), *found = NULL;
    struct error ignored;
    programs_find_one(engine_name(engine), path, &found, &ignored);
    free(path);
    if (found && *found == '/' && !process_file_is_rankseat(found))
        engine->path = alloc_string(found);
    free(found);
    return engine->path;
}

/* Where nothing is known of the program, it is taken for one of Open MPI. */
static enum mpi_protocol needed_protocol(const struct job_options *options,
                                         const struct request *request)
{
    enum mpi_protocol protocol = protocol_of_job(request, options->rank.folder);
    if (protocol == PROTOCOL_UNKNOWN)
        protocol = protocol_of_installation();
    return protocol == PROTOCOL_UNKNOWN ? PROTOCOL_PMIX : protocol;
}

int engine_find(struct engine *engine, const struct job_options *options,
                const struct request *request, bool dry_run, const struct site *site,
                struct error *error)
{
    enum { LONGEST_SILENCE_MS = 120000 };
    long long limit_ms = options->time_limit_ms;
    *engine = (struct engine){.site = site,
                              .verbose = options->verbose,
                              .dry_run = dry_run,
                              .query_timeout_ms = limit_ms && limit_ms < LONGEST_SILENCE_MS
                                                      ? (int)limit_ms
                                                      : LONGEST_SILENCE_MS};
    /* A child cannot be waited for while SIGCHLD is ignored. */
    signal(SIGCHLD, SIG_DFL);
    getrlimit(RLIMIT_NOFILE, &engine->open_files);
    enum mpi_protocol needed = PROTOCOL_UNKNOWN;
    for (int i = 0; i < LENGTH(engines); i++) {
        const struct engine_ops *ops = engines[i];
        bool named = options->engine == ops->choice,
             available = !ops->check_available || ops->check_available(error) == 0;
        if (named && !available && !dry_run)
            return -1;
        if (!named && !(available && options->engine == ENGINE_AUTO))
            continue;
        if (!named && ops->protocol && !needed)
            needed = needed_protocol(options, request);
        if (!named && ops->protocol && ops->protocol != needed)
            continue;
        engine->ops = ops;
        if (find_program(engine))
            return 0;
    }
    return error_set(error, "%s", engine->ops->when_missing);
}

void engine_clear(struct engine *engine)
{
    free(engine->path);
}

bool engine_withholds(const struct engine *engine, const char *variable)
{
    static const char *const ours[] = {OPTIONS_VARIABLE, "LD_PRELOAD", NULL};
    /* Our Moab jobs have Torque's variables, but not its daemons, which an engine would then call.
     */
    static const char *const torques[] = {"PBS_ENVIRONMENT", "PBS_JOBID", "PBS_NODEFILE", NULL};
    return environment_names(ours, variable) ||
           (environment_names(torques, variable) && scheduler_is_rankseat()) ||
           engine->ops->withholds(variable);
}

static void add_environment(const struct engine *engine, struct words *environment)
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
    if (task->launch && engine->ops->check_task && engine->ops->check_task(engine, task, error) < 0)
        return -1;
    char *self = realpath("/proc/self/exe", NULL);
    if (!self)
        return error_set(error, "cannot find rankseat's own file: %s", strerror(errno));
    add_environment(engine, &command->environment);
    words_add_copies(&command->environment, task->variables.list);
    words_add(&command->words, alloc_string(engine->path));
    int status = engine->ops->prepare(engine, task, command, error);
    words_add(&command->words, self);
    words_add_copies(&command->words, task->arguments.list);
    return status;
}

struct engine_command engine_tool(const struct engine *engine, const char *const *words)
{
    struct engine_command command = {0};
    int folder_length = (int)(basename(engine->path) - engine->path);
    words_add(&command.words, alloc_printf("%.*s%s", folder_length, engine->path, words[0]));
    words_add_copies(&command.words, (char *const *)words + 1);
    add_environment(engine, &command.environment);
    return command;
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
    /* The engine is outside the terminal's job control, so it cannot read a terminal itself. */
    bool in_packets = engine->ops->needs_packets,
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

struct engine_capture engine_capture(const struct engine *engine, struct engine_command *command,
                                     int input)
{
    struct error error;
    int output = memfd_create("rankseat-engine", MFD_CLOEXEC);
    pid_t pid = engine_start(engine, command, input, output, &error);
    if (pid < 0)
        dprintf(output, "rankseat: %s\n", error.text);
    engine_command_clear(command);
    return (struct engine_capture){pid, output};
}

char *engine_capture_wait(struct engine_capture capture, FILE *messages)
{
    int status = -1;
    if (capture.pid > 0)
        TEMP_FAILURE_RETRY(waitpid(capture.pid, &status, 0));
    off_t size = lseek(capture.output, 0, SEEK_END);
    char *text = NEW(char, size < 0 ? 1 : size + 1);
    bool read = size >= 0 && pread(capture.output, text, size, 0) == size;
    close(capture.output);
    if (read && status == 0)
        return text;
    if (messages)
        fputs(text, messages);
    free(text);
    return NULL;
}

bool engine_capture_succeeds(struct engine_capture capture, FILE *messages)
{
    char *output = engine_capture_wait(capture, messages);
    bool succeeded = output;
    free(output);
    return succeeded;
}
