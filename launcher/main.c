/* The rankseat command: finds the command that the first word names. commands/run.c is a launch. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/bounds.h"
#include "base/complain.h"
#include "base/environment.h"
#include "base/pasted.h"
#include "base/process.h"
#include "launcher/backends/engine/on_node.h"
#include "launcher/commands/commands.h"
#include "launcher/job/launch.h"
#include "launcher/options/spelling.h"
#include "launcher/rank/programs.h"

/* A program of its own, so that no launch pays for loading SQLite. */
static int moab_command(struct command *command, char **argv)
{
    argv[0] = programs_find_own("rankseat-moab", &command->error);
    if (!argv[0])
        return -1;
    execv(argv[0], argv);
    return error_set(&command->error, "cannot run %s: %s", argv[0], strerror(errno));
}

static const struct {
    const char *name, *summary;
    int (*run)(struct command *command, char **argv);
} commands[] = {
    {"run", "start a program with each rank on its own cores, GPUs and memory", run_command},
    {"plan", "print where the ranks would run, and start nothing", run_command},
    {"srun", "start a program from a Slurm srun line", run_command},
    {"jsrun", "start a program from an IBM jsrun line", run_command},
    {"mpirun", "start a program from an mpirun or mpiexec line", run_command},
    {"tune", "time a program under this machine's sensible layouts, and name the best",
     tune_command},
    {"exec", "check or bind a rank that another launcher has started", exec_command},
    {"ps", "print which launches hold which cores and GPUs", ps_command},
    {"moab", "answer the calls of Moab's native resource manager interface", moab_command},
    {"topo", "print this machine's cores, memory, GPUs and network cards", topo_command},
    {"doctor", "prove that binding, GPUs, MPI and the engine work here", doctor_command},
};

/* What an engine starts on the nodes. */
static const struct {
    const char *name;
    int (*run)(char **argv);
} node_commands[] = {{"agent", agent_main},
                     {"topology-query", topology_query_main},
                     {"port-query", port_query_main},
                     {"broadcast", broadcast_main}};

static void write_usage(FILE *out)
{
    fputs("Usage: rankseat COMMAND [OPTIONS]\n\n", out);
    for (int i = 0; i < LENGTH(commands); i++)
        fprintf(out, "  %-8s%s\n", commands[i].name, commands[i].summary);
    fputs("\nTo begin, try \"rankseat run -n 2 --report ./app\".\n"
          "\"rankseat help COMMAND\" gives a command's options, with examples.\n",
          out);
}

static int refuse_command(const char *name, struct error *error)
{
    const char *names[LENGTH(commands) + 1] = {0};
    for (int i = 0; i < LENGTH(commands); i++)
        names[i] = commands[i].name;
    const char *nearest = spelling_nearest(name, names);
    error_set(error,
              nearest ? "\"%s\" is not a command; did you mean %s?" : "\"%s\" is not a command",
              name, nearest);
    pasted_explain(name, error);
    return error_add(error, "\"rankseat --help\" lists the commands");
}

static int dispatch(struct command *command, char **argv)
{
    /* Through a link such as srun, the link's name is the command. */
    char **words = dialect_find(program_invocation_short_name) || !argv[0] ? argv : argv + 1;
    if (!*words) {
        write_usage(stderr);
        return EXIT_REFUSED;
    }
    if (strcmp(*words, "help") == 0 && words[1] && words != argv) {
        words[0] = words[1];
        words[1] = "--help";
    }
    const struct dialect *dialect = dialect_find(words == argv ? basename(*words) : *words);
    const char *name = dialect ? dialect->name : *words;
    for (int i = 0; i < LENGTH(commands); i++)
        if (strcmp(name, commands[i].name) == 0)
            return commands[i].run(command, words);
    for (int i = 0; i < LENGTH(node_commands); i++)
        if (strcmp(name, node_commands[i].name) == 0)
            return node_commands[i].run(words);

    if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 || strcmp(name, "help") == 0)
        write_usage(stdout);
    else if (strcmp(name, "--version") == 0 || strcmp(name, "-V") == 0)
        puts(PACKAGE_STRING);
    else
        return refuse_command(name, &command->error);
    return command_finish_output(command);
}

/* Neither change reaches a rank, since exec undoes both. */
static void adapt_to_limits(void)
{
    process_survive_file_limit();

    /* By default each thread's stack is as large as ulimit -s, which may be more than all memory.
     */
    enum { STACK_BYTES = 8 << 20 };
    pthread_attr_t threads;
    pthread_attr_init(&threads);
    pthread_attr_setstacksize(&threads, STACK_BYTES);
    pthread_setattr_default_np(&threads);
    pthread_attr_destroy(&threads);
}

int main(int argc, char **argv)
{
    (void)argc;
    /* A closed standard stream must not become the next file that is opened. */
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0)
            return EXIT_REFUSED;

    adapt_to_limits();
    environment_forget_outer_seat();
    struct command command = {0};
    int status = dispatch(&command, argv);
    command_flush_warnings(&command);
    if (status < 0)
        complain(stderr, &command.error);
    command_clear(&command);
    if (status == STATUS_INTERRUPTED) {
        fflush(NULL);
        signal(SIGINT, SIG_DFL);
        raise(SIGINT);
    }
    return status < 0 ? EXIT_REFUSED : status;
}
