/* Numbers as users type them in options and settings. */
#ifndef BASE_NUMBERS_H
#define BASE_NUMBERS_H

#include <hwloc.h>

#include "base/error.h"

/* Reads the digits at *at and moves past them. Returns -1 for none, and INT_MAX + 1 for any
 * number above INT_MAX. */
long long number_scan(const char **at);
/* Reads "N" or "FIRST-LAST" and moves past it. False when neither is there. */
bool number_scan_range(const char **at, long long *first, long long *last);

/* The whole text as one number from min to max. */
int number_parse(const char *text, int min, int max, int *number, struct error *error);
/* "0-3,8", each below MAX_CPUS. */
int number_parse_set(const char *text, hwloc_bitmap_t set, struct error *error);
/* MiB, or a number with K, M, G or T after it. */
int number_parse_mib(const char *text, long long *mib, struct error *error);
/* yes, no, and their usual spellings. */
int switch_parse(const char *value, bool *setting, struct error *error);

#endif
