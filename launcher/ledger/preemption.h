/* Which launches give up their GPUs for one of a higher priority, by LSF's rules. */
#ifndef LAUNCHER_LEDGER_PREEMPTION_H
#define LAUNCHER_LEDGER_PREEMPTION_H

#include "launcher/ledger/detour.h"

/* Those of `others` without which the wish comes true, the lowest priorities first and none that
 * can be spared. Empty when it is not GPUs that are short, or when no victims would be enough.
 * Those that `asked` names have been told to go already. The list is for the caller to free. */
struct records preemption_choose(const struct wish *wish, const struct records *others,
                                 enum tolerance tolerance, const struct words *asked);

/* Tells a victim to go, which has to be repeated until it has. True the first time. */
bool preemption_ask(const struct record *victim, struct words *asked);

#endif
