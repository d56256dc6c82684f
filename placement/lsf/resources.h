/* LSF's -R strings: "select[...] rusage[...] span[...]", compounds and alternatives of them. */
#ifndef PLACEMENT_LSF_RESOURCES_H
#define PLACEMENT_LSF_RESOURCES_H

#include "placement/lsf/keys.h"

/* Adds the string's alternatives to the reader's request. */
int lsf_resources_parse(const struct lsf_reader *reader, const char *text);

/* Whether the string has no "{" or "||". Such strings are merged by concatenation. */
bool lsf_resources_simple(const char *text);

#endif
