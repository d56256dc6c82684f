#include "pmix-server/tuning/linked.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/wait.h>
#include <unistd.h>

/* Asking the loader takes a millisecond, which a script or a small tool need not pay. */
static bool may_use_mpi(const char *program)
{
    enum { SMALL = 256 << 10 };
    static const char *const traces[] = {"libmpi", "MPI_", "mpi_"};
    char *bytes = alloc_checked(malloc(SMALL));
    int fd = open(program, O_RDONLY | O_CLOEXEC);
    ssize_t size = fd < 0 ? -1 : read(fd, bytes, SMALL);
    bool traced = size == SMALL;
    for (int i = 0; i < LENGTH(traces) && size > 0 && !traced; i++)
        traced = memmem(bytes, size, traces[i], strlen(traces[i]));
    traced = traced && memcmp(bytes, "\177ELF", 4) == 0;
    if (fd >= 0)
        close(fd);
    free(bytes);
    return traced;
}

/* `ld.so --list` maps the libraries, and runs none of their code. */
static FILE *start_listing(const char *program, const char *folder, char *const *variables,
                           pid_t *pid)
{
    Dl_info loader;
    int ends[2];
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    if (!dladdr((void *)getauxval(AT_BASE), &loader) || pipe2(ends, O_CLOEXEC) < 0)
        return NULL;
    char *argv[] = {"ld.so", "--list", (char *)program, NULL};
    /* posix_spawn cannot change the folder before glibc 2.29. */
    /* NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork, clang-analyzer-unix.Vfork) */
    pid_t child = vfork();
    if (child == 0) {
        dup2(ends[1], STDOUT_FILENO);
        dup2(ends[1], STDERR_FILENO);
        if (!folder || chdir(folder) == 0)
            execve(loader.dli_fname, argv, variables);
        _exit(1);
    }
    /* NOLINTEND(clang-analyzer-security.insecureAPI.vfork, clang-analyzer-unix.Vfork) */
    *pid = child;
    bool failure = child < 0;
    close(ends[1]);
    if (failure)
        close(ends[0]);
    return failure ? NULL : alloc_checked(fdopen(ends[0], "r"));
}

/* A line reads "\tNAME => PATH (ADDRESS)". */
static void note_folder(char **folder, char *line, const char *name)
{
    char *path = strstr(line, " => "), *end = strrchr(line, '(');
    if (*folder || strncmp(line + 1, name, strlen(name)) != 0 || !path || !end || end < path)
        return;
    end[-1] = '\0';
    char *file = realpath(path + strlen(" => "), NULL);
    *folder = file ? alloc_string(dirname(file)) : NULL;
    free(file);
}

static struct linked list_libraries(const char *program, const char *folder,
                                    const struct environment *environment)
{
    static const char *const crays[] = {"libmpi_cray",   "libmpi_gnu", "libmpi_intel",
                                        "libmpi_nvidia", "libmpi_amd", "libmpi_aocc"};
    struct linked linked = {0};
    pid_t pid;
    /* The loader takes $ORIGIN from the name that it is given. */
    char *path = alloc_printf("%s/%s", *program == '/' ? "" : folder, program),
         *file = realpath(path, NULL);
    FILE *listing = file && may_use_mpi(file)
                        ? start_listing(file, folder, environment->variables.list, &pid)
                        : NULL;
    free(path);
    free(file);
    if (!listing)
        return linked;
    char *line = NULL;
    bool needs_all = false;
    for (size_t size = 0; getline(&line, &size, listing) > 0;) {
        /* Open MPI's OpenSHMEM runs on UCX, card or no card. */
        needs_all |= strstr(line, "liboshmem") != NULL;
        linked.before_5 |= strstr(line, "libopen-pal.so.40") != NULL;
        note_folder(&linked.open_mpi, line, "libopen-pal.");
        note_folder(&linked.mpich, line, "libmpich.");
        note_folder(&linked.mpich, line, "libmpi.so.12 ");
        for (int i = 0; i < LENGTH(crays); i++)
            linked.cray |= strncmp(line + 1, crays[i], strlen(crays[i])) == 0;
        note_folder(&linked.ucx, line, "libucs.");
    }
    free(line);
    fclose(listing);
    waitpid(pid, NULL, 0);
    if (needs_all)
        linked_clear(&linked);
    return linked;
}

static bool same_folder(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

struct linked linked_find(const struct words *programs, const char *folder,
                          const struct environment *environment)
{
    struct linked linked = list_libraries(programs->list[0], folder, environment);
    for (int i = 1; (linked.open_mpi || linked.ucx) && i < programs->count; i++) {
        if (strcmp(programs->list[i], programs->list[0]) == 0 ||
            strcmp(programs->list[i], programs->list[i - 1]) == 0)
            continue;
        struct linked other = list_libraries(programs->list[i], folder, environment);
        if (!same_folder(linked.open_mpi, other.open_mpi) || !same_folder(linked.ucx, other.ucx))
            linked_clear(&linked);
        linked_clear(&other);
    }
    return linked;
}

void linked_clear(struct linked *linked)
{
    free(linked->open_mpi);
    free(linked->mpich);
    free(linked->ucx);
    *linked = (struct linked){0};
}

bool linked_is_mpi_library(const char *path)
{
    return strstr(path, "/libmpi.so") || strstr(path, "/libmpich.so");
}

enum mpi_protocol linked_protocol(const char *program)
{
    pid_t pid;
    char *file = realpath(program, NULL), *line = NULL;
    FILE *listing = file && may_use_mpi(file) ? start_listing(file, NULL, environ, &pid) : NULL;
    free(file);
    if (!listing)
        return PROTOCOL_UNKNOWN;
    bool pmix = false, mpi = linked_is_mpi_library(program);
    for (size_t size = 0; getline(&line, &size, listing) > 0;) {
        pmix |= strstr(line, "\tlibopen-pal") || strstr(line, "\tlibpmix.");
        mpi |= strstr(line, "\tlibmpi.") || strstr(line, "\tlibmpi_") || strstr(line, "\tlibmpich");
    }
    free(line);
    fclose(listing);
    waitpid(pid, NULL, 0);
    return pmix ? PROTOCOL_PMIX : mpi ? PROTOCOL_PMI : PROTOCOL_UNKNOWN;
}
