#include "launcher/hosts/cpu_quota.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/words.h"
#include "shim/kernel_file.h"

struct cgroup {
    char *path; /* below the mount point; NULL when it is unknown */
    bool v1;
};

static bool lists_cpu(const char *controllers)
{
    struct words names = {0};
    words_split(&names, controllers, ',');
    bool listed = words_contain(&names, "cpu");
    words_clear(&names);
    return listed;
}

/* Lines are "ID:CONTROLLERS:PATH". Where v1 has the cpu controller, v2 cannot have it too. */
static struct cgroup find_cgroup(const char *root, const char *process)
{
    struct cgroup own = {0};
    char *name = alloc_printf("%s/proc/%s/cgroup", root, process), *line = NULL;
    FILE *file = fopen(name, "re");
    for (size_t room; file && !own.v1 && getline(&line, &room, file) > 0;) {
        char *rest = line;
        strsep(&rest, ":");
        const char *controllers = strsep(&rest, ":"), *path = strsep(&rest, "\n");
        if (path && (!*controllers || lists_cpu(controllers))) {
            free(own.path);
            own = (struct cgroup){alloc_string(strcmp(path, "/") ? path : ""), *controllers};
        }
    }
    if (file)
        fclose(file);
    free(line);
    free(name);
    return own;
}

/* v2 has "QUOTA PERIOD" in one file, and v1 has a file for each. No quota is "max" or -1. */
static double quota_of(const char *folder, bool v1)
{
    char *first = kernel_file_line("%s/%s", folder, v1 ? "cpu.cfs_quota_us" : "cpu.max");
    char *rest = NULL;
    double quota = first ? strtod(first, &rest) : 0, period = 0;
    if (rest && quota > 0) {
        char *second = v1 ? kernel_file_line("%s/cpu.cfs_period_us", folder) : NULL;
        period = strtod(second ? second : rest, NULL);
        free(second);
    }
    free(first);
    return period > 0 ? quota / period : 0;
}

/* A container may mount its own cgroup as the top, and still be told the host's path. The folders
 * on the way up are then missing, and the top has the container's quota. */
static double find_tightest(const char *root, const char *process, char **folder)
{
    struct cgroup own = find_cgroup(root, process);
    double tightest = 0;
    char *found = NULL;
    /* Such a path leads out of the cgroup namespace, so the top is no ancestor. */
    bool more = own.path && strncmp(own.path, "/../", strlen("/../")) != 0;
    while (more) {
        char *here = alloc_printf("%s/sys/fs/cgroup%s%s", root, own.v1 ? "/cpu" : "", own.path);
        double quota = quota_of(here, own.v1);
        if (quota > 0 && (!found || quota < tightest)) {
            tightest = quota;
            free(found);
            found = alloc_string(here);
        }
        free(here);
        char *last = strrchr(own.path, '/');
        if ((more = last != NULL))
            *last = '\0';
    }
    free(own.path);
    if (folder)
        *folder = found;
    else
        free(found);
    return tightest;
}

double cpu_quota_read(const char *root, char **folder)
{
    return find_tightest(root, "self", folder);
}

double cpu_quota_of_process(int pid, char **folder)
{
    char *process = alloc_printf("%d", pid);
    double quota = find_tightest("", process, folder);
    free(process);
    return quota;
}
