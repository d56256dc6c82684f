#include "launcher/rank/command.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/bounds.h"
#include "base/text.h"
#include "launcher/rank/edits.h"
#include "launcher/rank/programs.h"
#include "shim/masks.h"

int rank_watch_children(void)
{
    /* Were it ignored, no child could be waited for. */
    signal(SIGCHLD, SIG_DFL);
    sigset_t child;
    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    return signalfd(-1, &child, SFD_CLOEXEC | SFD_NONBLOCK);
}

void rank_tie_to_parent(pid_t parent)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        _exit(EXIT_REFUSED);
}

void rank_close_inherited(void)
{
    const char *pmi_fd = getenv("PMI_FD");
    int fd = pmi_fd ? (int)strtol(pmi_fd, NULL, 10) : -1;
    /* The variable may have outlived its descriptor. One with FD_CLOEXEC is not inherited, but
     * ours. */
    if (fd > STDERR_FILENO && fcntl(fd, F_GETFD) == 0)
        close(fd);
    close(STDIN_FILENO);
}

static void prepend(struct environment *environment, const char *name, const char *item)
{
    const char *list = environment_get(environment, name);
    char *longer = list && *list ? alloc_printf("%s:%s", item, list) : alloc_string(item);
    if (!list || !strstr(list, item))
        environment_set(environment, name, longer);
    free(longer);
}

/* The shim comes first, so that its MPI_Init leads on to a profiler's. One that an enclosing launch
 * or the user has named is dropped, also when this launch has none. */
static void set_preloads(struct environment *environment, const char *shim)
{
    const char *inherited = environment_get(environment, "LD_PRELOAD");
    char *copy = alloc_string(inherited ? inherited : ""), *rest = copy;
    struct text text;
    FILE *out = text_open(&text);
    fputs(shim ? shim : "", out);
    for (const char *entry; (entry = strsep(&rest, ": "));)
        if (*entry && !programs_is_shim(entry))
            fprintf(out, "%s%s", ftell(out) > 0 ? ":" : "", entry);
    char *list = text_close(&text);
    environment_set(environment, "LD_PRELOAD", *list ? list : NULL);
    free(list);
    free(copy);
}

static void read_seat_map(struct rank_command *command, const struct seat_map *seat_map)
{
    int rank = command->rank;
    struct environment *environment = &command->environment;
    const struct seat_map_place *place = seat_map_place(seat_map, rank);
    edits_apply(environment, seat_map, seat_map->variables, rank);
    edits_apply(environment, seat_map, seat_map_host(seat_map, rank)->variables, rank);
    edits_apply(environment, seat_map, place->variables, rank);

    const struct seat_map_list *argv = seat_map_at(seat_map, place->command);
    for (uint32_t i = 0; !command->terms.argv && i < argv->count; i++)
        words_add(&command->argv, alloc_string(seat_map_at(seat_map, argv->texts[i])));
    if (!command->folder)
        command->folder = seat_map_at(seat_map, place->folder);

    const char *nodes = seat_map_at(seat_map, place->numa_nodes),
               *policy = environment_get(environment, SEAT_MEMORY_POLICY);
    own_seat_parse(&command->seat, seat_map_at(seat_map, place->cpus), nodes ? nodes : "",
                   policy ? policy : "");
    command->seat.local_rank = (int)place->shares[RANKSEAT_NODE].index;
    command->attempt = (struct seat_attempt){mask_for_cpus(), mask_for_nodes()};
}

/* As a shell does, keeps a PWD that already leads there. */
static void set_pwd(struct environment *environment, const char *folder)
{
    const char *inherited = environment_get(environment, "PWD");
    char *real = realpath(folder, NULL), *known = inherited ? realpath(inherited, NULL) : NULL;
    if (real && (!known || strcmp(known, real) != 0))
        environment_set(environment, "PWD", real);
    free(real);
    free(known);
}

struct rank_command rank_command_create(const struct rank_terms *terms, int rank)
{
    struct rank_command command = {
        *terms, rank, .environment = environment_copy(terms->environment->variables.list),
        .folder = terms->folder};
    struct environment *environment = &command.environment;
    words_add_copies(&command.argv, terms->argv);
    if (terms->seat_map)
        read_seat_map(&command, terms->seat_map);
    environment_merge(environment, terms->variables);
    set_preloads(environment, terms->shim);
    /* The shim has this default too, but a program's own default options would replace it. */
    if (terms->shim)
        prepend(environment, "ASAN_OPTIONS", "verify_asan_link_order=0");
    if (command.folder)
        set_pwd(environment, command.folder);
    for (char **variable = environment->variables.list; variable && *variable; variable++)
        if (strcmp(strchrnul(*variable, '='), "=" RANK_PID) == 0)
            command.pid_text = strchr(*variable, '=') + 1;

    if (terms->program)
        command.path = alloc_string(terms->program);
    else
        command.exec_failure = programs_search(command.folder, command.argv.list[0],
                                               environment_get(environment, "PATH"), &command.path);
    return command;
}

void rank_command_clear(struct rank_command *command)
{
    words_clear(&command->argv);
    environment_clear(&command->environment);
    own_seat_clear(&command->seat);
    free(command->attempt.cpus);
    free(command->attempt.nodes);
    free(command->path);
}

/* From here to become_rank, only async-signal-safe calls are made. */

static void take_seat(struct rank_command *command)
{
    if (command->terms.cgroup) {
        int members = open(command->terms.cgroup, O_WRONLY | O_CLOEXEC);
        command->cgroup_failure = members < 0 || write(members, "0", 1) < 0 ? errno : 0;
    }
    if (command->terms.seat_map)
        own_seat_take(&command->seat, &command->attempt);
}

static bool has_drifted(const struct rank_command *command)
{
    return command->cgroup_failure || command->attempt.cpu_refusal ||
           command->attempt.memory_refusal;
}

static void write_number(char *text, int number)
{
    for (int rest = number; rest > 0; rest /= 10)
        text++;
    for (*text = '\0'; number > 0; number /= 10)
        *--text = (char)('0' + number % 10);
}

/* Returns only on failure, with the exit status. */
static int run(struct rank_command *command)
{
    if (command->terms.strict && has_drifted(command))
        return EXIT_REFUSED;
    if (command->folder && chdir(command->folder) < 0) {
        command->folder_failure = errno;
        return EXIT_REFUSED;
    }
    if (command->pid_text)
        write_number(command->pid_text, getpid());
    if (command->path &&
        execvpe(command->path, command->argv.list, command->environment.variables.list) < 0)
        command->exec_failure = errno;
    return command->exec_failure == ENOENT ? EXIT_NOT_FOUND : EXIT_NOT_EXECUTABLE;
}

static _Noreturn void become_rank(struct rank_command *command, const struct rank_child *child,
                                  pid_t parent)
{
    if (command->terms.pty && command->rank == 0 && isatty(child->streams[STDIN_FILENO]) &&
        setsid() > 0)
        ioctl(child->streams[STDIN_FILENO], TIOCSCTTY, 0);
    else if (child->own_group)
        setpgid(0, 0);
    rank_tie_to_parent(parent);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        dup2(child->streams[fd], fd);
    take_seat(command);
    /* A shell has background commands ignore these two, but they are forwarded to be acted on. */
    signal(SIGINT, SIG_DFL);
    signal(SIGQUIT, SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    _exit(run(command));
}

/* Sends the binding if it failed, or if a report was asked for. Under another launcher there may be
 * nobody to send it to, so `warn` prints a failure. */
static void report_seat(const struct rank_command *command, bool warn)
{
    const char *shim_flags = environment_get(&command->environment, SEAT_SHIM_FLAGS);
    if (!command->terms.seat_map ||
        !(has_drifted(command) || (shim_flags && strtol(shim_flags, NULL, 10) & SHIM_FULL_REPORT)))
        return;
    struct observation seen = {command->rank, command->seat.local_rank, STAGE_EXEC};
    if (command->cgroup_failure)
        observation_note(&seen, VERDICT_DRIFT, "the kernel refused the job's cgroup: %s",
                         strerror(command->cgroup_failure));
    own_seat_describe(&command->attempt, &seen);
    observation_send(&seen, environment_get(&command->environment, OBSERVATION_SOCKET));
    const struct seat_map *seat_map = command->terms.seat_map;
    if (warn && has_drifted(command))
        fprintf(stderr, "rankseat: %s: rank %d on %s is not where the plan says: %s\n",
                command->terms.strict ? "--strict" : "warning", command->rank,
                (const char *)seat_map_at(seat_map, seat_map_host(seat_map, command->rank)->name),
                seen.remark ? seen.remark : "");
    observation_clear(&seen);
}

static void explain_failure(const struct rank_command *command, int fd)
{
    char *path = NULL;
    if (command->folder_failure)
        dprintf(fd, "rankseat: cannot start rank %d in %s: %s\n", command->rank, command->folder,
                strerror(command->folder_failure));
    else if (command->exec_failure)
        dprintf(fd, "rankseat: cannot run %s: %s\n", command->argv.list[0],
                command->exec_failure != ENOENT ? strerror(command->exec_failure)
                : command->path && programs_search(command->folder, command->path, NULL, &path) == 0
                    ? "its interpreter is not found; check its first line, and its line ends"
                    : "not found");
    free(path);
}

pid_t rank_command_start(struct rank_command *command, const struct rank_child *child)
{
    if (!child) {
        take_seat(command);
        report_seat(command, true);
        int status = run(command);
        explain_failure(command, STDERR_FILENO);
        _exit(status);
    }
    /* Copying the parent's memory would be a third of the cost of a rank. The child shares it until
     * exec, and leaves its results in the command. */
    pid_t parent = getpid();
    /* NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork, clang-analyzer-unix.Vfork) */
    pid_t pid = vfork();
    if (pid == 0)
        become_rank(command, child, parent);
    /* NOLINTEND(clang-analyzer-security.insecureAPI.vfork, clang-analyzer-unix.Vfork) */
    if (pid > 0) {
        report_seat(command, false);
        explain_failure(command, child->streams[STDERR_FILENO]);
    }
    return pid;
}
