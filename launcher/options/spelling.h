/* Messages for a word that is no option, which name what may have been meant. */
#ifndef LAUNCHER_SPELLING_H
#define LAUNCHER_SPELLING_H

#include "launcher/options/dialect.h"

/* The candidate that a few slips of the hand would make the word of, or NULL. The list ends with
 * NULL. */
const char *spelling_nearest(const char *word, const char *const *candidates);

/* "a, b or c", for the caller to free. */
char *spelling_alternatives(const char *const *words);

/* `letter` is the unknown one in a word of letters, or 0. Each returns -1. */
int spelling_explain(const struct dialect *dialect, const char *word, int letter,
                     struct error *error);
/* Adds to the error about a letter's value, as in "-ntasks", if the word is a long option. */
int spelling_note_missing_dash(const struct dialect *dialect, const char *word,
                               struct error *error);

/* Refuses a word that starts with a typographic dash, a curly quote or their kin. */
int spelling_check_start(const char *word, struct error *error);
/* Of a curly quote that was meant to quote, or an unseen character. The value may be NULL. */
void spelling_warn_of_value(const char *value, struct warnings *warnings);

#endif
