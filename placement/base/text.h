/* A string that is built with stdio. It must stay where it is between open and close. */
#ifndef PLACEMENT_TEXT_H
#define PLACEMENT_TEXT_H

#include <stdio.h>

struct text {
    FILE *out;
    char *bytes;
    size_t length;
};

FILE *text_open(struct text *text);
/* Returns the string, for the caller to free. */
char *text_close(struct text *text);

#endif
