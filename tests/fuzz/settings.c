/* Other programs' files that rankseat reads by itself: slurm.conf, and Open MPI's parameters.
 */
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "launcher/hosts/slurm_conf.h"
#include "shim/tuning/parameters.h"
#include "tests/fuzz/fuzz.h"

/* The linker puts it in the place of glob, so an Include line leads to no file. */
int match_nothing(const char *pattern, int flags, int (*on_error)(const char *, int),
                  glob_t *found) __asm__("__wrap_glob");

int match_nothing(const char *pattern, int flags, int (*on_error)(const char *, int), glob_t *found)
{
    (void)pattern, (void)flags, (void)on_error;
    *found = (glob_t){0};
    return GLOB_NOMATCH;
}

/* The shim opens its files without source_read, so the text is written to the working folder. */
static void save(const char *path, const char *text)
{
    FILE *file = fopen(path, "we");
    assert(file);
    fputs(text, file);
    fclose(file);
}

static void check_parameters(struct parameters parameters)
{
    for (int i = 0; i < parameters.count; i++) {
        assert(parameters_find(&parameters, parameters.list[i].name));
        assert(!strpbrk(parameters.list[i].value, "#\r\n"));
    }
    parameters_clear(&parameters);
}

void fuzz_settings(const char *input)
{
    static const char path[] = ".openmpi/mca-params.conf";
    mkdir(".openmpi", 0700);
    save(path, input);
    check_parameters(parameters_of_open_mpi(NULL, (char *[]){"HOME=.", NULL}));

    struct warnings warnings = {0};
    fuzz_file = input;
    setenv("SLURM_CONF", "slurm.conf", 1);
    slurm_settings_learn(&(struct slurm_settings){0}, &warnings);
    assert(warnings.count == 0);
}
