#include "launcher/rank/programs.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/bounds.h"
#include "base/pasted.h"
#include "placement/mappers/mappers.h"

#define SHIM_NAME "librankseat-shim.so"

/* Returns 0 or an errno. */
static int check_executable(int start, const char *path)
{
    struct stat status;
    if (fstatat(start, path, &status, 0) < 0)
        return errno;
    if (S_ISDIR(status.st_mode))
        return EISDIR;
    return S_ISREG(status.st_mode) && faccessat(start, path, X_OK, 0) == 0 ? 0 : EACCES;
}

static int search(int start, const char *name, const char *path, char **found)
{
    struct words folders = {0};
    if (!strchr(name, '/'))
        words_split(&folders, path ? path : DEFAULT_SEARCH_PATH, ':');
    words_add(&folders, alloc_string(""));

    int failure = ENOENT;
    for (int i = 0; i < folders.count && failure; i++) {
        const char *folder = *folders.list[i] ? folders.list[i] : ".";
        char *candidate =
            strchr(name, '/') ? alloc_string(name) : alloc_printf("%s/%s", folder, name);
        int result = check_executable(start, candidate);
        /* A folder of PATH that cannot be read says nothing about the program. */
        if (result == 0 || faccessat(start, candidate, F_OK, 0) == 0)
            failure = result;
        if (result == 0)
            *found = candidate;
        else
            free(candidate);
    }
    words_clear(&folders);
    return failure;
}

int programs_search(const char *folder, const char *name, const char *search_path, char **path)
{
    int start = folder ? open(folder, O_PATH | O_CLOEXEC) : AT_FDCWD;
    int failure = *name ? search(start, name, search_path, path) : ENOENT;
    close(start);
    return failure;
}

/* As a process would whose working folder is the descriptor `start`. */
static int find_from(int start, const char *name, const char *search_path, char **path,
                     struct error *error)
{
    int failure = *name ? search(start, name, search_path, path) : ENOENT;
    if (!failure)
        return 0;
    error_set(error, "cannot run %s: %s", name,
              failure == ENOENT ? "not found" : strerror(failure));
    if (failure == ENOENT)
        pasted_explain(name, error);
    return failure == ENOENT ? EXIT_NOT_FOUND : EXIT_NOT_EXECUTABLE;
}

int programs_find_one(const char *name, const char *search_path, char **path, struct error *error)
{
    return find_from(AT_FDCWD, name, search_path, path, error);
}

/* By app, for the caller to free. */
static bool *apps_with_ranks(const struct plan *plan)
{
    bool *used = NEW(bool, plan_app_count(plan));
    for (int rank = 0; rank < plan_size(plan); rank++)
        used[plan_seat(plan, rank)->app] = true;
    return used;
}

int programs_check_named(const struct plan *plan, struct error *error)
{
    bool *used = apps_with_ranks(plan), named = true;
    for (int app = 0; app < plan_app_count(plan); app++)
        named &= plan_app(plan, app)->count > 0 || !used[app];
    free(used);
    return named ? 0
                 : error_set(error, "no program to run; name one after the options, or add "
                                    "--dry-run to see the plan");
}

static const char *search_path_after(const struct words *variables, const char *before)
{
    for (int i = variables->count - 1; i >= 0; i--)
        if (strncmp(variables->list[i], "PATH=", strlen("PATH=")) == 0)
            return variables->list[i] + strlen("PATH=");
    return before;
}

/* Moves the descriptor *start as chdir would move a process. */
static int step_into(int *start, const char *folder, struct error *error)
{
    if (!folder)
        return 0;
    int inner = openat(*start, folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    int status = inner < 0 || faccessat(inner, ".", X_OK, 0) < 0
                     ? error_set(error, "cannot start the ranks in %s: %s", folder, strerror(errno))
                     : 0;
    close(*start);
    *start = inner;
    return status;
}

int programs_find_app(const char *name, const struct app_setting *setting,
                      const struct rank_options *options, const char *first_path, char **path,
                      struct error *error)
{
    /* As in srun, the launcher's PATH finds the program when the ranks get none. */
    const char *search_path = search_path_after(
        &setting->variables, search_path_after(&options->variables, getenv("PATH")));
    int start = AT_FDCWD, status = EXIT_REFUSED;
    if (step_into(&start, options->folder, error) == 0 &&
        step_into(&start, setting->folder, error) == 0)
        status = first_path && search(start, name, first_path, path) == 0
                     ? 0
                     : find_from(start, name, search_path, path, error);
    close(start);
    return status;
}

int programs_find_all(const struct plan *plan, const struct rank_options *options,
                      struct words *paths, struct error *error)
{
    int status = programs_check_named(plan, error) < 0 ? EXIT_REFUSED : 0;
    bool *used = apps_with_ranks(plan);
    for (int app = 0; app < plan_app_count(plan) && status == 0; app++) {
        char *path = NULL;
        if (used[app])
            status = programs_find_app(plan_app(plan, app)->list[0], plan_app_setting(plan, app),
                                       options, NULL, &path, error);
        if (status == EXIT_NOT_FOUND && app > 0 && plan_request(plan)->mapper == &mapping_mapper)
            error_add(error, "it is taken for a program, since it follows a lone \":\" or starts a "
                             "line of --app");
        words_add(paths, path ? path : alloc_string(""));
    }
    free(used);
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
        error_add(error, "add --no-shim to run without it");
    return shim ? name_without_separators(shim) : NULL;
}

bool programs_is_shim(const char *path)
{
    const char *slash = strrchr(path, '/');
    return strcmp(slash ? slash + 1 : path, SHIM_NAME) == 0;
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
