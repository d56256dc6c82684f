/* The folder in which a host's launches keep the ledger, and the lock under which they change it.
 */
#ifndef LAUNCHER_LEDGER_FOLDER_H
#define LAUNCHER_LEDGER_FOLDER_H

#include <signal.h>

#include "base/error.h"

struct folder {
    char *path; /* NULL when it is not open */
    int fd;
    bool is_private;
    bool transient; /* the last to close it removes it, if it is empty */
    sigset_t signals_before_lock;
};

/* RANKSEAT_RUNTIME_DIR; or the site's, where it has made one; or else this user's. */
int folder_open_ledger(struct folder *folder, struct error *error);
/* A folder that no other user can write to, in the ledger if the user has named such a one. */
int folder_open_private(struct folder *folder, const char *name, struct error *error);
void folder_close(struct folder *folder);

/* Gives up on a signal, and when the lock's holder seems to be stuck. */
enum patience { IMPATIENT, PATIENT };
int folder_lock(struct folder *folder, enum patience patience, struct error *error);
void folder_unlock(struct folder *folder);

#endif
