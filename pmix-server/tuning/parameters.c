#include "pmix-server/tuning/parameters.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-."
#define SITE_PARAMETERS "openmpi-mca-params.conf"

static const char *after(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

/* Takes "NAME = VALUE". False for anything else. */
static bool add(struct parameters *parameters, const char *setting, bool fixed)
{
    char *copy = alloc_string(setting), *value = copy, *name = words_trim(strsep(&value, "="));
    bool sound = value && *name && !name[strspn(name, NAME_LETTERS)];
    if (sound)
        APPEND(parameters->list, parameters->count,
               (struct parameter){alloc_string(name), alloc_string(words_trim(value)), fixed});
    free(copy);
    return sound;
}

/* False when it has a line in another form, such as "--mca NAME VALUE". A missing file is fine. */
static bool read_file(struct parameters *parameters, const char *folder, const char *name,
                      bool fixed)
{
    char *path = folder ? alloc_printf("%s/%s", folder, name) : NULL, *line = NULL;
    FILE *file = path ? fopen(path, "re") : NULL;
    bool understood = true;
    for (size_t size = 0; file && getline(&line, &size, file) > 0;) {
        const char *carriage_return = strchr(line, '\r');
        understood &= !carriage_return || carriage_return[1] == '\n';
        line[strcspn(line, "#\r\n")] = '\0';
        const char *text = words_trim(line);
        text = after(text, "\xef\xbb\xbf") ? after(text, "\xef\xbb\xbf") : text;
        if (*text && !after(text, "//"))
            understood &= add(parameters, text, fixed);
    }
    if (file)
        fclose(file);
    free(line);
    free(path);
    return understood;
}

/* The folder of the first file that matches, or NULL. */
static char *folder_with(const char *prefix, const char *pattern)
{
    char *path = alloc_printf("%s/%s", prefix, pattern), *folder = NULL;
    glob_t found;
    if (glob(path, 0, NULL, &found) == 0) {
        folder = alloc_string(found.gl_pathv[0]);
        *strrchr(folder, '/') = '\0';
    }
    globfree(&found);
    free(path);
    return folder;
}

/* Every installation has the file, so where it is not found, the layout is unknown. */
char *parameters_site_folder(const char *libraries, const struct environment *environment)
{
    if (environment_get(environment, "OPAL_SYSCONFDIR"))
        return folder_with(environment_get(environment, "OPAL_SYSCONFDIR"), SITE_PARAMETERS);
    char *prefix = alloc_string(libraries), *folder = NULL;
    /* Libraries lie in PREFIX/lib or in PREFIX/lib/ARCHITECTURE. */
    for (int up = 0; up < 2 && !folder && strrchr(prefix, '/'); up++) {
        *strrchr(prefix, '/') = '\0';
        const char *moved = environment_get(environment, "OPAL_PREFIX");
        folder = folder_with(moved ? moved : prefix, "etc/" SITE_PARAMETERS);
    }
    if (!folder && (after(libraries, "/usr/lib") || after(libraries, "/lib")))
        folder = folder_with("/etc", "openmpi*/" SITE_PARAMETERS);
    free(prefix);
    return folder;
}

static bool read_open_mpi_files(struct parameters *parameters, const char *libraries,
                                const struct environment *environment)
{
    char *site = libraries ? parameters_site_folder(libraries, environment) : NULL;
    bool whole = site;
    whole &= read_file(parameters, site, SITE_PARAMETERS, false);
    whole &= read_file(parameters, environment_get(environment, "HOME"), ".openmpi/mca-params.conf",
                       false);
    whole &= read_file(parameters, site, "openmpi-mca-params-override.conf", true);
    free(site);
    return whole;
}

/* Section headings are passed over, so a setting counts wherever it stands. */
static void read_ucx_files(struct parameters *parameters, const char *libraries, const char *folder,
                           const struct environment *environment)
{
    read_file(parameters, "/etc/ucx", "ucx.conf", false);
    read_file(parameters, libraries, "../etc/ucx/ucx.conf", false);
    read_file(parameters, environment_get(environment, "HOME"), "ucx.conf", false);
    read_file(parameters, environment_get(environment, "UCX_CONFIG_DIR"), "ucx.conf", false);
    read_file(parameters, folder, "ucx.conf", false);
}

/* Such as mca_base_param_files and mca_base_envar_file_prefix. */
static bool names_more_files(const struct parameter *parameter)
{
    return strstr(parameter->name, "param_file") || strstr(parameter->name, "envar_file");
}

struct parameters parameters_read(const struct linked *linked, const char *folder,
                                  const struct environment *environment)
{
    struct parameters parameters = {0};
    parameters.whole = read_open_mpi_files(&parameters, linked->open_mpi, environment);
    if (linked->ucx)
        read_ucx_files(&parameters, linked->ucx, folder, environment);
    for (char **variable = environment->variables.list; variable && *variable; variable++) {
        const char *setting = after(*variable, MCA_PREFIX);
        if (setting || after(*variable, "UCX_"))
            add(&parameters, setting ? setting : *variable, true);
    }
    for (int i = 0; i < parameters.count; i++)
        parameters.whole &= !names_more_files(&parameters.list[i]);
    return parameters;
}

void parameters_clear(struct parameters *parameters)
{
    for (int i = 0; i < parameters->count; i++) {
        free(parameters->list[i].name);
        free(parameters->list[i].value);
    }
    free(parameters->list);
    *parameters = (struct parameters){0};
}

const struct parameter *parameters_find(const struct parameters *parameters, const char *name)
{
    for (int i = parameters->count - 1; i >= 0; i--) {
        /* Each of Open MPI's also has a long name, with its project's in front. */
        const char *own = parameters->list[i].name;
        const char *brief = after(own, "ompi_") ? after(own, "ompi_") : after(own, "opal_");
        if (strcmp(own, name) == 0 || (brief && strcmp(brief, name) == 0))
            return &parameters->list[i];
    }
    return NULL;
}
