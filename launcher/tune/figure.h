/* The number in a program's output that --figure names. */
#ifndef TUNE_FIGURE_H
#define TUNE_FIGURE_H

#include <regex.h>
#include <stdio.h>

#include "base/error.h"

/* A POSIX extended expression with a group, in which \d is a digit. Clear it with regfree. */
int figure_compile(regex_t *expression, const char *text, struct error *error);

/* From the last line that matches. Fails unless that gives a number above 0. */
int figure_find(const regex_t *expression, FILE *output, double *figure, struct error *error);

#endif
