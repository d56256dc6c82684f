#include "launcher/job/environment.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "pmix-server/export.h"
#include "shim/launchers.h"

bool environment_names(const char *const *names, const char *variable)
{
    for (; *names; names++) {
        size_t length = strcspn(*names, "*");
        if (strncmp(variable, *names, length) == 0 && ((*names)[length] || variable[length] == '='))
            return true;
    }
    return false;
}

bool environment_leads_outside(const char *variable)
{
    static const char *const outer[] = {"PMIX_*", "PMI_*", "OMPI_COMM_WORLD_*",
                                        "OMPI_UNIVERSE_SIZE", NULL};
    static const char *const settings[] = {"PMIX_MCA_*", "PMIX_INSTALL_PREFIX", "PMIX_PREFIX",
                                           "PMI_DEBUG", NULL};
    return environment_names(outer, variable) && !environment_names(settings, variable);
}

bool environment_keeps(const struct job_options *options, const char *variable)
{
    /* By these a job and a launch inside it are known. */
    static const char *const identity[] = {
        "SLURM_*", "SLURMD_*", "PBS_JOBCOOKIE", "RANKSEAT_BOOKING", "RANKSEAT_RUNTIME_DIR", NULL};
    static const char *const second_seat[] = {OPTIONS_VARIABLE, NULL};
    if (options->fresh_environment)
        return environment_names(identity, variable);
    return !environment_leads_outside(variable) && !environment_names(second_seat, variable);
}

/* "NAME" alone removes the variable. */
static void apply(const char *edit)
{
    const char *equals = strchrnul(edit, '=');
    char *name = alloc_checked(strndup(edit, equals - edit));
    export_text(name, *equals ? equals + 1 : NULL);
    free(name);
}

void environment_reset(const struct job_options *options)
{
    struct words inherited = {0};
    words_add_copies(&inherited, environ);
    for (int i = 0; i < inherited.count; i++) {
        if (!environment_keeps(options, inherited.list[i])) {
            *strchrnul(inherited.list[i], '=') = '\0';
            export_text(inherited.list[i], NULL);
        }
    }
    words_clear(&inherited);
    for (int i = 0; i < options->variables.count; i++)
        apply(options->variables.list[i]);
}
