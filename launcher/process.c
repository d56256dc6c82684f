#include "launcher/process.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "placement/base/alloc.h"

/* As proc(5) numbers them. The name may hold anything, a line's end too. */
enum { FIELD_NAME = 2, FIELD_PARENT = 4, FIELD_START_TIME = 22 };

static long long read_field(pid_t pid, int field)
{
    char *path = alloc_printf("/proc/%d/stat", pid), line[1024] = "";
    FILE *file = fopen(path, "re");
    free(path);
    if (!file)
        return 0;
    line[fread(line, 1, sizeof line - 1, file)] = '\0';
    fclose(file);
    const char *at = strrchr(line, ')');
    for (int passed = FIELD_NAME; at && passed < field; passed++)
        at = strchr(at + 1, ' ');
    return at ? strtoll(at, NULL, 10) : 0;
}

pid_t process_parent(pid_t pid)
{
    return (pid_t)read_field(pid, FIELD_PARENT);
}

long long process_start_time(pid_t pid)
{
    return read_field(pid, FIELD_START_TIME);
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
