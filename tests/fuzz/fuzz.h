/* The fuzz targets, in one program that tests/fuzz/run builds. */
#ifndef TESTS_FUZZ_H
#define TESTS_FUZZ_H

#include <assert.h>

#include "base/words.h"

/* No target opens a file that its input names: each path but /dev/null leads to this text. */
extern const char *fuzz_file;

/* Splits the input's first line as a shell would, and makes the rest the file. False when the line
 * has an open quote; words needs clearing all the same. */
bool fuzz_split(const char *input, struct words *words);

/* Plans a command line, which may start with variables as in a shell, and prints it to nowhere. */
void fuzz_command(const char *dialect, const struct words *words);

/* Adds one of the dialect's options, or drops one. Returns the new size, or 0 for no change. */
size_t fuzz_change_option(const char *dialect, char *input, size_t size, size_t room,
                          unsigned seed);

void fuzz_pmi1(const char *input);
void fuzz_moab(const char *input);
void fuzz_settings(const char *input);

#endif
