/* Sleeping until other launches end, or a signal ends or stops this one. */
#ifndef LEDGER_WAIT_H
#define LEDGER_WAIT_H

#include "launcher/ledger/record.h"

/* The signals are caught between these two, either of which may be repeated. */
void wait_catch_signals(void);
void wait_restore_signals(void);

/* Sleeps until one of the launches ends or is stopped in the queue, a signal comes, or the time is
 * up. May return early. */
void wait_for_records(const struct folder *ledger, const struct records *awaited,
                      long long most_ms);

/* The signal that has come since the last call, or 0. */
int wait_take_signal(void);

#endif
