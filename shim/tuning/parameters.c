#include "shim/tuning/parameters.h"

#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-."
#define BLANKS " \t\v\f"
#define SITE_PARAMETERS "openmpi-mca-params.conf"

static const char *after(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

static const char *value_of(char *const *variables, const char *name)
{
    for (; variables && *variables; variables++) {
        const char *rest = after(*variables, name);
        if (rest && *rest == '=')
            return rest + 1;
    }
    return NULL;
}

static char *copy_trimmed(const char *text, size_t length)
{
    while (length > 0 && strchr(BLANKS, text[length - 1]))
        length--;
    size_t blanks = length > 0 ? strspn(text, BLANKS) : 0;
    return strndup(text + blanks, length - blanks);
}

/* Takes "NAME = VALUE". False for anything else. */
static bool add(struct parameters *parameters, const char *setting, bool fixed)
{
    const char *equals = strchr(setting, '=');
    if (!equals)
        return false;
    char *name = copy_trimmed(setting, equals - setting),
         *value = copy_trimmed(equals + 1, strlen(equals + 1));
    struct parameter *list =
        name && value && *name && !name[strspn(name, NAME_LETTERS)]
            ? reallocarray(parameters->list, parameters->count + 1, sizeof *list)
            : NULL;
    if (!list) {
        free(name);
        free(value);
        return false;
    }
    list[parameters->count++] = (struct parameter){name, value, fixed};
    parameters->list = list;
    return true;
}

/* False when it has a line in another form, such as "--mca NAME VALUE". A missing file is fine. */
static bool read_file(struct parameters *parameters, const char *folder, const char *name,
                      bool fixed)
{
    char path[PATH_MAX], *line = NULL;
    if (!folder || snprintf(path, sizeof path, "%s/%s", folder, name) >= (int)sizeof path)
        return true;
    FILE *file = fopen(path, "re");
    bool understood = true;
    for (size_t size = 0; file && getline(&line, &size, file) > 0;) {
        const char *carriage_return = strchr(line, '\r');
        understood &= !carriage_return || carriage_return[1] == '\n';
        line[strcspn(line, "#\r\n")] = '\0';
        const char *text = after(line, "\xef\xbb\xbf") ? after(line, "\xef\xbb\xbf") : line;
        text += strspn(text, BLANKS);
        if (*text && !after(text, "//"))
            understood &= add(parameters, text, fixed);
    }
    if (file)
        fclose(file);
    free(line);
    return understood;
}

/* The folder of the first file that matches, for the caller to free; or NULL. */
static char *folder_with(const char *prefix, const char *pattern)
{
    char path[PATH_MAX], *folder = NULL;
    if (snprintf(path, sizeof path, "%s/%s", prefix, pattern) >= (int)sizeof path)
        return NULL;
    glob_t found;
    if (glob(path, 0, NULL, &found) == 0)
        folder = strndup(found.gl_pathv[0], strrchr(found.gl_pathv[0], '/') - found.gl_pathv[0]);
    globfree(&found);
    return folder;
}

/* Every installation has the file, so where it is not found, the layout is unknown. */
char *parameters_site_folder(const char *libraries, char *const *variables)
{
    if (value_of(variables, "OPAL_SYSCONFDIR"))
        return folder_with(value_of(variables, "OPAL_SYSCONFDIR"), SITE_PARAMETERS);
    char prefix[PATH_MAX], *folder = NULL;
    snprintf(prefix, sizeof prefix, "%s", libraries);
    /* Libraries lie in PREFIX/lib or in PREFIX/lib/ARCHITECTURE. */
    for (int up = 0; up < 2 && !folder && strrchr(prefix, '/'); up++) {
        *strrchr(prefix, '/') = '\0';
        const char *moved = value_of(variables, "OPAL_PREFIX");
        folder = folder_with(moved ? moved : prefix, "etc/" SITE_PARAMETERS);
    }
    if (!folder && (after(libraries, "/usr/lib") || after(libraries, "/lib")))
        folder = folder_with("/etc", "openmpi*/" SITE_PARAMETERS);
    return folder;
}

/* Those that start with prefix, without the first `dropped` letters. */
static void add_variables(struct parameters *parameters, char *const *variables, const char *prefix,
                          size_t dropped)
{
    for (; variables && *variables; variables++)
        if (after(*variables, prefix))
            add(parameters, *variables + dropped, true);
}

/* Such as mca_base_param_files and mca_base_envar_file_prefix. */
static bool names_more_files(const struct parameter *parameter)
{
    return strstr(parameter->name, "param_file") || strstr(parameter->name, "envar_file");
}

struct parameters parameters_of_open_mpi(const char *libraries, char *const *variables)
{
    char *site = libraries ? parameters_site_folder(libraries, variables) : NULL;
    struct parameters parameters = {0};
    bool whole = site;
    whole &= read_file(&parameters, site, SITE_PARAMETERS, false);
    whole &= read_file(&parameters, value_of(variables, "HOME"), ".openmpi/mca-params.conf", false);
    whole &= read_file(&parameters, site, "openmpi-mca-params-override.conf", true);
    free(site);
    add_variables(&parameters, variables, MCA_PREFIX, strlen(MCA_PREFIX));
    for (int i = 0; i < parameters.count; i++)
        whole &= !names_more_files(&parameters.list[i]);
    parameters.whole = whole;
    return parameters;
}

/* Section headings are passed over, so a setting counts wherever it stands. */
struct parameters parameters_of_ucx(const char *libraries, const char *folder,
                                    char *const *variables)
{
    struct parameters parameters = {.whole = true};
    read_file(&parameters, "/etc/ucx", "ucx.conf", false);
    read_file(&parameters, libraries, "../etc/ucx/ucx.conf", false);
    read_file(&parameters, value_of(variables, "HOME"), "ucx.conf", false);
    read_file(&parameters, value_of(variables, "UCX_CONFIG_DIR"), "ucx.conf", false);
    read_file(&parameters, folder, "ucx.conf", false);
    add_variables(&parameters, variables, "UCX_", 0);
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
