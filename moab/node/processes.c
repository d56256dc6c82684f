#include "moab/node/processes.h"

#include <dirent.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"

struct process {
    pid_t pid, parent;
    bool stopped, dead, listed;
    bool marked;
};

static FILE *open_part(pid_t pid, const char *part)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", pid, part);
    return fopen(path, "re");
}

static bool carries(pid_t pid, const char *mark)
{
    FILE *file = open_part(pid, "environ");
    char *variable = NULL;
    bool found = false;
    for (size_t size; file && !found && getdelim(&variable, &size, '\0', file) > 0;)
        found = strcmp(variable, mark) == 0;
    free(variable);
    if (file)
        fclose(file);
    return found;
}

static const char *field(const char *status, const char *label)
{
    const char *line = strstr(status, label);
    return line ? line + strlen(label) : "";
}

static bool inspect(struct process *process, uid_t user, const char *mark)
{
    char status[4096] = "";
    FILE *file = open_part(process->pid, "status");
    if (!file)
        return false;
    size_t length = fread(status, 1, sizeof status - 1, file);
    fclose(file);

    char state = *field(status, "\nState:\t");
    /* A process whose first thread has ended shows as a zombie while the others run. */
    process->dead =
        (state == 'Z' || state == 'X') && strtol(field(status, "\nThreads:"), NULL, 10) <= 1;
    process->stopped = state == 'T' || state == 't';
    process->parent = (pid_t)strtol(field(status, "\nPPid:"), NULL, 10);
    process->marked =
        strtoul(field(status, "\nUid:"), NULL, 10) == user && carries(process->pid, mark);
    return length > 0;
}

static struct process *list_all(uid_t user, const char *mark, int *count)
{
    struct process *all = NULL;
    DIR *folder = opendir("/proc");
    for (struct dirent *entry; folder && (entry = readdir(folder));) {
        struct process process = {.pid = (pid_t)strtol(entry->d_name, NULL, 10)};
        if (process.pid > 1 && process.pid != getpid() && inspect(&process, user, mark))
            APPEND(all, *count, process);
    }
    if (folder)
        closedir(folder);
    return all;
}

static int compare_pids(const void *a, const void *b)
{
    return ((const struct process *)a)->pid - ((const struct process *)b)->pid;
}

/* Fills members, and returns their count. Parents come before their children. */
static int find_members(struct process *all, int count, struct process **members)
{
    qsort(all, count, sizeof *all, compare_pids);
    int found = 0;
    for (int before = -1; found > before;) {
        before = found;
        for (struct process *process = all; process < all + count; process++) {
            const struct process *parent = bsearch(&(struct process){.pid = process->parent}, all,
                                                   count, sizeof *all, compare_pids);
            bool is_top = process->marked && !(parent && parent->marked);
            if (!process->listed &&
                (is_top || process->parent == getpid() || (parent && parent->listed))) {
                process->listed = true;
                members[found++] = process;
            }
        }
    }
    return found;
}

int processes_signal(uid_t user, const char *mark, int signal)
{
    int count = 0, affected = 0;
    struct process *all = list_all(user, mark, &count);
    struct process **members = NEW(struct process *, count + 1);
    int found = all ? find_members(all, count, members) : 0;

    /* A parent is the first to stop and the last to go on, so it never sees a child stopped. */
    for (int i = 0; i < found; i++) {
        const struct process *process = members[signal == SIGCONT ? found - 1 - i : i];
        if (process->pid > 1 && !process->dead && !(signal == SIGSTOP && process->stopped))
            affected += kill(process->pid, signal) == 0;
    }
    free(members);
    free(all);
    return affected;
}
