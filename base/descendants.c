#include "base/descendants.h"

#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/process.h"

static bool is_root(const struct process *process, const void *leader)
{
    return process->session == *(const pid_t *)leader || process->parent == *(const pid_t *)leader;
}

/* A group gets the signal once. A process that is still in the caller's group gets it alone. */
static void signal_below(pid_t leader, pid_t session, int signal)
{
    int count, done = 0;
    struct process *tree = process_trees(is_root, &leader, &count);
    for (int i = 0; i < count; i++) {
        struct process process = tree[i];
        bool skip =
            process.pid == leader || (process.session != session && process.parent != leader);
        bool alone = process.group <= 1 || process.group == getpgrp();
        for (int j = 0; j < done && !skip && !alone; j++)
            skip = tree[j].group == process.group;
        if (skip || process.pid <= 1)
            continue;
        kill(alone ? process.pid : -process.group, signal);
        tree[done++] = process;
    }
    free(tree);
}

void descendants_signal(int signal)
{
    signal_below(getpid(), getsid(0), signal);
}

void descendants_kill_session(pid_t leader)
{
    if (leader > 1)
        signal_below(leader, leader, SIGKILL);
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
