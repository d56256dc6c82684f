/* Moab's spool file: a job's script, which is there only until job-submit returns. */
#ifndef LAUNCHER_MOAB_SPOOL_H
#define LAUNCHER_MOAB_SPOOL_H

#include "launcher/moab/account.h"
#include "placement/base/words.h"

/* Reads it with the account's rights, and adds its #PBS lines to directives. Returns the text to
 * run, for the caller to free, or NULL. */
char *spool_read(const struct account *account, const char *path, struct words *directives,
                 struct error *error);

#endif
