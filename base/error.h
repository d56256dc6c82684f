/* Messages for the user, in memory that the caller owns. */
#ifndef BASE_ERROR_H
#define BASE_ERROR_H

#include <stdbool.h>

#include "base/alloc.h"

struct error {
    bool located;     /* the text starts with FILE:LINE:COLUMN */
    bool shortage;    /* a smaller request might fit */
    bool unsupported; /* the original tool would take the value */
    char text[2048];
};

/* Each returns -1, for the caller to pass on. */
int error_set(struct error *error, const char *format, ...) PRINTF_LIKE(2);
/* The same, for a request that is too large for the cluster. */
#define error_shortage(error, ...) ((error)->shortage = true, error_set(error, __VA_ARGS__))
/* The same, for a value that is valid but not carried out. */
#define error_unsupported(error, ...) ((error)->unsupported = true, error_set(error, __VA_ARGS__))
/* Adds an indented line: the way out, or more detail. */
int error_add(struct error *error, const char *format, ...) PRINTF_LIKE(2);
/* Puts "CONTEXT: " in front. */
int error_prefix(struct error *error, const char *format, ...) PRINTF_LIKE(2);

struct warnings {
    struct error *list;
    int count;
};

/* An empty message at the end of the list, to fill before the next call. */
struct error *warnings_add(struct warnings *warnings);
void warnings_append(struct warnings *warnings, const struct warnings *more);
void warnings_clear(struct warnings *warnings);

static inline const char *plural(long long count)
{
    return count == 1 ? "" : "s";
}

#endif
