#include "shim/threads.h"

#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "shim/kernel_file.h"

pid_t threads_next(struct threads *threads)
{
    if (!threads->started) {
        *threads = (struct threads){opendir("/proc/self/task"), true};
        if (!threads->tasks)
            return (pid_t)syscall(SYS_gettid);
    }
    if (!threads->tasks)
        return 0;
    for (struct dirent *task; (task = readdir(threads->tasks));)
        if (task->d_name[0] != '.')
            return (pid_t)strtol(task->d_name, NULL, 10);
    closedir(threads->tasks);
    return 0;
}

int threads_count_unnamed(void)
{
    char *own_name = kernel_file_line("/proc/self/comm");
    struct threads threads = {0};
    int count = 0;
    for (pid_t thread; own_name && (thread = threads_next(&threads));) {
        char *name = kernel_file_line("/proc/self/task/%d/comm", thread);
        count += name && strcmp(name, own_name) == 0;
        free(name);
    }
    free(own_name);
    return count;
}
