#include "moab/node/processes.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/process.h"

struct job_marks {
    char user[32]; /* the start of a line of /proc/PID/status */
    const char *variable;
};

/* Whether an entry of /proc/PID/PART starts with the first `size` bytes of text. */
static bool has_entry(pid_t pid, const char *part, char separator, const char *text, size_t size)
{
    char path[64], *entry = NULL;
    snprintf(path, sizeof path, "/proc/%d/%s", pid, part);
    FILE *file = fopen(path, "re");
    bool found = false;
    for (size_t room; file && !found && getdelim(&entry, &room, separator, file) > 0;)
        found = strncmp(entry, text, size) == 0;
    free(entry);
    if (file)
        fclose(file);
    return found;
}

static bool is_root(const struct process *process, const void *context)
{
    const struct job_marks *marks = context;
    return process->parent == getpid() ||
           (has_entry(process->pid, "status", '\n', marks->user, strlen(marks->user)) &&
            has_entry(process->pid, "environ", '\0', marks->variable, strlen(marks->variable) + 1));
}

int processes_signal(uid_t user, const char *mark, int signal)
{
    struct job_marks marks = {.variable = mark};
    snprintf(marks.user, sizeof marks.user, "Uid:\t%u\t", user);
    int count, affected = 0;
    struct process *members = process_trees(is_root, &marks, true, &count);

    /* A parent is the first to stop and the last to go on, so it never sees a child stopped. */
    for (int i = 0; i < count; i++) {
        const struct process *process = &members[signal == SIGCONT ? count - 1 - i : i];
        if (process->pid > 1 && !process->dead && !(signal == SIGSTOP && process->stopped))
            affected += kill(process->pid, signal) == 0;
    }
    free(members);
    return affected;
}
