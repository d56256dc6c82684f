/* What one user's launches on a host keep up together: the first to come sets it up, and the last
 * to go takes it down. Each topic is a private folder, in which each launch that takes part has an
 * entry. */
#ifndef LAUNCHER_LEDGER_COMMONS_H
#define LAUNCHER_LEDGER_COMMONS_H

#include "launcher/ledger/entry.h"

/* No other launch is inside between these two. Leaving is harmless after a failure to enter. */
int commons_enter(struct folder *commons, const char *topic, struct error *error);
void commons_leave(struct folder *commons);

/* Adds the texts of the live entries whose names start so. */
void commons_read(const struct folder *commons, const char *prefix, struct words *texts);

#endif
