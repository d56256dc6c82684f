/* A text file that a user wrote, and messages that point into it. */
#ifndef BASE_SOURCE_H
#define BASE_SOURCE_H

#include "base/error.h"

/* The text has no byte order mark, and each of its lines ends in one '\n'. */
struct source {
    char *name;
    char *text;
};

int source_read(struct source *source, const char *path, struct error *error);
int source_from_text(struct source *source, const char *name, const char *text,
                     struct error *error);
void source_clear(struct source *source);

#define FOR_EACH_LINE(line, source)                                                                \
    for (const char *line = (source)->text; *(line); (line) = source_next_line(line))
const char *source_next_line(const char *at);

/* Skips spaces, tabs and the no-break spaces that text copied from a web page brings. */
const char *source_skip_blanks(const char *at);
/* Skips blanks. If the mark is next, skips it and the blanks after it too. */
bool source_accept(const char **at, const char *mark);
/* The end of the word at `at`: a blank, the end of the line or one of `stops`. */
const char *source_word_end(const char *at, const char *stops);
/* Whether the line ends or a comment starts at `at`. */
bool source_at_end(const char *at);

/* Counts from the top of the file: for messages, not for every line. */
int source_line_number(const struct source *source, const char *at);

/* "FILE:LINE:COLUMN: message", the line, and a caret under `at`. Each returns -1. */
int source_error(const struct source *source, const char *at, struct error *error,
                 const char *format, ...) PRINTF_LIKE(4);
/* The same for a message that is already set. */
int source_locate(const struct source *source, const char *at, struct error *error);

#endif
