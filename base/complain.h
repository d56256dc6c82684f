/* rankseat's own messages. One about a file starts with its place; others with the command. */
#ifndef BASE_COMPLAIN_H
#define BASE_COMPLAIN_H

#include <stdio.h>

#include "base/error.h"

void complain(FILE *out, const struct error *error);
/* Prints to stderr, and empties the list. */
void complain_of_warnings(struct warnings *warnings);

/* Closes a file that was written, and tells whether all of it arrived. */
int close_written(FILE *file, const char *name, struct error *error);

#endif
