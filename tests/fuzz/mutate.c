/* Few changes to single bytes leave a command line that gets as far as a mapper. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "launcher/options/dialect.h"
#include "tests/fuzz/fuzz.h"

static const struct option_row *choose_row(const struct dialect *dialect, unsigned *seed)
{
    const struct option_row *chosen = NULL;
    int weights = 0;
    FOR_EACH_OPTION (row, dialect) {
        int weight = row->shapes_layout || row->letter ? 6 : 1;
        weights += weight;
        if (!chosen || rand_r(seed) % weights < weight)
            chosen = row;
    }
    return chosen;
}

/* A small number, or a word of the option's help, which lists its choices. */
static char *choose_value(const struct option_row *row, unsigned *seed)
{
    int number = rand_r(seed) % 4 ? 1 + rand_r(seed) % 4 : rand_r(seed) % 40;
    if (strcmp(row->value, "N") == 0 || rand_r(seed) % 3 == 0)
        return alloc_printf("%d", number);
    const char *text = strchr(row->value, '|') || !row->help ? row->value : row->help;
    const char *word = text + rand_r(seed) % (strlen(text) + 1);
    while (word > text && (isalpha((unsigned char)word[-1]) || word[-1] == '_'))
        word--;
    int length = (int)strspn(word, "abcdefghijklmnopqrstuvwxyz_");
    if (word[length] == ':' || word[length] == '=')
        return alloc_printf("%.*s%d", length + 1, word, number);
    return alloc_printf("%.*s", length, word);
}

size_t fuzz_change_option(const char *dialect, char *input, size_t size, size_t room, unsigned seed)
{
    size_t start = rand_r(&seed) % (size + 1);
    char *at = memmem(input + start, size - start, " -", 2), *end = input + size;
    if (!at)
        return 0;
    char *next = memmem(at + 1, end - at - 1, " -", 2);
    if (next && rand_r(&seed) % 3 == 0) {
        memmove(at, next, end - next);
        return size - (next - at);
    }

    const struct option_row *row = choose_row(dialect_find(dialect), &seed);
    char *value = row->value ? choose_value(row, &seed) : NULL;
    char *option = alloc_printf(" --%s%s%s", row->name, value ? "=" : "", value ? value : "");
    size_t length = strlen(option);
    if (size + length <= room) {
        memmove(at + length, at, end - at);
        memcpy(at, option, length); // NOLINT(bugprone-not-null-terminated-result)
    }
    free(option);
    free(value);
    return size + length <= room ? size + length : 0;
}
