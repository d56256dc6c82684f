/* Which launches give up their GPUs for one of a higher priority, by LSF's rules. */
#ifndef LAUNCHER_LEDGER_PREEMPTION_H
#define LAUNCHER_LEDGER_PREEMPTION_H

#include "launcher/ledger/replan.h"

/* The launches to preempt so that the requester fits: lowest priorities first, and no more than
 * needed. Empty when GPUs are not what it lacks, or when preempting would not be enough. The caller
 * frees the list. */
struct records preemption_choose(const struct requester *requester, const struct records *others,
                                 enum tolerance tolerance);

/* Signals a victim to end. Repeat it until the victim is gone. Returns true the first time. */
bool preemption_ask(const struct record *victim, struct words *asked);

#endif
