/* What the system says of processes, the working folder and the time. */
#ifndef BASE_PROCESS_H
#define BASE_PROCESS_H

#include <stdbool.h>
#include <sys/types.h>

struct process {
    pid_t pid, parent, group, session;
    bool stopped;         /* by a signal or a debugger */
    bool dead;            /* but not yet reaped */
    long long start_time; /* in clock ticks after the boot */
    long long cpu_ticks;  /* its own, and those of the children that it has reaped */
    int depth;            /* in a tree: how many ancestors it has */
};

/* All zero for a process that is gone. */
struct process process_read(pid_t pid);

/* Whether the path leads to rankseat, through any links. */
bool process_file_is_rankseat(const char *path);

/* All that /proc shows, in order. For the caller to free. */
pid_t *process_list(int *count);

/* The processes that is_root chooses and all below them, except the caller and init. Parents come
 * before their children. For the caller to free.
 *
 * Leaving out session 0 saves reading the kernel's many threads. But it also holds the children of
 * an init that has not called setsid, as in some containers. */
struct process *process_trees(bool (*is_root)(const struct process *, const void *context),
                              const void *context, bool in_session_0, int *count);

/* Past ulimit -f, a write then fails and can be reported. Exec undoes it. */
void process_survive_file_limit(void);

/* From the working folder, without following links. For the caller to free. */
char *absolute_path(const char *path);

long long monotonic_ms(void);

#endif
