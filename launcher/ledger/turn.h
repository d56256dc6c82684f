/* One look at the ledger: whether a launch may start, where, and if not whom it has to wait for.
 *
 * A launch in the queue claims all that it could use, and later ones plan around that as they do
 * around holders. So only those that compete keep an order, and each sleeps on the few just ahead
 * of it: when a seat comes free, one launch wakes, however long the queue. */
#ifndef LAUNCHER_LEDGER_TURN_H
#define LAUNCHER_LEDGER_TURN_H

#include "launcher/ledger/detour.h"
#include "launcher/ledger/sharing.h"

struct turn {
    struct detour *detour;  /* NULL when it cannot start yet */
    struct records awaited; /* then: nothing changes until one of these leaves */
    struct records victims; /* and these should */

    struct records holders, waiters; /* that have seats of its cluster; the nearest waiter first */
    struct records owned;
};

struct contender {
    struct wish wish;
    struct record *self; /* the wish's; its lineage and ticket are filled in when first needed */
    enum when_busy when_busy;
    bool overlaps;
    struct words asked; /* the records of the victims that have been told to go */
};

/* Under the ledger's lock. */
struct turn turn_take(struct contender *contender, const struct folder *ledger);
void turn_clear(struct turn *turn);

#endif
