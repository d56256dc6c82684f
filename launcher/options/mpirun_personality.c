/* Whose launcher mpirun stands in for: the one that the user names or the options imply, else that
 * of the program's MPI library, else the next on the PATH. */
#include <libgen.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <unistd.h>

#include "launcher/options/mpirun.h"
#include "launcher/options/values.h"
#include "launcher/rank/programs.h"

/* An MPI installation. Its texts are for the caller to free, and NULL where they are not known. */
struct installation {
    enum mpirun_kind kind;
    bool before_5;
    char *libraries, *launcher;
};

static void installation_clear(struct installation *installation)
{
    free(installation->libraries);
    free(installation->launcher);
    *installation = (struct installation){0};
}

static bool holds(const char *folder, const char *name)
{
    char *path = alloc_printf("%s/%s", folder, name);
    bool found = access(path, F_OK) == 0;
    free(path);
    return found;
}

/* A launcher is known by the file that its links end at, and by the programs beside that. */
static struct installation launcher_in(const char *folder, const char *name)
{
    struct installation found = {0};
    char *path = alloc_printf("%s/%s", folder, name), *file = realpath(path, NULL);
    if (!file || access(file, X_OK) < 0) {
        free(path);
        free(file);
        return found;
    }
    char *own_name = strrchr(file, '/');
    *own_name++ = '\0';
    found.before_5 = strcmp(own_name, "orterun") == 0;
    if (strstr(own_name, "rankseat"))
        found.kind = MPIRUN_UNKNOWN;
    else if (holds(file, "hydra_bstrap_proxy"))
        found.kind = MPIRUN_INTEL;
    else if (strstr(own_name, "hydra") || strstr(own_name, "mpich"))
        found.kind = MPIRUN_HYDRA;
    else if (strstr(file, "/pals/") || holds(file, "palsctrl") || holds(file, "palsig"))
        found.kind = MPIRUN_PALS;
    else if (found.before_5 || strstr(own_name, "openmpi") || holds(file, "ompi_info"))
        found.kind = MPIRUN_OPEN_MPI;
    else if (holds(file, "hydra_pmi_proxy"))
        found.kind = MPIRUN_HYDRA;

    if (found.kind) {
        found.libraries = alloc_printf("%s/lib", dirname(file));
        found.launcher = alloc_string(path);
    }
    free(path);
    free(file);
    return found;
}

/* Of one kind, or of any for MPIRUN_UNKNOWN. */
static struct installation next_launcher(enum mpirun_kind kind)
{
    const char *search_path = getenv("PATH");
    struct words folders = {0};
    if (search_path)
        words_split(&folders, search_path, ':');
    struct installation found = {0};
    for (int i = 0; i < 2 * folders.count && !found.kind; i++) {
        found = launcher_in(*folders.list[i / 2] ? folders.list[i / 2] : ".",
                            i % 2 ? "mpirun" : "mpiexec");
        if (kind && found.kind != kind)
            installation_clear(&found);
    }
    words_clear(&folders);
    return found;
}

static struct linked libraries_of(const struct invocation *invocation, int app)
{
    const struct words *command = &invocation->request.apps[app];
    const char *folder = invocation->request.settings[app].folder;
    struct environment environment = mpirun_environment(invocation, app);
    struct linked linked = {0};
    char *path = NULL;
    if (command->count > 0 && programs_search(folder, command->list[0],
                                              environment_get(&environment, "PATH"), &path) == 0)
        linked = linked_find(&(struct words){&path, 1}, folder ? folder : ".", &environment);
    free(path);
    environment_clear(&environment);
    return linked;
}

static bool repeats_program(const struct request *request, int app)
{
    const struct words *own = &request->apps[app], *before = own - 1;
    return own->count > 0 && before->count > 0 && strcmp(own->list[0], before->list[0]) == 0;
}

/* That of the first program which has one. */
static struct installation library_of_programs(struct invocation *invocation)
{
    struct installation found = {0};
    for (int app = 0; app < invocation->request.app_count && !found.kind; app++) {
        if (app > 0 && repeats_program(&invocation->request, app))
            continue;
        struct linked linked = libraries_of(invocation, app);
        if (linked.open_mpi)
            found = (struct installation){MPIRUN_OPEN_MPI, linked.before_5,
                                          alloc_string(linked.open_mpi)};
        else if (linked.mpich)
            found = (struct installation){MPIRUN_HYDRA, false, alloc_string(linked.mpich)};
        /* Intel MPI has MPICH's names, and a library of its own beside or above them. */
        if (found.kind == MPIRUN_HYDRA && (holds(linked.mpich, "libmpi_shm_heap_proxy.so") ||
                                           holds(linked.mpich, "../libmpi_shm_heap_proxy.so")))
            found.kind = MPIRUN_INTEL;
        if (linked.cray)
            found.kind = MPIRUN_PALS;

        /* The launch need not ask the loader again. */
        if (invocation->request.app_count == 1)
            invocation->job.linked = linked;
        else
            linked_clear(&linked);
    }
    return found;
}

static struct installation find_installation(struct invocation *invocation)
{
    struct installation library = library_of_programs(invocation);
    if (library.kind && library.kind != MPIRUN_HYDRA)
        return library;
    /* On HPE's machines, MPICH too is launched by PALS. */
    struct installation launcher = next_launcher(MPIRUN_UNKNOWN);
    bool by_launcher = !library.kind || launcher.kind == MPIRUN_PALS;
    installation_clear(by_launcher ? &library : &launcher);
    return by_launcher ? launcher : library;
}

static int named_kind(enum mpirun_kind *kind, struct error *error)
{
    static const char *const names[] = {"openmpi", "hydra", "intel", "pals", NULL};
    const char *name = getenv(MPIRUN_PERSONALITY_VARIABLE);
    *kind = MPIRUN_UNKNOWN;
    if (!name || !*name)
        return 0;
    int choice = choose(&(struct use){.value = name, .error = error}, names);
    *kind = MPIRUN_OPEN_MPI + choice;
    return choice < 0 ? error_prefix(error, "the variable " MPIRUN_PERSONALITY_VARIABLE) : 0;
}

void mpirun_imply(struct invocation *invocation, enum mpirun_kind kind)
{
    invocation->mpirun.implied = MAX(invocation->mpirun.implied, kind);
}

/* A line that mixes Open MPI's options with Hydra's is Open MPI's. */
static enum mpirun_kind kind_of_line(const struct parse *parse)
{
    const struct mpirun_options *options = &parse->invocation->mpirun;
    const char *count = options->bind_to ? strchr(options->bind_to, ':') : NULL;
    bool counts_objects = count && count[1] >= '0' && count[1] <= '9';
    if (mpirun_has_option_of(parse, MPIRUN_PALS))
        return MPIRUN_PALS;
    if (options->implied)
        return options->implied;
    if ((counts_objects || parse->invocation->request.mapping.in_rounds ||
         mpirun_has_option_of(parse, MPIRUN_HYDRA)) &&
        (options->open_mpi_layout || mpirun_has_option_of(parse, MPIRUN_OPEN_MPI)))
        return MPIRUN_OPEN_MPI;
    return counts_objects ? MPIRUN_HYDRA : MPIRUN_UNKNOWN;
}

int mpirun_choose_personality(struct parse *parse)
{
    static const struct personality *const personalities[] = {[MPIRUN_OPEN_MPI] =
                                                                  &open_mpi_personality,
                                                              [MPIRUN_HYDRA] = &hydra_personality,
                                                              [MPIRUN_INTEL] = &hydra_personality,
                                                              [MPIRUN_PALS] = &pals_personality};
    struct invocation *invocation = parse->invocation;
    enum mpirun_kind kind;
    if (named_kind(&kind, parse->error) < 0)
        return -1;
    struct installation found = find_installation(invocation);
    if (!kind) {
        kind = kind_of_line(parse);
        /* Intel's launcher is a Hydra. */
        if (!kind || (kind == MPIRUN_HYDRA && found.kind == MPIRUN_INTEL))
            kind = found.kind ? found.kind : MPIRUN_OPEN_MPI;
    }
    invocation->mpirun.kind = kind;
    invocation->mpirun.before_5 = found.before_5;
    invocation->job.rank.personality = personalities[kind];
    int status = mpirun_gather_defaults(parse, found.kind == kind ? found.libraries : NULL);
    installation_clear(&found);
    return status;
}

/* Build tools tell MPI libraries apart by what their launchers say, so the real one has its say. */
int mpirun_write_version(FILE *out, struct error *error)
{
    static const char *const words[] = {[MPIRUN_OPEN_MPI] = "mpirun (Open MPI)",
                                        [MPIRUN_HYDRA] = "the HYDRA launcher of MPICH",
                                        [MPIRUN_INTEL] = "the mpiexec of Intel(R) MPI Library",
                                        [MPIRUN_PALS] = "the mpiexec of HPE Cray PALS"};
    enum mpirun_kind kind;
    if (named_kind(&kind, error) < 0)
        return -1;
    struct installation found = next_launcher(kind);
    kind = kind ? kind : found.kind ? found.kind : MPIRUN_OPEN_MPI;
    fprintf(out, "%s\nIt stands in for %s.\n", PACKAGE_STRING, words[kind]);
    fflush(out);
    pid_t pid;
    if (found.launcher && posix_spawn(&pid, found.launcher, NULL, NULL,
                                      (char *[]){found.launcher, "--version", NULL}, environ) == 0)
        waitpid(pid, NULL, 0);
    installation_clear(&found);
    return 0;
}
