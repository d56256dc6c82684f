#include "launcher/job/programs.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "placement/base/bounds.h"

#define SHIM_NAME "librankseat-shim.so"

/* Returns 0 or an errno. */
static int check_executable(const char *path)
{
    struct stat status;
    if (stat(path, &status) < 0)
        return errno;
    if (S_ISDIR(status.st_mode))
        return EISDIR;
    return S_ISREG(status.st_mode) && access(path, X_OK) == 0 ? 0 : EACCES;
}

static int search(const char *name, const char *path, char **found)
{
    struct words folders = {0};
    if (!strchr(name, '/'))
        words_split(&folders, path ? path : "/usr/local/bin:/usr/bin:/bin", ':');
    words_add(&folders, alloc_string(""));

    int failure = ENOENT;
    for (int i = 0; i < folders.count && failure; i++) {
        const char *folder = *folders.list[i] ? folders.list[i] : ".";
        char *candidate =
            strchr(name, '/') ? alloc_string(name) : alloc_printf("%s/%s", folder, name);
        int result = check_executable(candidate);
        /* A folder of PATH that cannot be read says nothing about the program. */
        if (result == 0 || access(candidate, F_OK) == 0)
            failure = result;
        if (result == 0)
            *found = candidate;
        else
            free(candidate);
    }
    words_clear(&folders);
    return failure;
}

static bool app_has_ranks(const struct plan *plan, int app)
{
    for (int rank = 0; rank < plan_size(plan); rank++)
        if (plan_seat(plan, rank)->app == app)
            return true;
    return false;
}

int programs_find_one(const char *name, const char *search_path, char **path, struct error *error)
{
    int failure = *name ? search(name, search_path, path) : ENOENT;
    if (!failure)
        return 0;
    error_set(error, "cannot run %s: %s", name,
              failure == ENOENT ? "not found" : strerror(failure));
    return failure == ENOENT ? EXIT_NOT_FOUND : EXIT_NOT_EXECUTABLE;
}

int programs_check_named(const struct plan *plan, struct error *error)
{
    for (int app = 0; app < plan_app_count(plan); app++)
        if (plan_app(plan, app)->count == 0 && app_has_ranks(plan, app))
            return error_set(
                error,
                "no program to run; name one after the options, or add --dry-run to see the plan");
    return 0;
}

/* From the app's own folder, and with its own PATH. */
static int find_app(const struct plan *plan, int app, const char *search_path, char **path,
                    struct error *error)
{
    const struct app_setting *setting = plan_app_setting(plan, app);
    for (int i = 0; i < setting->variables.count; i++)
        if (strncmp(setting->variables.list[i], "PATH=", strlen("PATH=")) == 0)
            search_path = setting->variables.list[i] + strlen("PATH=");
    if (!setting->folder)
        return programs_find_one(plan_app(plan, app)->list[0], search_path, path, error);

    int here = open(".", O_PATH | O_CLOEXEC), status = EXIT_REFUSED;
    if (chdir(setting->folder) < 0)
        error_set(error, "cannot start the ranks in %s: %s", setting->folder, strerror(errno));
    else
        status = programs_find_one(plan_app(plan, app)->list[0], search_path, path, error);
    if (fchdir(here) < 0 && status == 0) {
        error_set(error, "cannot return to the working folder: %s", strerror(errno));
        status = EXIT_REFUSED;
    }
    close(here);
    return status;
}

int programs_find(const struct plan *plan, const char *search_path, struct words *paths,
                  struct error *error)
{
    int status = programs_check_named(plan, error) < 0 ? EXIT_REFUSED : 0;
    for (int app = 0; app < plan_app_count(plan) && status == 0; app++) {
        char *path = NULL;
        if (app_has_ranks(plan, app))
            status = find_app(plan, app, search_path, &path, error);
        words_add(paths, path ? path : alloc_string(""));
    }
    return status;
}

char *programs_find_own(const char *name, struct error *error)
{
    static const char *const beside_self[] = {".libs", ".", "../lib", "../lib64",
                                              "../libexec/rankseat"};
    static const char *const installed[] = {LIBRARY_FOLDER, HELPER_FOLDER};
    char *self = realpath("/proc/self/exe", NULL), *found = NULL;
    const char *folder = self ? dirname(self) : "/";
    for (int i = 0; i < LENGTH(beside_self) + LENGTH(installed) && !found; i++) {
        char *candidate = i < LENGTH(beside_self)
                              ? alloc_printf("%s/%s/%s", folder, beside_self[i], name)
                              : alloc_printf("%s/%s", installed[i - LENGTH(beside_self)], name);
        found = realpath(candidate, NULL);
        free(candidate);
    }
    free(self);
    if (!found)
        error_set(error, "cannot find %s in " LIBRARY_FOLDER " or " HELPER_FOLDER "; install it",
                  name);
    return found;
}

/* LD_PRELOAD has no way to quote, so such a path is reached through an open folder. */
static char *name_without_separators(char *shim)
{
    if (!strpbrk(shim, " :"))
        return shim;
    char *name = alloc_printf("/proc/%d/fd/%d/" SHIM_NAME, getpid(),
                              descriptor_keep(open(dirname(shim), O_PATH)));
    free(shim);
    return name;
}

char *programs_find_shim(struct error *error)
{
    char *shim = programs_find_own(SHIM_NAME, error);
    if (!shim)
        error_add(error, "--no-shim does without it");
    return shim ? name_without_separators(shim) : NULL;
}

int descriptor_keep(int fd)
{
    enum { LOWEST_KEPT = 200 };
    int kept = fcntl(fd, F_DUPFD, LOWEST_KEPT);
    if (kept < 0)
        return fd;
    close(fd);
    return kept;
}
