/* The calls that librankseat-shim.so puts itself in front of. Their arguments are plain C, so one
 * build serves every MPI library. */
#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "shim/seat.h"

typedef int init_function(int *argc, char ***argv);
typedef int init_thread_function(int *argc, char ***argv, int required, int *provided);

init_function MPI_Init, PMPI_Init;
init_thread_function MPI_Init_thread, PMPI_Init_thread;

/* One hook may lead to another: a profiler's MPI_Init calls PMPI_Init. */
static _Thread_local int depth;

struct visit {
    bool seated;
    struct own_seat seat;
    struct observation observation;
};

struct search {
    int skip;
    char *path;
};

static int find_object(struct dl_phdr_info *object, size_t size, void *data)
{
    (void)size;
    struct search *search = data;
    if (search->skip-- > 0)
        return 0;
    search->path = strdup(object->dlpi_name);
    return 1;
}

static bool in_shim(void *function)
{
    Dl_info theirs, ours;
    return dladdr(function, &theirs) && dladdr((void *)in_shim, &ours) &&
           theirs.dli_fbase == ours.dli_fbase;
}

/* RTLD_NEXT does not see a library that was opened with RTLD_LOCAL, as Python opens them. */
static void *find_in_private_libraries(const char *name)
{
    void *function = NULL;
    for (int index = 1; !function; index++) {
        struct search search = {.skip = index};
        if (!dl_iterate_phdr(find_object, &search) || !search.path)
            break;
        void *library = dlopen(search.path, RTLD_LAZY | RTLD_NOLOAD);
        free(search.path);
        if (!library)
            continue;
        function = dlsym(library, name);
        if (function && in_shim(function))
            function = NULL;
        dlclose(library);
    }
    return function;
}

static void *find_next(const char *name)
{
    void *function = dlsym(RTLD_NEXT, name);
    if (!function)
        function = find_in_private_libraries(name);
    if (!function) {
        fprintf(stderr,
                "rankseat: the program calls %s but has loaded no MPI library; if it only "
                "probes for one, run it with --no-shim\n",
                name);
        abort();
    }
    return function;
}

/* A rank's output is a pipe, for which stdio would hold back the lines that explain a crash. This
 * comes before main, so the program's own choice of buffering stands. */
__attribute__((constructor)) static void flush_each_line(void)
{
    if (getenv(SEAT_RANK) && dlsym(RTLD_NEXT, "MPI_Init"))
        setvbuf(stdout, NULL, _IOLBF, 0);
    dlerror();
}

/* Before, so that MPI's buffers and threads start in the seat. */
static void arrive(struct visit *visit)
{
    *visit = (struct visit){0};
    visit->seated = depth++ == 0 && own_seat_load(&visit->seat);
    if (visit->seated)
        own_seat_restore(&visit->seat, &visit->observation);
}

/* After, since an MPI library may bind the process itself. */
static int leave(struct visit *visit, int result)
{
    depth--;
    if (!visit->seated)
        return result;
    int saved_errno = errno;
    own_seat_restore(&visit->seat, &visit->observation);
    visit->observation.rank = visit->seat.rank;
    visit->observation.stage = STAGE_MPI_INIT;
    observation_send(&visit->observation);
    observation_clear(&visit->observation);
    own_seat_clear(&visit->seat);
    errno = saved_errno;
    return result;
}

static int init(const char *name, int *argc, char ***argv)
{
    struct visit visit;
    arrive(&visit);
    return leave(&visit, ((init_function *)find_next(name))(argc, argv));
}

static int init_thread(const char *name, int *argc, char ***argv, int required, int *provided)
{
    struct visit visit;
    arrive(&visit);
    return leave(&visit, ((init_thread_function *)find_next(name))(argc, argv, required, provided));
}

int MPI_Init(int *argc, char ***argv)
{
    return init(__func__, argc, argv);
}

int MPI_Init_thread(int *argc, char ***argv, int required, int *provided)
{
    return init_thread(__func__, argc, argv, required, provided);
}

/* Open MPI's Fortran bindings call these two directly. */
int PMPI_Init(int *argc, char ***argv)
{
    return init(__func__, argc, argv);
}

int PMPI_Init_thread(int *argc, char ***argv, int required, int *provided)
{
    return init_thread(__func__, argc, argv, required, provided);
}
