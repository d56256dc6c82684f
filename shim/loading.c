/* What the shim does when it is loaded, before the program's main. */
#include <dlfcn.h>
#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/bounds.h"
#include "shim/launchers.h"
#include "shim/masks.h"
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

/* Removes the shim from LD_PRELOAD, since the image lacks it and its loader would complain. The
 * string is edited in place, because Go does not read libc's environ. */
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

static _Noreturn void give_up(const char *what)
{
    fprintf(stderr, "rankseat: " OPTIONS_VARIABLE " is set, but the shim cannot %s: %s\n", what,
            strerror(errno));
    _exit(EXIT_REFUSED);
}

/* "rankseat exec --" and the words that the kernel was given, which differ from main's when the
 * program was started through ld.so. */
static char **command_line(void)
{
    static char *const front[] = {"rankseat", "exec", "--"};
    FILE *given = fopen("/proc/self/cmdline", "re");
    char **words = NULL;
    for (size_t count = 0, room; given && (words = reallocarray(words, count + 1, sizeof *words));
         count++) {
        words[count] = count < sizeof front / sizeof *front ? front[count] : NULL;
        room = 0;
        if (!words[count] && getdelim(&words[count], &room, '\0', given) < 0) {
            words[count] = NULL;
            return words;
        }
    }
    give_up("read the program's arguments");
}

/* libgomp has already pinned this thread to its first place. Restore the CPUs of all places, which
 * are what the launcher gave. */
static void undo_openmp_pinning(void)
{
    int (*count_places)(void) = dlsym(RTLD_DEFAULT, "omp_get_num_places");
    int (*count_cpus)(int) = dlsym(RTLD_DEFAULT, "omp_get_place_num_procs");
    void (*list_cpus)(int, int *) = dlsym(RTLD_DEFAULT, "omp_get_place_proc_ids");
    if (!count_places || !count_cpus || !list_cpus)
        return;
    struct mask *all = mask_for_cpus();
    for (int place = 0; place < count_places(); place++) {
        int cpus[count_cpus(place) + 1];
        list_cpus(place, cpus);
        for (int i = 0; i < count_cpus(place); i++)
            mask_put(all, cpus[i]);
    }
    if (mask_weight(all) > 0)
        mask_set_affinity(0, all);
    free(all);
}

/* Under another launcher, the shim replaces the process with "rankseat exec", which binds it and
 * starts the program again. Binding here would be too late: OpenMP has already sized its team. */
static _Noreturn void exec_rankseat(void)
{
    undo_openmp_pinning();
    char *program = realpath("/proc/self/exe", NULL), **words = command_line();
    if (!program || setenv(PROGRAM_VARIABLE, program, 1) < 0)
        give_up("find the program");

    /* In an installation, moved or not, or in the build tree. */
    static const char *const beside_shim[] = {"../bin", "../../bin", "..", NULL};
    Dl_info shim;
    char *path = dladdr((void *)exec_rankseat, &shim) ? realpath(shim.dli_fname, NULL) : NULL;
    const char *folder = path ? dirname(path) : NULL;
    for (const char *const *beside = beside_shim; folder && *beside; beside++) {
        char candidate[PATH_MAX];
        snprintf(candidate, sizeof candidate, "%s/%s/rankseat", folder, *beside);
        execv(candidate, words);
    }
    execv(PROGRAM_FOLDER "/rankseat", words);
    give_up("run " PROGRAM_FOLDER "/rankseat");
}

static bool writes_to_pipe(void)
{
    struct stat output;
    return fstat(STDOUT_FILENO, &output) == 0 &&
           (S_ISFIFO(output.st_mode) || S_ISSOCK(output.st_mode));
}

/* glibc gives a constructor the arguments of main. */
__attribute__((constructor)) static void on_loading(int argc, char **argv)
{
    (void)argc;
    int rank, local_rank;
    if (getenv(OPTIONS_VARIABLE) && launchers_find() &&
        !launchers_include(program_invocation_short_name) && !launchers_include_script(argv) &&
        !launchers_recall(&rank, &local_rank))
        exec_rankseat();
    if (!getenv(SEAT_SHIM_FLAGS))
        return;
    if (is_container_runtime(program_invocation_short_name))
        stay_out_of_container();

    /* In a pipe, stdio would hold back the lines that explain a crash. The program's own choice of
     * buffering comes later, and stands. */
    if (getenv(SEAT_RANK) && dlsym(RTLD_NEXT, "MPI_Init") && writes_to_pipe())
        setvbuf(stdout, NULL, _IOLBF, 0);
    dlerror();
}
