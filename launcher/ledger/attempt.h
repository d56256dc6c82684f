/* One attempt to acquire seats: it reads the ledger, and finds either seats or whom to wait for.
 *
 * A launch in the queue claims all that it could use, and later launches plan around that claim as
 * they do around running ones. So launches keep their order only if they compete for the same
 * seats. Each sleeps on the few just ahead of it, and a freed seat wakes one launch however long
 * the queue is. */
#ifndef LEDGER_ATTEMPT_H
#define LEDGER_ATTEMPT_H

#include "launcher/ledger/replan.h"

struct attempt {
    struct replan *replan;  /* NULL when it cannot start yet */
    struct records awaited; /* try again when one of these ends */
    struct records victims; /* launches to preempt */

    struct records holders, waiters; /* launches on its cluster; the nearest waiter first */
    struct records owned;
};

/* Under the ledger's lock. */
struct attempt attempt_make(struct requester *requester, const struct folder *ledger);
void attempt_clear(struct attempt *attempt);

#endif
