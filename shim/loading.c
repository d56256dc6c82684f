/* What the shim does when it is loaded, before the program's main. */
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "shim/adoption.h"
#include "shim/seat.h"

/* A program built with ASan would abort because its runtime is not the first library. Where the
 * user preloads the shim, ASan starts before anything of ours could set ASAN_OPTIONS. */
const char *asan_default_options(void) __asm__("__asan_default_options");
const char *asan_default_options(void)
{
    return "verify_asan_link_order=0";
}

static bool is_container_runtime(const char *program)
{
    static const char *const runtimes[] = {"apptainer", "singularity", "ch-run", "shifter", NULL};
    const char *const *runtime = runtimes;
    while (*runtime && strcmp(*runtime, program) != 0)
        runtime++;
    return *runtime;
}

/* The image's loader would complain of a preload that it lacks. The variable is changed in place,
 * since Go does not look at libc's list. */
static void stay_out_of_container(void)
{
    Dl_info shim;
    char *preloads = getenv("LD_PRELOAD");
    char *entry = preloads && dladdr((void *)stay_out_of_container, &shim)
                      ? strstr(preloads, shim.dli_fname)
                      : NULL;
    if (entry) {
        const char *rest = entry + strlen(shim.dli_fname);
        memmove(entry, rest, strlen(rest) + 1);
    }
}

__attribute__((constructor)) static void on_loading(void)
{
    adopt_rank();
    if (!getenv(SEAT_DUTIES))
        return;
    if (is_container_runtime(program_invocation_short_name))
        stay_out_of_container();

    /* A rank's output is a pipe, for which stdio would hold back the lines that explain a crash.
     * The program's own choice of buffering comes later, and stands. */
    if (getenv(SEAT_RANK) && dlsym(RTLD_NEXT, "MPI_Init"))
        setvbuf(stdout, NULL, _IOLBF, 0);
    dlerror();
}
