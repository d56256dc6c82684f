/* Environment variables as a value, apart from those of the calling process. */
#ifndef BASE_ENVIRONMENT_H
#define BASE_ENVIRONMENT_H

#include "base/words.h"

/* Starts zeroed, or as a copy. */
struct environment {
    struct words variables; /* NAME=VALUE, in the form that execve takes */
};

/* From a list such as environ. */
struct environment environment_copy(char *const *list);
void environment_clear(struct environment *environment);

/* NULL when it is not set. The text lasts until the variable is changed. */
const char *environment_get(const struct environment *environment, const char *name);
/* A value of NULL removes the variable. */
void environment_set(struct environment *environment, const char *name, const char *value);
void environment_set_number(struct environment *environment, const char *name, long long value);
/* Sets each NAME=VALUE of the list, and removes each bare NAME. */
void environment_merge(struct environment *environment, char *const *list);

/* Sets a variable that describes this launch's seat. A launch inside the rank must not take it for
 * the user's choice, so main() calls environment_forget_outer_seat, which edits environ. */
void environment_set_for_seat(struct environment *environment, const char *name, const char *value);
void environment_forget_outer_seat(void);

/* Whether the NAME of NAME=VALUE is among names. "ABC_*" matches all that start with ABC_. */
bool environment_names(const char *const *names, const char *variable);

#endif
