#include "launcher/job/programs.h"

#include <errno.h>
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

static int search(const char *name, const char *path, struct words *paths)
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
            words_add(paths, candidate);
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

int programs_find(const struct plan *plan, const char *search_path, struct words *paths,
                  struct error *error)
{
    for (int app = 0; app < plan_app_count(plan); app++) {
        const struct words *command = plan_app(plan, app);
        if (!app_has_ranks(plan, app)) {
            words_add(paths, alloc_string(""));
            continue;
        }
        if (command->count == 0) {
            error_set(
                error,
                "no program to run; name one after the options, or add --dry-run to see the plan");
            return EXIT_REFUSED;
        }
        int failure = *command->list[0] ? search(command->list[0], search_path, paths) : ENOENT;
        if (failure) {
            error_set(error, "cannot run %s: %s", command->list[0],
                      failure == ENOENT ? "not found" : strerror(failure));
            return failure == ENOENT ? EXIT_NOT_FOUND : EXIT_NOT_EXECUTABLE;
        }
    }
    return 0;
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

char *programs_find_shim(struct error *error)
{
    char *shim = programs_find_own(SHIM_NAME, error);
    if (!shim)
        error_add(error, "--no-shim does without it");
    return shim;
}
