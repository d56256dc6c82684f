#include "base/installation.h"

#include <libgen.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"

static char *own_folder(void)
{
    char *program = realpath("/proc/self/exe", NULL);
    char *folder = alloc_string(program ? dirname(program) : "");
    free(program);
    return folder;
}

static bool cut_ending(char *path, const char *ending)
{
    if (strlen(path) < strlen(ending) || strcmp(path + strlen(path) - strlen(ending), ending) != 0)
        return false;
    path[strlen(path) - strlen(ending)] = '\0';
    return true;
}

char *installation_find(const char *name)
{
    char *prefix = own_folder(), *found = NULL;
    if (cut_ending(prefix, "/bin") || cut_ending(prefix, "/libexec/rankseat")) {
        char *path = alloc_printf("%s/%s", prefix, name);
        found = realpath(path, NULL);
        free(path);
    }
    free(prefix);
    return found;
}

static bool runs_from(const char *folder)
{
    char *own = own_folder(), *real = realpath(folder, NULL);
    bool same = real && strcmp(own, real) == 0;
    free(own);
    free(real);
    return same;
}

char *installation_locate(const char *name, const char *configured)
{
    char *found = installation_find(name);
    if (found && !runs_from(PROGRAM_FOLDER) && !runs_from(HELPER_FOLDER))
        return found;
    free(found);
    return alloc_string(configured);
}
