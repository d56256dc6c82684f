#include "base/descendants.h"

#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/process.h"

static bool is_root(const struct process *process, const void *leader)
{
    return process->session == *(const pid_t *)leader || process->parent == *(const pid_t *)leader;
}

static bool runs_rankseat(pid_t pid)
{
    char *link = alloc_printf("/proc/%d/exe", pid);
    bool found = process_file_is_rankseat(link);
    free(link);
    return found;
}

/* A launcher starts its reaper or its engine in a new session. `inner` has those found so far. */
static bool is_in_inner_job(const struct process *process, pid_t leader, const pid_t *inner,
                            int count)
{
    for (int i = 0; i < count; i++)
        if (inner[i] == process->parent)
            return true;
    return process->pid == process->session && process->parent != leader &&
           runs_rankseat(process->parent);
}

bool signal_asks_to_end(int signal)
{
    return signal == SIGTERM || signal == SIGINT || signal == SIGHUP || signal == SIGQUIT;
}

/* A group gets the signal once. A process that is still in the caller's group gets it alone.
 * Returns whether any was alive. */
static bool signal_below(pid_t leader, pid_t session, int signal)
{
    int count, group_count = 0, inner_count = 0;
    struct process *tree = process_trees(is_root, &leader, session == 0, &count);
    pid_t *groups = NEW(pid_t, count), *inner = NEW(pid_t, count);
    bool alive = false;
    for (const struct process *process = tree; process != tree + count; process++) {
        if (process->pid == leader || process->pid <= 1)
            continue;
        if (is_in_inner_job(process, leader, inner, inner_count)) {
            inner[inner_count++] = process->pid;
            continue;
        }
        alive |= !process->dead;
        bool alone = process->group <= 1 || process->group == getpgrp(), told = false;
        for (int i = 0; i < group_count && !alone && !told; i++)
            told = groups[i] == process->group;
        /* The kernel discards SIGTSTP for a group that has no parent in its own session. */
        bool orphaned = process->session != session && process->group == process->session;
        if (!told) {
            kill(alone ? process->pid : -process->group,
                 signal == SIGTSTP && orphaned ? SIGSTOP : signal);
            groups[group_count++] = process->group;
        }
        if (process->stopped && signal_asks_to_end(signal))
            kill(process->pid, SIGCONT);
    }
    free(groups);
    free(inner);
    free(tree);
    return alive;
}

void descendants_signal(int signal)
{
    signal_below(getpid(), getsid(0), signal);
}

void descendants_continue(pid_t leader)
{
    int count = 0;
    struct process *tree = leader > 1 ? process_trees(is_root, &leader, false, &count) : NULL;
    for (int i = 0; i < count; i++)
        if (tree[i].stopped && tree[i].pid > 1)
            kill(tree[i].pid, SIGCONT);
    free(tree);
}

void descendants_kill_session(pid_t leader)
{
    enum { ROUNDS = 100, PAUSE_MICROSECONDS = 10000 };
    for (int round = 0; round < ROUNDS && leader > 1 && signal_below(leader, leader, SIGKILL);
         round++)
        usleep(PAUSE_MICROSECONDS);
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
