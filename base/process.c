#include "base/process.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/alloc.h"

/* As proc(5) numbers them. The name may hold anything, a line's end too. */
enum { FIELD_NAME = 2, FIELD_STATE = 3, FIELD_PARENT = 4, FIELD_START_TIME = 22 };
enum { LINE_ROOM = 1024 };

/* Returns the line from that field on, or "" for a process that is gone. */
static const char *find_field(pid_t pid, int field, char line[LINE_ROOM])
{
    char *path = alloc_printf("/proc/%d/stat", pid);
    FILE *file = fopen(path, "re");
    free(path);
    if (!file)
        return "";
    line[fread(line, 1, LINE_ROOM - 1, file)] = '\0';
    fclose(file);
    const char *at = strrchr(line, ')');
    for (int passed = FIELD_NAME; at && passed < field; passed++)
        at = strchr(at + 1, ' ');
    return at ? at + 1 : "";
}

static long long read_field(pid_t pid, int field)
{
    char line[LINE_ROOM];
    return strtoll(find_field(pid, field, line), NULL, 10);
}

bool process_is_stopped(pid_t pid)
{
    char line[LINE_ROOM], state = *find_field(pid, FIELD_STATE, line);
    return state == 'T' || state == 't';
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
