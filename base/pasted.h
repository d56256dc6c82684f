/* The look-alikes that word processors and web pages put in place of quotes, dashes and spaces. */
#ifndef BASE_PASTED_H
#define BASE_PASTED_H

#include "base/error.h"

enum pasted {
    PASTED_NOTHING,
    PASTED_SINGLE_QUOTE,
    PASTED_DOUBLE_QUOTE,
    PASTED_DASH,
    PASTED_SPACE,
    PASTED_TYPOGRAPHIC_SPACE,
    PASTED_INVISIBLE
};

/* What the text starts with. */
enum pasted pasted_at(const char *text);

/* One that shows as a plain space, or not at all. */
static inline bool pasted_is_unseen(const char *text)
{
    return pasted_at(text) >= PASTED_SPACE;
}

static inline bool pasted_is_quote(const char *text)
{
    return pasted_at(text) == PASTED_SINGLE_QUOTE || pasted_at(text) == PASTED_DOUBLE_QUOTE;
}

/* The first in the text's first line, or NULL. */
const char *pasted_find(const char *text);

/* "a no-break space" and the like, and what to do about it. */
const char *pasted_name(enum pasted kind);
const char *pasted_remedy(enum pasted kind);

/* Adds a line to a message about the text, if the text's first line holds one. Returns -1. */
int pasted_explain(const char *text, struct error *error);

#endif
