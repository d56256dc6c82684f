#include "base/descendants.h"

#include <dirent.h>
#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/process.h"

static bool is_child(pid_t pid)
{
    siginfo_t unused;
    return waitid(P_PID, pid, &unused, WEXITED | WNOHANG | WNOWAIT) == 0;
}

static bool is_descendant(pid_t pid)
{
    while (pid > 1 && pid != getpid())
        pid = process_parent(pid);
    return pid == getpid();
}

/* A session of 0 is the caller's own, which others share unless it leads it. */
static bool belongs(pid_t pid, pid_t session)
{
    if (session)
        return getsid(pid) == session;
    pid_t own = getsid(0);
    return (getsid(pid) == own && (own == getpid() || is_descendant(pid))) || is_child(pid);
}

static int compare_pids(const void *a, const void *b)
{
    return *(const pid_t *)a - *(const pid_t *)b;
}

/* Their groups are negative, as kill() takes them; a process still in the caller's group stands
 * alone. */
static pid_t *find_targets(pid_t session, int *count)
{
    pid_t *targets = NULL;
    *count = 0;
    DIR *processes = opendir("/proc");
    for (struct dirent *entry; processes && (entry = readdir(processes));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        if (pid <= 1 || pid == session || pid == getpid() || !belongs(pid, session))
            continue;
        pid_t group = getpgid(pid);
        APPEND(targets, *count, group > 1 && group != getpgrp() ? -group : pid);
    }
    if (processes)
        closedir(processes);
    if (targets)
        qsort(targets, *count, sizeof *targets, compare_pids);
    return targets;
}

static void signal_targets(pid_t session, int signal)
{
    int count;
    pid_t *targets = find_targets(session, &count);
    for (int i = 0; i < count; i++)
        if (abs(targets[i]) > 1 && (i == 0 || targets[i] != targets[i - 1]))
            kill(targets[i], signal);
    free(targets);
}

void descendants_signal(int signal)
{
    signal_targets(0, signal);
}

void descendants_kill_session(pid_t leader)
{
    if (leader > 1)
        signal_targets(leader, SIGKILL);
}

void descendants_kill(void)
{
    for (;;) {
        pid_t reaped;
        do
            reaped = waitpid(-1, NULL, WNOHANG);
        while (reaped > 0);
        if (reaped < 0)
            return;

        /* The children of those that die become the caller's, for the next round. */
        descendants_signal(SIGKILL);
        while (waitpid(-1, NULL, 0) < 0 && errno == EINTR)
            ;
    }
}
