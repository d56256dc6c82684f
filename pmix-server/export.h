/* Sets variables of the calling process, for the ranks that will inherit them. */
#ifndef PMIX_SERVER_EXPORT_H
#define PMIX_SERVER_EXPORT_H

#include <hwloc.h>

/* NULL removes the variable. */
void export_text(const char *name, const char *value);
/* Takes over value. */
void export_owned(const char *name, char *value);
void export_number(const char *name, long long value);
void export_set(const char *name, hwloc_const_bitmap_t set);
/* Leaves a value that the user has set. */
void export_default(const char *name, const char *value);

#endif
