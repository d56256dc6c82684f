/* Moab's spool file: a job's script, which is there only until job-submit returns. */
#ifndef VERBS_SPOOL_H
#define VERBS_SPOOL_H

#include "base/words.h"
#include "moab/account.h"

/* Reads it with the account's rights, and adds its #PBS lines to directives. Returns the text to
 * run, for the caller to free, or NULL. */
char *spool_read(const struct account *account, const char *path, struct words *directives,
                 struct error *error);

#endif
