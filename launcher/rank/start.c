#include "launcher/rank/start.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/bounds.h"
#include "launcher/job/programs.h"
#include "launcher/rank/edits.h"
#include "pmix-server/export.h"
#include "shim/seat.h"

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

void rank_reset_signals(void)
{
    /* A shell has background commands ignore these two, but they are forwarded to be acted on. */
    signal(SIGINT, SIG_DFL);
    signal(SIGQUIT, SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

void rank_let_go(void)
{
    const char *pmi_fd = getenv("PMI_FD");
    int fd = pmi_fd ? (int)strtol(pmi_fd, NULL, 10) : -1;
    /* The variable may have outlived its descriptor. One with FD_CLOEXEC is not inherited, but
     * ours. */
    if (fd > STDERR_FILENO && fcntl(fd, F_GETFD) == 0)
        close(fd);
    close(STDIN_FILENO);
}

static void prepend(const char *name, const char *item)
{
    const char *list = getenv(name);
    if (!list || !*list)
        export_text(name, item);
    else if (!strstr(list, item))
        export_owned(name, alloc_printf("%s:%s", item, list));
}

void rank_preload(const char *shim)
{
    /* First, so that its MPI_Init leads on to a profiler's. */
    prepend("LD_PRELOAD", shim);
    /* The shim's own word to ASan goes unheard in a program that has default options itself. */
    prepend("ASAN_OPTIONS", "verify_asan_link_order=0");
}

void rank_set_variables(const struct seat_map *seat_map, int rank, const char *shim)
{
    edits_apply(seat_map, seat_map_host(seat_map, rank)->variables, rank);
    edits_apply(seat_map, seat_map_place(seat_map, rank)->variables, rank);
    if (shim)
        rank_preload(shim);
}

void rank_take_seat(struct observation *observation)
{
    struct own_seat seat;
    if (!own_seat_load(&seat))
        return;
    observation->rank = seat.rank;
    observation->local_rank = seat.local_rank;
    observation->stage = STAGE_EXEC;
    own_seat_take(&seat, observation);
    own_seat_clear(&seat);
    if (observation->verdict == VERDICT_DRIFT || shim_has_flag(SHIM_FULL_REPORT))
        observation_send(observation);
}

void rank_run_command(const char *path, char *const *command)
{
    execvp(path, command);

    /* When the file is there, what is missing is its interpreter. */
    int failure = errno;
    bool there = access(path, F_OK) == 0;
    fprintf(stderr, "rankseat: cannot run %s: %s\n", command[0],
            failure != ENOENT ? strerror(failure)
            : there ? "its interpreter is not found; check its first line, and its line ends"
                    : "not found");
    _exit(failure == ENOENT ? EXIT_NOT_FOUND : EXIT_NOT_EXECUTABLE);
}

void rank_enter_folder(const struct seat_map *seat_map, int rank)
{
    const char *folder = seat_map_at(seat_map, seat_map_place(seat_map, rank)->folder);
    if (folder && chdir(folder) < 0) {
        fprintf(stderr, "rankseat: cannot start rank %d in %s: %s\n", rank, folder,
                strerror(errno));
        _exit(EXIT_REFUSED);
    }
    if (folder)
        export_owned("PWD", get_current_dir_name());
}

void rank_run(const struct seat_map *seat_map, int rank, const char *path)
{
    const struct seat_map_list *command =
        seat_map_at(seat_map, seat_map_place(seat_map, rank)->command);
    char **words = NEW(char *, command->count + 1);
    for (uint32_t i = 0; i < command->count; i++)
        words[i] = (char *)seat_map_at(seat_map, command->texts[i]);
    struct error error;
    char *found = NULL;
    int status = path ? 0 : programs_find_one(words[0], getenv("PATH"), &found, &error);
    if (status) {
        fprintf(stderr, "rankseat: %s\n", error.text);
        _exit(status);
    }
    rank_run_command(path ? path : found, words);
}
