#include "launcher/rank/installation.h"

#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/words.h"

void installation_clear(struct installation *installation)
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
    else if (strstr(own_name, "hydra") || strstr(own_name, "mpich") ||
             (holds(file, "hydra_pmi_proxy") && !holds(file, "ompi_info")))
        found.kind = MPIRUN_HYDRA;
    else if (strstr(file, "/pals/") || holds(file, "palsctrl") || holds(file, "palsig"))
        found.kind = MPIRUN_PALS;
    else if (found.before_5 || strstr(own_name, "openmpi") || holds(file, "ompi_info"))
        found.kind = MPIRUN_OPEN_MPI;

    if (found.kind) {
        found.libraries = alloc_printf("%s/lib", dirname(file));
        found.launcher = alloc_string(path);
    }
    free(path);
    free(file);
    return found;
}

struct installation installation_on_path(enum mpirun_kind kind)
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

bool installation_is_intels(const char *libraries)
{
    return holds(libraries, "libmpi_shm_heap_proxy.so") ||
           holds(libraries, "../libmpi_shm_heap_proxy.so");
}
