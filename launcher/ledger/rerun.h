/* Running a preempted job again, as a new launch in the same process. */
#ifndef LAUNCHER_LEDGER_RERUN_H
#define LAUNCHER_LEDGER_RERUN_H

#include "base/error.h"

/* Whether this launch is one. To be asked once, before the ranks' environment is settled. */
bool rerun_is_under_way(void);

/* All that a launch changes about its process, as it was before. */
struct rerun;
struct rerun *rerun_prepare(char **argv);
void rerun_destroy(struct rerun *rerun);

/* Returns only on failure. */
int rerun_start(struct rerun *rerun, struct error *error);

#endif
