/* Where a process's memory has ended up. */
#ifndef SHIM_PAGES_H
#define SHIM_PAGES_H

#include <stdio.h>

#include "shim/masks.h"

/* The thousandths of the private memory in a numa_maps file that lie on some NUMA nodes; or -1.
 * Pages of files are left out: they lie wherever their first reader ran. */
int pages_share_on(FILE *numa_maps, const struct mask *nodes);

#endif
