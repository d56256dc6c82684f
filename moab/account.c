#include "moab/account.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/bounds.h"

static int find_group(struct account *account, const char *name, struct error *error)
{
    getgrouplist(account->name, account->gid, NULL, &account->group_count);
    account->groups = NEW(gid_t, account->group_count);
    if (getgrouplist(account->name, account->gid, account->groups, &account->group_count) < 0)
        return error_set(error, "cannot list the groups of %s", account->name);

    const struct group *group = name ? getgrnam(name) : getgrgid(account->gid);
    if (!group)
        return name ? error_set(error, "there is no group \"%s\"", name) : 0;
    account->group = alloc_string(group->gr_name);
    account->gid = group->gr_gid;
    if (geteuid() != 0 && getegid() != account->gid)
        return error_set(error, "only root can run a job in the group %s", account->group);
    for (int i = 0; i < account->group_count; i++)
        if (account->groups[i] == account->gid)
            return 0;
    return error_set(error, "%s is not in the group %s", account->name, account->group);
}

int account_find(struct account *account, const char *user, const char *group, bool allow_root,
                 struct error *error)
{
    *account = (struct account){0};
    const struct passwd *entry = getpwnam(user);
    if (!entry)
        return error_set(error, "there is no user \"%s\"", user);
    *account = (struct account){.name = alloc_string(entry->pw_name),
                                .home = alloc_string(entry->pw_dir),
                                .shell = alloc_string(entry->pw_shell),
                                .uid = entry->pw_uid,
                                .gid = entry->pw_gid};
    if (account->uid == 0 && !allow_root)
        return error_set(error, "no job runs as root, unless the site file has AllowRootJobs=yes "
                                "under [moab]");
    if (geteuid() != 0 && geteuid() != account->uid)
        return error_set(error,
                         "only root can run a job as %s; Moab must run as root, with the "
                         "ADMINEXEC line of \"rankseat moab config\"",
                         user);
    return find_group(account, group, error);
}

void account_clear(struct account *account)
{
    free(account->name);
    free(account->group);
    free(account->home);
    free(account->shell);
    free(account->groups);
    *account = (struct account){0};
}

static int become(const struct account *account, struct error *error)
{
    bool needs_change = geteuid() == 0;
    if (chdir("/") < 0 || (needs_change && (setgroups(account->group_count, account->groups) < 0 ||
                                            setgid(account->gid) < 0 || setuid(account->uid) < 0)))
        return error_set(error, "cannot become %s: %s", account->name, strerror(errno));
    return 0;
}

pid_t account_start(const struct account *account, account_task *task, const void *context,
                    struct error *error)
{
    int failure[2];
    if (pipe2(failure, O_CLOEXEC) < 0)
        return error_set(error, "cannot make a pipe: %s", strerror(errno));
    pid_t child = fork();
    if (child == 0) {
        if (become(account, error) == 0 && task(context, error) == 0)
            _exit(0);
        /* It is smaller than PIPE_BUF, so it arrives whole. */
        _exit(write(failure[1], error, sizeof *error) < 0 ? EXIT_FAILURE : EXIT_REFUSED);
    }
    if (child < 0)
        error_set(error, "cannot start a process: %s", strerror(errno));
    close(failure[1]);
    if (child > 0 && read(failure[0], error, sizeof *error) > 0) {
        waitpid(child, NULL, 0);
        child = -1;
    }
    close(failure[0]);
    return child;
}

int account_run(const struct account *account, account_task *task, const void *context,
                struct error *error)
{
    int status;
    pid_t child = account_start(account, task, context, error);
    if (child < 0)
        return -1;
    if (waitpid(child, &status, 0) < 0 || status != 0)
        return error_set(error, "a process that worked as %s was killed", account->name);
    return 0;
}
