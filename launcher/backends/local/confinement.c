#include "launcher/backends/local/confinement.h"

#include <errno.h>
#include <glob.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/sets.h"

#define CGROUP_ROOT "/sys/fs/cgroup"

static FILE *open_control(const char *cgroup, const char *name, const char *mode)
{
    char *path = alloc_printf("%s/%s", cgroup, name);
    FILE *file = fopen(path, mode);
    free(path);
    return file;
}

static bool write_control(const char *cgroup, const char *name, const char *value)
{
    FILE *file = open_control(cgroup, name, "we");
    if (!file)
        return false;
    fputs(value, file);
    return fclose(file) == 0;
}

static bool lists(const char *cgroup, const char *name, const char *controller)
{
    FILE *file = open_control(cgroup, name, "re");
    bool listed = false;
    for (char word[32]; file && !listed && fscanf(file, "%31s", word) == 1;)
        listed = strcmp(word, controller) == 0;
    if (file)
        fclose(file);
    return listed;
}

static char *find_home(void)
{
    struct statfs root;
    if (statfs(CGROUP_ROOT, &root) < 0 || root.f_type != CGROUP2_SUPER_MAGIC)
        return NULL;
    FILE *file = fopen("/proc/self/cgroup", "re");
    char *line = NULL, *home = NULL;
    for (size_t size; file && !home && getline(&line, &size, file) > 0;)
        if (strncmp(line, "0::", 3) == 0)
            home = alloc_printf(CGROUP_ROOT "%.*s", (int)strcspn(line + 3, "\n"), line + 3);
    free(line);
    if (file)
        fclose(file);
    return home;
}

/* *enabled tells whether this call turned the controller on. */
static bool provide(const char *home, const char *controller, bool *enabled)
{
    if (lists(home, "cgroup.subtree_control", controller))
        return true;
    char *request = alloc_printf("+%s", controller);
    *enabled = write_control(home, "cgroup.subtree_control", request);
    free(request);
    return *enabled;
}

static void bring_launcher_home(struct confinement *confinement)
{
    FILE *members = open_control(confinement->launcher, "cgroup.procs", "re");
    for (char pid[16]; members && fscanf(members, "%15s", pid) == 1;)
        write_control(confinement->home, "cgroup.procs", pid);
    if (members)
        fclose(members);
    rmdir(confinement->launcher);
    free(confinement->launcher);
    confinement->launcher = NULL;
}

/* Below the root, a cgroup hands memory down only while it has no process of its own. So the
 * launcher steps aside, which helps if it was alone. */
static bool provide_memory(struct confinement *confinement)
{
    if (provide(confinement->home, "memory", &confinement->enabled_memory))
        return true;
    confinement->launcher = alloc_printf("%s.launcher", confinement->ranks);
    if (mkdir(confinement->launcher, 0755) == 0 &&
        write_control(confinement->launcher, "cgroup.procs", "0") &&
        provide(confinement->home, "memory", &confinement->enabled_memory))
        return true;
    bring_launcher_home(confinement);
    return false;
}

static bool limit(const char *cgroup, const char *name, char *value)
{
    bool written = write_control(cgroup, name, value);
    free(value);
    return written;
}

void confinement_create(struct confinement *confinement, hwloc_const_cpuset_t cpus, long long mib)
{
    *confinement = (struct confinement){.home = cpus || mib ? find_home() : NULL};
    if (!confinement->home)
        return;
    confinement->ranks = alloc_printf("%s/rankseat.%d", confinement->home, getpid());
    if (mkdir(confinement->ranks, 0755) == 0 || errno == EEXIST) {
        bool memory = mib && provide_memory(confinement);
        bool cpuset = cpus && provide(confinement->home, "cpuset", &confinement->enabled_cpuset);

        /* Beside the processes of home, cpuset works only for a threaded cgroup. */
        bool usable = !lists(confinement->ranks, "cgroup.type", "invalid") ||
                      write_control(confinement->ranks, "cgroup.type", "threaded");
        confinement->cpus_confined =
            usable && cpuset && limit(confinement->ranks, "cpuset.cpus", set_list(cpus));
        confinement->memory_confined =
            usable && memory && limit(confinement->ranks, "memory.max", alloc_printf("%lldM", mib));
    }
    if (!confinement->cpus_confined && !confinement->memory_confined)
        confinement_remove(confinement);
}

static bool others_confined(const struct confinement *confinement)
{
    char *pattern = alloc_printf("%s/rankseat.*[0-9]", confinement->home);
    glob_t found;
    bool others = glob(pattern, GLOB_NOSORT, NULL, &found) == 0;
    globfree(&found);
    free(pattern);
    return others;
}

void confinement_remove(struct confinement *confinement)
{
    if (!confinement->home)
        return;
    rmdir(confinement->ranks);
    if (!others_confined(confinement)) {
        if (confinement->enabled_cpuset)
            write_control(confinement->home, "cgroup.subtree_control", "-cpuset");
        if (confinement->enabled_memory)
            write_control(confinement->home, "cgroup.subtree_control", "-memory");
    }
    if (confinement->launcher)
        bring_launcher_home(confinement);
    confinement_clear(confinement);
}

void confinement_clear(struct confinement *confinement)
{
    free(confinement->home);
    free(confinement->ranks);
    free(confinement->launcher);
    *confinement = (struct confinement){0};
}
