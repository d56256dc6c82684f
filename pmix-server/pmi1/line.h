/* One line of the PMI-1 wire protocol: KEY=VALUE fields with spaces between them. */
#ifndef PMIX_SERVER_PMI1_LINE_H
#define PMIX_SERVER_PMI1_LINE_H

#include <stdbool.h>

enum { PMI1_MAX_FIELDS = 8 };

struct pmi1_line {
    struct {
        const char *key, *value;
    } fields[PMI1_MAX_FIELDS];
    int count;
};

/* Cuts text, which has no newline, into fields that point into it. Clients send a value with spaces
 * unquoted, so a word without '=' continues the value before it, and the field "value" takes the
 * rest of the line. False when the text starts with no field, or has too many. */
bool pmi1_line_parse(char *text, struct pmi1_line *line);

/* NULL when there is no such field. */
const char *pmi1_line_text(const struct pmi1_line *line, const char *key);
/* False when there is no such field, or it is no int. */
bool pmi1_line_number(const struct pmi1_line *line, const char *key, int *number);

#endif
