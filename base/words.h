/* Lists of strings in the shape of argv: NULL at the end, and NULL for the empty list. */
#ifndef BASE_WORDS_H
#define BASE_WORDS_H

#include "base/source.h"

/* Starts zeroed. */
struct words {
    char **list;
    int count;
};

/* Takes over word. */
void words_add(struct words *words, char *word);
void words_add_copies(struct words *words, char *const *list);
/* Drops all but the first `count`. */
void words_truncate(struct words *words, int count);
void words_clear(struct words *words);
bool words_contain(const struct words *words, const char *word);
bool words_equal(const struct words *a, const struct words *b);

/* Adds the parts of text between separators, empty ones too. */
void words_split(struct words *words, const char *text, char separator);

/* Cuts blanks off both ends, in place. */
char *words_trim(char *word);

/* Adds the rest of a line, split as a shell would, with no expansion. */
int words_parse(struct words *words, const struct source *source, const char *at,
                struct error *error);
/* One line that words_parse reads back, for the caller to free. */
char *words_join(const struct words *words);

#endif
