/* Each active job has a FIFO in the store's folder, which its supervisor holds open. A verb writes
 * to it to wake the supervisor. Opening it also shows whether the supervisor is alive, so no pid is
 * stored. */
#ifndef STORE_WAKEUP_H
#define STORE_WAKEUP_H

#include "moab/moab.h"

/* Replaces any old FIFO. Returns the descriptor for the supervisor, or -1. */
int wakeup_create(struct moab *moab, long long serial);
void wakeup_remove(struct moab *moab, long long serial);
/* False once it has been removed or replaced. */
bool wakeup_is_current(int wakeup);

bool wakeup_is_held(struct moab *moab, long long serial);
void wakeup_send(struct moab *moab, long long serial);

#endif
