#include "shim/threads.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "shim/kernel_file.h"

void threads_visit(void (*visit)(pid_t thread, void *argument), void *argument)
{
    DIR *tasks = opendir("/proc/self/task");
    if (!tasks) {
        visit(gettid(), argument);
        return;
    }
    for (struct dirent *task; (task = readdir(tasks));)
        if (task->d_name[0] != '.')
            visit((pid_t)strtol(task->d_name, NULL, 10), argument);
    closedir(tasks);
}

struct namesakes {
    char *name;
    int count;
};

static void count_namesake(pid_t thread, void *argument)
{
    struct namesakes *namesakes = argument;
    char *name = kernel_file_line("/proc/self/task/%d/comm", thread);
    namesakes->count += name && strcmp(name, namesakes->name) == 0;
    free(name);
}

int threads_count_unnamed(void)
{
    struct namesakes namesakes = {.name = kernel_file_line("/proc/self/comm")};
    if (namesakes.name)
        threads_visit(count_namesake, &namesakes);
    free(namesakes.name);
    return namesakes.count;
}
