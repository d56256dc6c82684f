/* libFuzzer's entry. FUZZ_TARGET names the target; without it the program lists them. */
#include "tests/fuzz/fuzz.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);
/* The linker puts it in the place of source_read. */
int read_fuzzed_file(struct source *source, const char *path,
                     struct error *error) __asm__("__wrap_source_read");

const char *fuzz_file;

int read_fuzzed_file(struct source *source, const char *path, struct error *error)
{
    return source_from_text(source, path, strcmp(path, "/dev/null") == 0 ? "" : fuzz_file, error);
}

bool fuzz_split(const char *input, struct words *words)
{
    struct source source;
    struct error error;
    fuzz_file = strchrnul(input, '\n');
    fuzz_file += *fuzz_file != '\0';
    source_from_text(&source, "input", input, &error);
    bool split = words_parse(words, &source, source.text, &error) == 0;
    source_clear(&source);
    return split;
}

/* With options, the input is the file that they name. Without, it is a command line and then a
 * file; such targets differ in their dialect or their seeds. */
static const struct target {
    const char *name;
    const char *dialect, *options;
    void (*fuzz)(const char *input);
} targets[] = {
    {"run", "run"},
    {"srun", "srun"},
    {"jsrun", "jsrun"},
    {"mpirun", "mpirun"},
    {"mpirun-defaults", "mpirun"},
    {"tune", "tune"},
    {"erf", "jsrun", "--hosts n[1-3],n4.site.org:6 --launch-host n0 --erf_input FILE"},
    {"multi-prog", "srun", "-n 6 --multi-prog FILE"},
    {"rank-file", "mpirun", "--hosts n[1-3] --rankfile FILE --format erf"},
    {"rank-order", "run", "--hosts n[1-3] -n 8 --rank-order file:FILE"},
    {"hosts", "run", "--hostfile FILE"},
    {"allocation", "run"},
    {"lsf", "run"},
    {"site", "run", "--hosts n[1-2],gpu01 --config FILE --queue q --app-profile a"},
    {"pmi1", .fuzz = fuzz_pmi1},
    {"moab", .fuzz = fuzz_moab},
    {"settings", .fuzz = fuzz_settings},
};

static const struct target *target;

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    (void)argc, (void)argv;
    const char *name = getenv("FUZZ_TARGET");
    for (target = targets; target != targets + LENGTH(targets); target++) {
        if (!name)
            puts(target->name);
        else if (strcmp(name, target->name) == 0)
            return 0;
    }
    if (name)
        fprintf(stderr, "there is no target %s\n", name);
    exit(name != NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *input = alloc_checked(strndup((const char *)data, size));
    struct words words = {0};
    if (target->fuzz) {
        target->fuzz(input);
    } else if (target->options) {
        fuzz_file = input;
        words_split(&words, target->options, ' ');
        fuzz_command(target->dialect, &words);
    } else if (fuzz_split(input, &words)) {
        fuzz_command(target->dialect, &words);
    }
    words_clear(&words);
    free(input);
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
    bool by_option = target->dialect && !target->options && seed % 3 != 0;
    size_t changed =
        by_option ? fuzz_change_option(target->dialect, (char *)data, size, room, seed) : 0;
    return changed ? changed : LLVMFuzzerMutate(data, size, room);
}
