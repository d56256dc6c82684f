/* Sleeping until other launches leave, awake to the signals that end or stop a launch. */
#ifndef LAUNCHER_LEDGER_VIGIL_H
#define LAUNCHER_LEDGER_VIGIL_H

#include "launcher/ledger/record.h"

/* The signals are caught between these two, either of which may be repeated. */
void vigil_begin(void);
void vigil_end(void);

/* Until one of the records is gone or lets others pass, a signal comes, or the time is up. It may
 * also end early. */
void vigil_sleep(const struct folder *ledger, const struct records *awaited, long long most_ms);

/* The signal that has come since the last call, or 0. */
int vigil_take_signal(void);

#endif
