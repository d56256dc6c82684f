#include "base/process.h"

#include <dirent.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/alloc.h"

struct process process_read(pid_t pid)
{
    /* As proc(5) numbers them. The name may hold any character. */
    enum {
        NAME = 2,
        STATE,
        PARENT,
        GROUP,
        SESSION,
        USER_TIME = 14,
        SYSTEM_TIME,
        CHILDREN_USER_TIME,
        CHILDREN_SYSTEM_TIME,
        THREADS = 20,
        START_TIME = 22
    };
    char *path = alloc_printf("/proc/%d/stat", pid), line[1024];
    FILE *file = fopen(path, "re");
    free(path);
    line[file ? fread(line, 1, sizeof line - 1, file) : 0] = '\0';
    if (file)
        fclose(file);
    char *at = strrchr(line, ')');
    if (!at || strlen(at) < strlen(") S"))
        return (struct process){0};

    char state = at[2];
    long long fields[START_TIME + 1];
    at += strlen(") S");
    for (int field = PARENT; field <= START_TIME; field++)
        fields[field] = strtoll(at, &at, 10);
    /* A process whose first thread has ended shows as a zombie while the others run. */
    return (struct process){pid,
                            (pid_t)fields[PARENT],
                            (pid_t)fields[GROUP],
                            (pid_t)fields[SESSION],
                            .stopped = state == 'T' || state == 't',
                            .dead = (state == 'Z' || state == 'X') && fields[THREADS] <= 1,
                            .start_time = fields[START_TIME],
                            .cpu_ticks = fields[USER_TIME] + fields[SYSTEM_TIME] +
                                         fields[CHILDREN_USER_TIME] + fields[CHILDREN_SYSTEM_TIME]};
}

bool process_file_is_rankseat(const char *path)
{
    char *file = realpath(path, NULL);
    bool ours = file && strcmp(basename(file), "rankseat") == 0;
    free(file);
    return ours;
}

/* The kernel lists them in order. */
pid_t *process_list(int *count)
{
    pid_t *pids = NULL;
    *count = 0;
    DIR *folder = opendir("/proc");
    for (struct dirent *entry; folder && (entry = readdir(folder));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        if (pid > 0)
            APPEND(pids, *count, pid);
    }
    if (folder)
        closedir(folder);
    return pids;
}

static int compare_pids(const void *a, const void *b)
{
    return ((const struct process *)a)->pid - ((const struct process *)b)->pid;
}

static int compare_depths(const void *a, const void *b)
{
    return ((const struct process *)a)->depth - ((const struct process *)b)->depth;
}

struct process *process_trees(bool (*is_root)(const struct process *, const void *context),
                              const void *context, bool in_session_0, int *count)
{
    struct process *all = NULL;
    int total = *count = 0, pid_count;
    pid_t self = getpid(), *pids = process_list(&pid_count);
    for (int i = 0; i < pid_count; i++)
        if (pids[i] > 1 && pids[i] != self && (in_session_0 || getsid(pids[i]) != 0))
            APPEND(all, total, process_read(pids[i]));
    free(pids);
    if (!all)
        return NULL;

    qsort(all, total, sizeof *all, compare_pids);
    bool *roots = NEW(bool, total);
    struct process *members = NEW(struct process, total);
    for (int i = 0; i < total; i++)
        roots[i] = all[i].pid && is_root(&all[i], context);
    for (int i = 0; i < total; i++) {
        bool belongs = false;
        /* The depth is bounded, since pids that were reused during the scan may form a circle. */
        for (const struct process *up = &all[i]; up && up->pid && all[i].depth++ < total;
             up = bsearch(&(struct process){up->parent}, all, total, sizeof *all, compare_pids))
            belongs |= roots[up - all];
        if (belongs)
            members[(*count)++] = all[i];
    }
    qsort(members, *count, sizeof *members, compare_depths);
    free(roots);
    free(all);
    return members;
}

static void on_file_too_large(int signal)
{
    (void)signal;
}

void process_survive_file_limit(void)
{
    if (signal(SIGXFSZ, on_file_too_large) == SIG_IGN)
        signal(SIGXFSZ, SIG_IGN);
}

char *absolute_path(const char *path)
{
    char *here = *path == '/' ? NULL : getcwd(NULL, 0);
    char *whole = here ? alloc_printf("%s/%s", here, path) : alloc_string(path);
    free(here);
    return whole;
}

long long monotonic_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000LL + now.tv_nsec / 1000000;
}
