#include "launcher/options/spelling.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/pasted.h"
#include "base/text.h"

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
    int fewest = MIN((int)(strlen(word) + 1) / 4, 3) + 1;
    for (; candidates && *candidates; candidates++) {
        int slips = slips_between(word, *candidates);
        if (slips < fewest) {
            fewest = slips;
            nearest = *candidates;
        }
    }
    return nearest;
}

char *spelling_alternatives(const char *const *words)
{
    struct text list;
    FILE *out = text_open(&list);
    for (int i = 0; words[i]; i++) {
        if (i > 0)
            fputs(words[i + 1] ? ", " : " or ", out);
        fputs(words[i], out);
    }
    return text_close(&list);
}

static const struct option_row *row_of(const struct dialect *dialect, const char *name)
{
    FOR_EACH_OPTION (row, dialect) {
        struct words names = {0};
        option_names(row, &names);
        bool found = words_contain(&names, name);
        words_clear(&names);
        if (found)
            return row;
    }
    return NULL;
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
    struct words names = {0}, guesses = {0};
    FOR_EACH_OPTION (row, dialect)
        option_names(row, &names);
    const char *nearest = spelling_nearest(name, (const char *const *)names.list);
    bool exact = nearest && slips_between(name, nearest) == 0;
    const struct option_row *last = NULL;
    for (int i = 0; i < names.count && !exact && strlen(name) > 1; i++) {
        if (strncmp(names.list[i], name, strlen(name)) != 0)
            continue;
        const struct option_row *row = row_of(dialect, names.list[i]);
        if (row != last && guesses.count < MOST_NAMED)
            words_add(&guesses, alloc_printf("%s%s", option_dashes(row), names.list[i]));
        last = row;
    }
    if (guesses.count == 0 && nearest)
        words_add(&guesses, alloc_printf("%s%s", option_dashes(row_of(dialect, nearest)), nearest));
    words_clear(&names);
    return guesses;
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
    if (guesses.count > 0) {
        char *list = spelling_alternatives((const char *const *)guesses.list);
        error_add(error, "did you mean %s?", list);
        free(list);
    }
    add_other_dialect(dialect, name, error);
    pasted_explain(word, error);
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

int spelling_check_start(const char *word, struct error *error)
{
    enum pasted kind = pasted_at(word);
    return kind ? error_set(error, "%s starts with %s; %s", word, pasted_name(kind),
                            pasted_remedy(kind))
                : 0;
}

void spelling_warn_of_value(const char *value, struct warnings *warnings)
{
    for (const char *at = value; at && *at; at++) {
        enum pasted kind = pasted_at(at);
        if (pasted_is_unseen(at) ||
            (pasted_is_quote(at) && (at == value || strchr("=,:;", at[-1])))) {
            error_set(warnings_add(warnings),
                      "%s holds %s, which is kept as text; if that is not meant, %s", value,
                      pasted_name(kind), pasted_remedy(kind));
            return;
        }
    }
}
