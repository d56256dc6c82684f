/* The words, numbers and lists of an ERF line. Blanks may stand between any two of them. */
#ifndef ERF_SCANNER_H
#define ERF_SCANNER_H

#include "placement/mappers/erf/tree.h"

struct scanner {
    struct erf *erf;
    const char *at; /* never at a blank */
    struct error *error;
};

/* In lower case, with "-" for "_". Empty when no word is next. */
struct keyword {
    char text[32];
    const char *at;
};

void scan_to(struct scanner *scanner, const char *at);
int scan_offset(const struct scanner *scanner);
bool scan_accept(struct scanner *scanner, char mark);
int scan_expect(struct scanner *scanner, char mark, const char *expectation);
struct keyword scan_keyword(struct scanner *scanner);
int scan_number(struct scanner *scanner, const char *expectation, int *number);

#define scan_error(scanner, at, ...)                                                               \
    source_error(&(scanner)->erf->source, at, (scanner)->error, __VA_ARGS__)
/* Fails with "expected EXPECTATION, but found ...". */
int scan_unexpected(struct scanner *scanner, const char *expectation);

/* "{0-3,8},{4:4},9,*". A resource is "CPU", "rank" and so on, for messages. */
int scan_groups(struct scanner *scanner, const char *resource, struct erf_list *list);
/* IDs, ranges of them, names or "*", with or without braces. */
int scan_hosts(struct scanner *scanner, struct erf_list *list);

#endif
