#include "launcher/backends/engine/protocol.h"

#include <stdlib.h>
#include <string.h>

#include "launcher/rank/installation.h"
#include "launcher/rank/programs.h"
#include "placement/mappers/erf/erf.h"
#include "placement/mappers/mappers.h"

enum { MOST_WORDS = 256, MOST_SCRIPT_BYTES = 8192 };

static void add_words(struct words *words, char *text)
{
    char *rest;
    for (char *word;
         words->count < MOST_WORDS && (word = strtok_r(text, " \t\r\n;&|()=\"'", &rest));
         text = NULL)
        if (!strchr("-$#", *word) && !words_contain(words, word))
            words_add(words, alloc_string(word));
}

/* Adds nothing for a file that is no script. */
static void add_script(struct words *words, const char *path)
{
    char line[MOST_SCRIPT_BYTES];
    FILE *file = fopen(path, "re");
    if (!file)
        return;
    bool script = fgets(line, sizeof line, file) && strncmp(line, "#!", 2) == 0;
    while (script && ftell(file) < MOST_SCRIPT_BYTES && fgets(line, sizeof line, file))
        if (line[strspn(line, " \t")] != '#')
            add_words(words, line);
    fclose(file);
}

/* NULL for a word that names no program. */
static char *find_program(const char *word, const char *folder)
{
    bool relative = folder && *word != '/' && strchr(word, '/');
    char *name = relative ? alloc_printf("%s/%s", folder, word) : alloc_string(word), *path = NULL;
    struct error ignored;
    programs_find_one(name, getenv("PATH"), &path, &ignored);
    free(name);
    return path;
}

static void add_command(struct words *words, const struct words *command)
{
    for (int i = 0; i < command->count; i++) {
        char *text = alloc_string(command->list[i]);
        if (i == 0 && words->count < MOST_WORDS)
            words_add(words, alloc_string(text));
        add_words(words, text);
        free(text);
    }
}

enum mpi_protocol protocol_of_job(const struct request *request, const char *folder)
{
    struct words words = {0};
    const struct words *command;
    for (int app = 0;
         request->mapper == &erf_mapper && (command = erf_command(request->erf.file, app)); app++)
        add_command(&words, command);
    for (int app = 0; app < request->app_count; app++)
        add_command(&words, &request->apps[app]);
    enum mpi_protocol protocol = PROTOCOL_UNKNOWN;
    for (int i = 0; i < words.count && protocol == PROTOCOL_UNKNOWN; i++) {
        /* A command may name the library that it will load. */
        char *path = linked_is_mpi_library(words.list[i]) ? alloc_string(words.list[i])
                                                          : find_program(words.list[i], folder);
        if (path) {
            protocol = linked_protocol(path);
            add_script(&words, path);
        }
        free(path);
    }
    words_clear(&words);
    return protocol;
}

enum mpi_protocol protocol_of_installation(void)
{
    struct installation found = installation_on_path(MPIRUN_UNKNOWN);
    bool hydra = found.kind == MPIRUN_HYDRA || found.kind == MPIRUN_INTEL;
    installation_clear(&found);
    return hydra ? PROTOCOL_PMI : PROTOCOL_UNKNOWN;
}
