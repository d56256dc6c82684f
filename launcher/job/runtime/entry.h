/* A file that is valid only while its author is alive. It never changes: to say something else, a
 * launch posts a new one. Callers hold the folder's lock, except to withdraw an entry or wait on
 * one.
 *
 * The author holds an open-file-description lock on the file. A forked reaper shares that lock, and
 * the kernel drops it when both are gone. The author also holds the reading end of a FIFO beside
 * the file, so that any number of others can poll for its end. (inotify allows a user only 128
 * instances.) */
#ifndef RUNTIME_ENTRY_H
#define RUNTIME_ENTRY_H

#include <sys/types.h>

#include "base/words.h"
#include "launcher/job/runtime/folder.h"

/* An entry that this process has posted. Starts zeroed. */
struct entry {
    char *name; /* NULL when none is posted */
    int fd, wakeup;
};

int entry_post(struct entry *entry, const struct folder *folder, const char *name, const char *text,
               struct error *error);
/* Does nothing when none is posted. */
void entry_withdraw(struct entry *entry, const struct folder *folder);
/* The two steps of entry_withdraw, for an entry that the reaper may have to remove. */
void entry_remove(const struct folder *folder, const char *name);
void entry_close(struct entry *entry);

/* Adds the names of all that may be entries. */
void entry_list(const struct folder *folder, struct words *names);

/* Comes from the kernel, so a file's text cannot forge it. */
struct author {
    uid_t uid;
    pid_t pid; /* 0 when only its reaper is left, or it is in another namespace */
};

/* The text of a live entry, for the caller to free; otherwise NULL. Removes a dead entry. Never
 * read your own entry: closing it would drop the lock that tells others your pid. */
char *entry_read(const struct folder *folder, const char *name, struct author *author);
/* Adds the text of each live entry whose name starts with prefix. */
void entry_read_all(const struct folder *folder, const char *prefix, struct words *texts);

/* A descriptor on which poll reports an error once the entry is gone. -1 usually means that it is
 * gone already. */
int entry_open_wakeup(const struct folder *folder, const char *name);

#endif
