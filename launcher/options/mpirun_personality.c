/* Whose launcher mpirun stands in for: the one that the user names or the options imply, else that
 * of the program's MPI library, else the next on the PATH. */
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <unistd.h>

#include "launcher/options/mpirun.h"
#include "launcher/options/values.h"
#include "launcher/rank/programs.h"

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
        if (found.kind == MPIRUN_HYDRA && installation_is_intels(linked.mpich))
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

static struct installation find_installation(struct invocation *invocation,
                                             enum mpirun_kind *linked)
{
    struct installation library = library_of_programs(invocation);
    *linked = library.kind;
    if (library.kind && library.kind != MPIRUN_HYDRA)
        return library;
    /* On HPE's machines, MPICH too is launched by PALS. */
    struct installation launcher = installation_on_path(MPIRUN_UNKNOWN);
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

static void warn_of_intels_pinning(const struct parse *parse)
{
    static const char *const names[] = {"I_MPI_PIN_DOMAIN", "I_MPI_PIN_PROCESSOR_LIST"};
    struct environment environment = mpirun_environment(parse->invocation, 0);
    for (int i = 0; i < LENGTH(names); i++) {
        const char *value = environment_get(&environment, names[i]);
        if (value && *value)
            error_set(warnings_add(parse->warnings),
                      "%s has no effect, since this launch does not follow Intel MPI's launcher; "
                      "to make it, set " MPIRUN_PERSONALITY_VARIABLE "=intel",
                      names[i]);
    }
    environment_clear(&environment);
}

int mpirun_choose_personality(struct parse *parse)
{
    static const struct personality *const personalities[] = {[MPIRUN_OPEN_MPI] =
                                                                  &open_mpi_personality,
                                                              [MPIRUN_HYDRA] = &hydra_personality,
                                                              [MPIRUN_INTEL] = &hydra_personality,
                                                              [MPIRUN_PALS] = &pals_personality};
    struct invocation *invocation = parse->invocation;
    enum mpirun_kind kind, linked;
    if (named_kind(&kind, parse->error) < 0)
        return -1;
    struct installation found = find_installation(invocation, &linked);
    if (!kind) {
        kind = kind_of_line(parse);
        /* Intel's launcher is a Hydra. */
        if (!kind || (kind == MPIRUN_HYDRA && found.kind == MPIRUN_INTEL))
            kind = found.kind ? found.kind : MPIRUN_OPEN_MPI;
        /* An Intel module may well be loaded around a program that links another library. */
        if (kind != MPIRUN_INTEL && (!linked || linked == MPIRUN_INTEL))
            warn_of_intels_pinning(parse);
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
    struct installation found = installation_on_path(kind);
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
