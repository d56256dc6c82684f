/* A file in a folder that counts only while its author lives. It never changes: a launch that has
 * something else to say posts another. Callers hold the folder's lock, except to withdraw and ring.
 *
 * The author holds an open-file-description lock on it, which a forked reaper shares and the kernel
 * drops when both are gone. It also holds the reading end of a FIFO beside it, the bell, so that
 * poll tells any number of others when that happens; inotify allows a user 128 listeners. */
#ifndef LAUNCHER_LEDGER_ENTRY_H
#define LAUNCHER_LEDGER_ENTRY_H

#include <sys/types.h>

#include "base/words.h"
#include "launcher/ledger/folder.h"

/* One's own. Starts zeroed. */
struct entry {
    char *name; /* NULL when none is posted */
    int fd, bell;
};

int entry_post(struct entry *entry, const struct folder *folder, const char *name, const char *text,
               struct error *error);
/* Does nothing when none is posted. */
void entry_withdraw(struct entry *entry, const struct folder *folder);
/* Its two halves, for an entry that the reaper may be the one to remove. */
void entry_remove(const struct folder *folder, const char *name);
void entry_close(struct entry *entry);

/* Adds the names of all that may be entries. */
void entry_list(const struct folder *folder, struct words *names);

/* As the kernel tells it, so that no file can lie about it. */
struct author {
    uid_t uid;
    pid_t pid; /* 0 when only its reaper is left, or it is in another namespace */
};

/* Returns the text, for the caller to free; or NULL for anything but a live entry, having removed a
 * dead one. Not for one's own: closing it would drop the lock that tells the pid. */
char *entry_read(const struct folder *folder, const char *name, struct author *author);

/* Returns what poll reports an error on once the entry is gone; or -1, as a rule because it is. */
int entry_open_bell(const struct folder *folder, const char *name);

#endif
