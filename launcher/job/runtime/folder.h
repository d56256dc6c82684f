/* The ledger's folder, and the lock under which launches change it. */
#ifndef RUNTIME_FOLDER_H
#define RUNTIME_FOLDER_H

#include <signal.h>

#include "base/error.h"

#define RUNTIME_FOLDER_VARIABLE "RANKSEAT_RUNTIME_DIR"

struct folder {
    char *path; /* NULL when it is not open */
    int fd;
    bool is_private;
    bool transient; /* the last to close it removes it, if it is empty */
    sigset_t signals_before_lock;
};

/* Opens $RANKSEAT_RUNTIME_DIR if set, else the site's folder if it exists, else this user's. */
int folder_open_ledger(struct folder *folder, struct error *error);
/* A folder that no other user can write to. It is inside the ledger when that is a private folder
 * which the user has named. */
int folder_open_private(struct folder *folder, const char *name, struct error *error);
void folder_close(struct folder *folder);

/* Gives up on a signal, and when the lock's holder seems to be stuck. */
enum patience { IMPATIENT, PATIENT };
int folder_lock(struct folder *folder, enum patience patience, struct error *error);
void folder_unlock(struct folder *folder);

/* Opens and locks a private folder. One user's launches count their references to a shared thing
 * there, such as an MPS daemon, with one entry each: the first sets it up, the last takes it down.
 */
int folder_lock_private(struct folder *folder, const char *name, struct error *error);
/* Unlocks and closes it. Harmless after folder_lock_private has failed. */
void folder_release(struct folder *folder);

#endif
