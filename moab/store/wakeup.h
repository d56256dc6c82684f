/* A FIFO in the store's folder that the supervisor of the job with a serial holds open. The kernel
 * so tells whether the supervisor lives, however it has ended, and no process number is stored. */
#ifndef STORE_BELL_H
#define STORE_BELL_H

#include "moab/moab.h"

/* A new one in place of any old one, open for its supervisor; or -1. */
int bell_create(struct moab *moab, long long serial);
void bell_remove(struct moab *moab, long long serial);
/* False once it has been removed or replaced. */
bool bell_is_current(int bell);

bool bell_is_held(struct moab *moab, long long serial);
void bell_ring(struct moab *moab, long long serial);

#endif
