/* The Hydra engine: MPICH's mpiexec, which serves PMI. It is told each rank's host, and binds
 * nothing. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/complain.h"
#include "base/text.h"
#include "launcher/backends/engine/ops.h"
#include "launcher/rank/variables.h"

/* The kernel's limit for one argument. */
enum { LONGEST_RANK_MAP = (128 << 10) - 1 };

/* The consecutive ranks from `first` on that share a host. */
static int run_length(const struct engine_task *task, int first)
{
    int end = first + 1;
    while (end < task->size && task->hosts[end] == task->hosts[first])
        end++;
    return end - first;
}

/* Hydra deals ranks round its hosts, to each as many as its line says. A host that is named twice
 * would count as two. Returns how many ranks a round has, or 0 if no such round gives the order. */
static int round_length(const struct engine_task *task)
{
    bool *seen = NEW(bool, cluster_host_count(task->cluster));
    int length = 0;
    for (; length < task->size && !seen[task->hosts[length]]; length += run_length(task, length))
        seen[task->hosts[length]] = true;
    free(seen);
    for (int rank = length; rank < task->size; rank++)
        if (task->hosts[rank] != task->hosts[rank - length])
            return 0;
    return length;
}

/* In the order of their first ranks, since input goes to the first host. Returns the value of
 * -rankmap, whose blocks read (FIRST HOST, HOSTS, RANKS ON EACH). */
static char *write_hosts(const struct engine_task *task, FILE *file)
{
    struct text map;
    FILE *out = text_open(&map);
    int *lines = NEW(int, cluster_host_count(task->cluster)), line_count = 0;
    for (int rank = 0, length; rank < task->size; rank += length) {
        int host = task->hosts[rank];
        length = run_length(task, rank);
        if (!lines[host]) {
            lines[host] = ++line_count;
            fprintf(file, "%s:%d\n", cluster_name(task->cluster, host), length);
        }
        fprintf(out, "%s(%d,1,%d)", rank ? "," : "", lines[host] - 1, length);
    }
    free(lines);
    return text_close(&map);
}

/* MPICH 4.2's Hydra accepts -rankmap too, but then starts ranks on other hosts than it says. */
static bool has_rank_map(const struct engine *engine)
{
    struct engine quiet = *engine;
    quiet.verbose = false;
    struct engine_command command =
        engine_tool(engine, (const char *[]){engine_name(engine), "--version", NULL});
    char *details = engine_capture_wait(engine_capture(&quiet, &command, -1), NULL);
    const char *version = details ? strstr(details, "Version:") : NULL;
    bool recent = version && strtol(version + strlen("Version:"), NULL, 10) >= 5;
    free(details);
    return recent;
}

static int add_rank_map(const struct engine *engine, const char *map, struct words *words,
                        struct error *error)
{
    if (!has_rank_map(engine))
        return error_set(error,
                         "the ranks are scattered over the hosts, which needs the -rankmap of "
                         "MPICH 5's Hydra, and %s is older\n"
                         "  put a newer mpiexec.hydra first on the PATH, or number the ranks in "
                         "blocks or in rounds",
                         engine->path);
    if (strlen(map) > LONGEST_RANK_MAP)
        return error_set(error, "the ranks are scattered over the hosts in too many pieces for "
                                "Hydra's -rankmap; number them in blocks or in rounds");
    words_add_copies(words, (char *[]){"-rankmap", (char *)map, NULL});
    return 0;
}

/* As rsh, the command gets no option of ssh's. */
static void use_remote_shell(const struct words *shell, struct engine_command *command)
{
    words_add_copies(&command->words,
                     (char *[]){"-launcher", "rsh", "-launcher-exec", shell->list[0], NULL});
    struct text options;
    FILE *out = text_open(&options);
    for (int i = 1; i < shell->count; i++)
        fprintf(out, "%s ", shell->list[i]);
    char *text = text_close(&options);
    struct environment environment = {command->environment};
    environment_set(&environment, "HYDRA_LAUNCHER_EXTRA_ARGS", text);
    command->environment = environment.variables;
    free(text);
}

/* The seat map brings the ranks' variables, and leaves each host those that are its own. */
static void pass_variables(const struct words *variables, struct words *words)
{
    words_add(words, alloc_string(variables->count > 0 ? "-genvlist" : "-genvnone"));
    if (variables->count == 0)
        return;
    struct text names;
    FILE *out = text_open(&names);
    for (int i = 0; i < variables->count; i++)
        fprintf(out, "%s%.*s", i ? "," : "", (int)strcspn(variables->list[i], "="),
                variables->list[i]);
    words_add(words, text_close(&names));
}

static int prepare(const struct engine *engine, const struct engine_task *task,
                   struct engine_command *command, struct error *error)
{
    FILE *file = fopen(command->layout_file, "we");
    if (!file)
        return error_set(error, "cannot write %s: %s", command->layout_file, strerror(errno));
    struct words *words = &command->words;
    char *map = write_hosts(task, file);
    int status = close_written(file, command->layout_file, error);
    words_add_copies(words, (char *[]){"-f", command->layout_file, NULL});
    if (status == 0 && round_length(task) == 0)
        status = add_rank_map(engine, map, words, error);
    free(map);

    if (engine->site->remote_shell.count > 0)
        use_remote_shell(&engine->site->remote_shell, command);
    /* In place of the user's file of options. */
    words_add(&command->environment, alloc_string("HYDRA_CONFIG_FILE=/dev/null"));
    pass_variables(&task->variables, words);
    words_split(words, "-wdir / -n", ' ');
    words_add(words, alloc_printf("%d", task->size));
    return status;
}

static int check_task(const struct engine *engine, const struct engine_task *task,
                      struct error *error)
{
    const struct job_options *options = task->launch->options;
    if (options->mpi_type && strcmp(options->mpi_type, "pmi2") != 0 && !options->quiet)
        fprintf(stderr,
                "rankseat: warning: --mpi=%s has no effect through %s, which always offers PMI and "
                "nothing else\n",
                options->mpi_type, engine_name(engine));
    if (task->input_rank != 0)
        return error_set(error,
                         "%s passes input to rank 0 alone; have that rank read it, or the others "
                         "open the file themselves",
                         engine_name(engine));
    return 0;
}

static bool withholds(const char *variable)
{
    static const char *const names[] = {"HYDRA_BINDING",    "HYDRA_MAPPING",     "HYDRA_MEMBIND",
                                        "HYDRA_HOST_FILE",  "HYDRA_CONFIG_FILE", "HYDRA_DEBUG",
                                        "HYDRA_TOPO_DEBUG", "HYDRA_ENV",         "HYDI_*",
                                        "MPIEXEC_TIMEOUT*", "I_MPI_PMI_LIBRARY", NULL};
    return environment_names(names, variable) || variable_is_outer_launchers(variable);
}

/* Hydra passes on SIGINT, SIGQUIT, SIGTERM, SIGUSR1 and SIGALRM, and others would end it. Its
 * SIGTERM dismisses the agents, so the ranks' travels as SIGQUIT. */
static bool signal_ranks(const struct engine *engine, pid_t pid, const char *step, int signal)
{
    (void)engine, (void)step;
    bool ends = signal == SIGTERM || signal == SIGHUP || signal == SIGQUIT,
         carried = ends || signal == SIGINT || signal == SIGUSR1 || signal == SIGALRM;
    if (carried && pid > 1)
        kill(pid, ends ? SIGQUIT : signal);
    return carried;
}

static int signal_for_rank(int received)
{
    if (received == SIGINT || received == SIGUSR1 || received == SIGALRM)
        return received;
    return received == SIGQUIT ? SIGTERM : received == SIGTERM ? SIGKILL : 0;
}

const struct engine_ops hydra_ops = {
    .program = "mpiexec.hydra",
    .choice = ENGINE_HYDRA,
    .protocol = PROTOCOL_PMI,
    .when_missing =
        "a program of MPICH reaches other hosts through Hydra, and mpiexec.hydra is not on the "
        "PATH\n"
        "  install it (mpich on Debian) on every host, or add --dry-run to see the plan",
    .check_task = check_task,
    .prepare = prepare,
    .withholds = withholds,
    .signal = signal_ranks,
    .feeds_first_alone = true,
    .rank_variable = "PMI_RANK",
    .host_variable = "PMI_HOSTNAME",
    .ends_abruptly = true,
    .signal_for_rank = signal_for_rank,
};
