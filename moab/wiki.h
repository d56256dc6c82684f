/* Moab's Wiki format: a line for each record, with its ID and then ATTRIBUTE=VALUE pairs. */
#ifndef MOAB_WIKI_H
#define MOAB_WIKI_H

#include <stdio.h>

/* Adds " NAME=VALUE". Whatever the value holds, Moab reads it as one value. */
void wiki_text(FILE *out, const char *name, const char *value);
/* The same for a list, whose colons are its structure. */
void wiki_list(FILE *out, const char *name, const char *value);

/* Writes finished records so that they cannot pass for a report of failure. */
void wiki_reply(FILE *out, const char *records);

#endif
