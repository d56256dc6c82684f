#include "launcher/options/spelling.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "placement/base/text.h"

enum { LONGEST = 48, MOST_NAMED = 6 };

static bool alike(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b) ||
           (strchr("-_", a) && strchr("-_", b));
}

/* Letters added, lost, changed or swapped. Case, and "_" for "-", cost nothing. */
static int slips_between(const char *a, const char *b)
{
    int rows = (int)strlen(a), columns = (int)strlen(b), cost[LONGEST + 1][LONGEST + 1];
    if (rows > LONGEST || columns > LONGEST)
        return LONGEST;
    for (int i = 0; i <= rows; i++) {
        for (int j = 0; j <= columns; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            cost[i][j] = MIN(MIN(cost[i - 1][j], cost[i][j - 1]) + 1,
                             cost[i - 1][j - 1] + !alike(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && alike(a[i - 1], b[j - 2]) && alike(a[i - 2], b[j - 1]))
                cost[i][j] = MIN(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    }
    return cost[rows][columns];
}

const char *spelling_nearest(const char *word, const char *const *candidates)
{
    const char *nearest = NULL;
    int fewest = MIN((int)strlen(word) / 3, 3) + 1;
    for (; candidates && *candidates; candidates++) {
        int slips = slips_between(word, *candidates);
        if (slips < fewest) {
            fewest = slips;
            nearest = *candidates;
        }
    }
    return nearest;
}

/* A dialect's names, with the row of each. */
struct vocabulary {
    struct words names;
    const struct option_row **rows;
    int count;
};

static struct vocabulary vocabulary_of(const struct dialect *dialect)
{
    struct vocabulary vocabulary = {0};
    FOR_EACH_OPTION (row, dialect) {
        option_names(row, &vocabulary.names);
        while (vocabulary.count < vocabulary.names.count)
            APPEND(vocabulary.rows, vocabulary.count, row);
    }
    return vocabulary;
}

static void vocabulary_clear(struct vocabulary *vocabulary)
{
    words_clear(&vocabulary->names);
    free(vocabulary->rows);
}

static const struct option_row *row_of(const struct dialect *dialect, const char *name)
{
    struct vocabulary vocabulary = vocabulary_of(dialect);
    const struct option_row *row = NULL;
    for (int i = 0; i < vocabulary.count && !row; i++)
        if (strcmp(vocabulary.names.list[i], name) == 0)
            row = vocabulary.rows[i];
    vocabulary_clear(&vocabulary);
    return row;
}

/* Without the dashes and any value, for the caller to free. */
static char *bare_name(const char *word)
{
    word += strspn(word, "-");
    return alloc_checked(strndup(word, strcspn(word, "=")));
}

/* The options that the name is the start of; else the nearest. */
static struct words guesses_for(const struct dialect *dialect, const char *name)
{
    struct vocabulary vocabulary = vocabulary_of(dialect);
    char **names = vocabulary.names.list;
    const char *nearest = spelling_nearest(name, (const char *const *)names);
    struct words guesses = {0};
    bool exact = nearest && slips_between(name, nearest) == 0;
    const struct option_row *last = NULL;
    for (int i = 0; i < vocabulary.count && !exact && strlen(name) > 1; i++) {
        const struct option_row *row = vocabulary.rows[i];
        if (strncmp(names[i], name, strlen(name)) == 0 && row != last &&
            guesses.count < MOST_NAMED) {
            words_add(&guesses, alloc_printf("%s%s", option_dashes(row), names[i]));
            last = row;
        }
    }
    if (guesses.count == 0 && nearest)
        words_add(&guesses, alloc_printf("%s%s", option_dashes(row_of(dialect, nearest)), nearest));
    vocabulary_clear(&vocabulary);
    return guesses;
}

static void add_guesses(const struct words *guesses, struct error *error)
{
    struct text list;
    FILE *out = text_open(&list);
    for (int i = 0; i < guesses->count; i++)
        fprintf(out, "%s%s",
                i == 0                   ? ""
                : i + 1 < guesses->count ? ", "
                                         : " or ",
                guesses->list[i]);
    char *text = text_close(&list);
    error_add(error, "did you mean %s?", text);
    free(text);
}

static void add_other_dialect(const struct dialect *own, const char *name, struct error *error)
{
    for (const struct dialect *const *other = dialects; *other && !row_of(own, name); other++) {
        const struct option_row *row = row_of(*other, name);
        if (row && row->fidelity <= DIFFERENT) {
            error_add(error, "%s%s is an option of \"rankseat %s\"", option_dashes(row), name,
                      (*other)->name);
            return;
        }
    }
}

int spelling_explain(const struct dialect *dialect, const char *word, int letter,
                     struct error *error)
{
    char *name = bare_name(word);
    struct words guesses = guesses_for(dialect, name);
    if (isgraph(letter) && word[2] && guesses.count == 0)
        error_set(error, "unknown option -%c in %s", letter, word);
    else
        error_set(error, "unknown option %.*s", (int)strcspn(word, "="), word);
    if (guesses.count > 0)
        add_guesses(&guesses, error);
    add_other_dialect(dialect, name, error);
    words_clear(&guesses);
    free(name);
    return error_add(error, "\"rankseat %s --help\" lists the options", dialect->name);
}

int spelling_note_missing_dash(const struct dialect *dialect, const char *word, struct error *error)
{
    char *name = bare_name(word);
    if (word[1] != '-' && strlen(name) > 2 && row_of(dialect, name))
        error_add(error, "did you mean --%s?", name);
    free(name);
    return -1;
}
