#include "moab/node/environment.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/sets.h"
#include "launcher/rank/programs.h"
#include "placement/model/gpu_visibility.h"

/* The first value counts, as for any directive. */
static void put_users_variables(const struct words *rpc)
{
    for (int i = rpc->count - 1; i >= 0; i--)
        if (strncmp(rpc->list[i], "variable=", strlen("variable=")) == 0)
            putenv(alloc_string(rpc->list[i] + strlen("variable=")));
}

/* An account that cannot log in may still run jobs. */
static const char *shell_of(const struct account *account)
{
    for (const char *shell; (shell = getusershell());)
        if (strcmp(shell, account->shell) == 0)
            return account->shell;
    return "/bin/sh";
}

/* rankseat is beside this program in a build folder, and in bin when installed. */
static void put_path(const char *program)
{
    static const char *const places[] = {"rankseat", "../../bin/rankseat"};
    char *found = NULL;
    for (int i = 0; program && i < LENGTH(places) && !found; i++) {
        char *candidate =
            alloc_printf("%.*s/%s", (int)(strrchr(program, '/') - program), program, places[i]);
        found = realpath(candidate, NULL);
        free(candidate);
    }
    if (found)
        putenv(alloc_printf("PATH=%.*s:" DEFAULT_SEARCH_PATH, (int)(strrchr(found, '/') - found),
                            found));
    else
        setenv("PATH", DEFAULT_SEARCH_PATH, 1);
    free(found);
}

void environment_of_job(const struct node_job *job, const struct words *rpc, const char *program)
{
    const struct account *account = &job->account;
    const char *site_file = getenv(SITE_FILE_VARIABLE), *shell = message_text(rpc, "shell");
    char *site = site_file && access(site_file, R_OK) == 0
                     ? alloc_printf(SITE_FILE_VARIABLE "=%s", site_file)
                     : NULL;
    clearenv();
    if (site)
        putenv(site);
    put_path(program);
    setenv("HOME", account->home, 1);
    setenv("USER", account->name, 1);
    setenv("LOGNAME", account->name, 1);
    setenv("SHELL", shell ? shell : shell_of(account), 1);
    endusershell();
    putenv(alloc_printf("TMPDIR=%s/tmp", job->folder));
    put_users_variables(rpc);

    const char *setting;
    for (int i = 0; (setting = message_next(rpc, "setting", &i));)
        putenv(alloc_string(setting));
    setenv("PBS_O_HOME", account->home, 1);
    setenv("PBS_O_LOGNAME", account->name, 1);
    putenv(alloc_printf("PBS_NODEFILE=%s/nodes", job->folder));
    putenv(alloc_printf("PBS_GPUFILE=%s/gpus", job->folder));
    putenv(alloc_printf("RANKSEAT_SEATS=%s/seats", job->folder));
    putenv(job->mark);
}

void environment_show_gpus(const struct gpus *gpus, const char *list)
{
    hwloc_bitmap_t shown = set_new();
    hwloc_bitmap_list_sscanf(shown, list);
    struct gpu_variables variables = gpu_variables_showing(gpus, shown);
    for (int i = 0; i < variables.count; i++)
        if (variables.list[i].value)
            setenv(variables.list[i].name, variables.list[i].value, 1);
        else
            unsetenv(variables.list[i].name);
    gpu_variables_clear(&variables);
    hwloc_bitmap_free(shown);
}
