#include "launcher/tune/deadline.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <spawn.h>
#include <string.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/process.h"
#include "launcher/job/launch.h"

static volatile sig_atomic_t arrived;
static long long end_ms;

void deadline_note_signal(int signal)
{
    if (!arrived && signal != SIGCHLD)
        arrived = signal;
}

void deadline_start(long long budget_ms)
{
    static const int caught[] = {SIGINT, SIGTERM, SIGQUIT, SIGHUP, SIGCHLD};
    struct sigaction action = {.sa_handler = deadline_note_signal, .sa_flags = SA_RESTART}, hangup;
    bool under_nohup = sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler == SIG_IGN;
    for (int i = 0; i < LENGTH(caught); i++)
        if (caught[i] != SIGHUP || !under_nohup)
            sigaction(caught[i], &action, NULL);
    end_ms = budget_ms ? monotonic_ms() + budget_ms : 0;
}

long long deadline_left_ms(void)
{
    return end_ms ? end_ms - monotonic_ms() : LLONG_MAX;
}

int deadline_signal(void)
{
    return arrived;
}

bool deadline_passed(void)
{
    return arrived || deadline_left_ms() <= 0;
}

/* In a process group of its own, so that its children can be killed with it. Returns an errno. */
static int start_shell(pid_t *pid, const char *command, const char *input)
{
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, input, O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&files, STDERR_FILENO, STDOUT_FILENO);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    char *words[] = {"sh", "-c", (char *)command, NULL};
    int failure = posix_spawn(pid, "/bin/sh", &files, &attributes, words, environ);
    posix_spawn_file_actions_destroy(&files);
    posix_spawnattr_destroy(&attributes);
    return failure;
}

int deadline_run_shell(const char *command, const char *input, struct error *error)
{
    pid_t pid;
    int failure = start_shell(&pid, command, input), status = 0;
    if (failure)
        return error_set(error, "cannot run /bin/sh: %s", strerror(failure));

    /* Signals come only within ppoll, so that none is missed between the tests and the sleep. */
    sigset_t all, usual;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &usual);
    while (waitpid(pid, &status, WNOHANG) == 0) {
        long long ms = deadline_passed() ? 10 : MIN(deadline_left_ms(), 1000);
        if (deadline_passed() && pid > 1)
            kill(-pid, SIGKILL);
        ppoll(NULL, 0, &(struct timespec){ms / 1000, ms % 1000 * 1000000}, &usual);
    }
    sigprocmask(SIG_SETMASK, &usual, NULL);
    return WIFSIGNALED(status) ? SIGNAL_STATUS + WTERMSIG(status) : WEXITSTATUS(status);
}
