/* Making strings. */
#ifndef BASE_TEXT_H
#define BASE_TEXT_H

#include <stdio.h>

/* One that is built with stdio. It must stay where it is between open and close. */
struct text {
    FILE *out;
    char *bytes;
    size_t length;
};

FILE *text_open(struct text *text);
/* Returns the string, for the caller to free. */
char *text_close(struct text *text);

/* Unless text is UTF-8, which JSON must be, puts "?" for each byte that is not ASCII. Returns text.
 */
char *text_force_utf8(char *text);

#endif
