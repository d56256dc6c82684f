#include "moab/node/environment.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/sets.h"
#include "launcher/job/programs.h"
#include "placement/model/gpu_visibility.h"
#include "pmix-server/export.h"

/* The first value counts, as for any directive. */
static void put_users_variables(const struct words *order)
{
    for (int i = order->count - 1; i >= 0; i--)
        if (strncmp(order->list[i], "variable=", strlen("variable=")) == 0)
            putenv(alloc_string(order->list[i] + strlen("variable=")));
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

void environment_of_job(const struct tenant *tenant, const struct words *order, const char *program)
{
    const struct account *account = &tenant->account;
    const char *site_file = getenv(SITE_FILE_VARIABLE), *shell = message_text(order, "shell");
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
    putenv(alloc_printf("TMPDIR=%s/tmp", tenant->folder));
    put_users_variables(order);

    const char *setting;
    for (int i = 0; (setting = message_next(order, "setting", &i));)
        putenv(alloc_string(setting));
    setenv("PBS_O_HOME", account->home, 1);
    setenv("PBS_O_LOGNAME", account->name, 1);
    putenv(alloc_printf("PBS_NODEFILE=%s/nodes", tenant->folder));
    putenv(alloc_printf("PBS_GPUFILE=%s/gpus", tenant->folder));
    putenv(alloc_printf("RANKSEAT_SEATS=%s/seats", tenant->folder));
    putenv(tenant->mark);
}

void environment_show_gpus(const struct gpus *gpus, const char *list)
{
    hwloc_bitmap_t shown = set_new();
    hwloc_bitmap_list_sscanf(shown, list);
    struct gpu_variables variables = gpu_variables_showing(gpus, shown);
    for (int i = 0; i < variables.count; i++)
        export_text(variables.list[i].name, variables.list[i].value);
    gpu_variables_clear(&variables);
    hwloc_bitmap_free(shown);
}
