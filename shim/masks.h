/* libnuma's masks, which are sized for the running kernel, to and from lists such as "0-3,8". */
#ifndef SHIM_MASKS_H
#define SHIM_MASKS_H

#include <numa.h>
#include <stdbool.h>

/* False for a malformed list or a number that the mask cannot hold. libnuma's own parser would
 * print, and would refuse CPUs that the process has strayed from. */
bool mask_add_list(struct bitmask *mask, const char *list);
/* For the caller to free; NULL when out of memory. */
char *mask_list(const struct bitmask *mask);

void mask_add(struct bitmask *mask, const struct bitmask *more);
bool mask_meets(const struct bitmask *mask, const struct bitmask *other);
bool mask_within(const struct bitmask *mask, const struct bitmask *outer);

#endif
