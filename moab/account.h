/* A job's user, and work that is done with that user's rights alone. */
#ifndef MOAB_ACCOUNT_H
#define MOAB_ACCOUNT_H

#include <sys/types.h>

#include "base/error.h"

struct account {
    char *name, *group, *home, *shell;
    uid_t uid;
    gid_t gid, *groups;
    int group_count;
};

/* Refuses root unless allowed, a group that is not the user's, and a user whom this process cannot
 * become. A group of NULL is the user's own. The account needs clearing also after failure. */
int account_find(struct account *account, const char *user, const char *group, bool allow_root,
                 struct error *error);
void account_clear(struct account *account);

/* Runs in a child that has become the user for good, in the folder "/". */
typedef int account_task(const void *context, struct error *error);

/* Returns the child's pid once the task has called exec or succeeded, or -1 with its error. */
pid_t account_start(const struct account *account, account_task *task, const void *context,
                    struct error *error);
/* The same, and waits for the child. */
int account_run(const struct account *account, account_task *task, const void *context,
                struct error *error);

#endif
