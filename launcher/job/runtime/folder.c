#include "launcher/job/runtime/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#include "base/process.h"

#define SITE_FOLDER "/run/rankseat"
enum { IMPATIENT_SECONDS = 3, PATIENT_SECONDS = 30 };

static int open_folder(const char *path, int flags)
{
    return open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC | flags);
}

static int open_or_make(const char *path, int flags)
{
    /* A transient folder may be removed again as soon as it is made. */
    enum { ATTEMPTS = 100 };
    int fd = open_folder(path, flags);
    for (int i = 0; i < ATTEMPTS && fd < 0 && errno == ENOENT; i++) {
        if (mkdir(path, 0700) < 0 && errno != EEXIST)
            break;
        fd = open_folder(path, flags);
    }
    return fd;
}

/* Takes over path and fd, which is -1 when errno says why it could not be opened. */
static int init_folder(struct folder *folder, char *path, int fd, struct error *error)
{
    struct stat status;
    *folder = (struct folder){.path = path, .fd = fd};
    if (fd < 0 || fstat(fd, &status) < 0) {
        error_set(error, "cannot open %s: %s", path, strerror(errno));
        folder_close(folder);
        return -1;
    }
    folder->is_private = status.st_uid == geteuid() && !(status.st_mode & (S_IWGRP | S_IWOTH));
    return 0;
}

static int open_own(struct folder *folder, char *path, struct error *error)
{
    if (init_folder(folder, path, open_or_make(path, O_NOFOLLOW), error) < 0)
        return -1;
    folder->transient = folder->is_private;
    if (folder->is_private)
        return 0;
    error_set(error, "%s belongs to another user, or others may write to it", path);
    folder_close(folder);
    return -1;
}

static char *users_path(const char *name)
{
    return alloc_printf("/dev/shm/rankseat-%s-%u", name, geteuid());
}

int folder_open_ledger(struct folder *folder, struct error *error)
{
    const char *named = getenv(RUNTIME_FOLDER_VARIABLE);
    if (named && *named) {
        char *path = absolute_path(named);
        return init_folder(folder, path, open_or_make(path, 0), error);
    }
    char *path = alloc_string(SITE_FOLDER);
    int fd = open_folder(path, 0);
    if (fd >= 0 || errno != ENOENT)
        return init_folder(folder, path, fd, error);
    free(path);
    return open_own(folder, users_path("ledger"), error);
}

int folder_open_private(struct folder *folder, const char *name, struct error *error)
{
    struct folder ledger;
    bool inside = folder_open_ledger(&ledger, error) == 0 && ledger.is_private && !ledger.transient;
    char *path = inside ? alloc_printf("%s/%s", ledger.path, name) : users_path(name);
    folder_close(&ledger);
    return open_own(folder, path, error);
}

static bool was_removed(const struct folder *folder)
{
    struct stat status;
    return fstat(folder->fd, &status) == 0 && status.st_nlink == 0;
}

void folder_close(struct folder *folder)
{
    /* If another launch has the lock, that launch removes the folder when it closes it. */
    if (folder->path && folder->transient && flock(folder->fd, LOCK_EX | LOCK_NB) == 0) {
        if (!was_removed(folder))
            rmdir(folder->path);
        flock(folder->fd, LOCK_UN);
    }
    if (folder->path && folder->fd >= 0)
        close(folder->fd);
    free(folder->path);
    folder->path = NULL;
}

static volatile sig_atomic_t alarm_fired;

static void on_alarm(int signal)
{
    alarm_fired = signal;
}

static bool changed_lately(int fd, int seconds)
{
    struct stat status;
    return fstat(fd, &status) == 0 && llabs(time(NULL) - status.st_mtime) < seconds;
}

/* flock has no time limit of its own. Returns 0 or an errno. */
static int wait_for_lock(int fd, enum patience patience)
{
    struct timeval period = {.tv_sec = patience == PATIENT ? PATIENT_SECONDS : IMPATIENT_SECONDS};
    struct sigaction action_before;
    struct itimerval timer_before;
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm}, &action_before);
    setitimer(ITIMER_REAL, &(struct itimerval){period, period}, &timer_before);
    sigset_t alarm_only, mask_before;
    sigemptyset(&alarm_only);
    sigaddset(&alarm_only, SIGALRM);
    sigprocmask(SIG_UNBLOCK, &alarm_only, &mask_before);

    int failure;
    do {
        alarm_fired = 0;
        failure = flock(fd, LOCK_EX) == 0 ? 0 : alarm_fired ? ETIMEDOUT : errno;
    } while (failure == ETIMEDOUT && patience == PATIENT && changed_lately(fd, PATIENT_SECONDS));

    setitimer(ITIMER_REAL, &timer_before, NULL);
    sigprocmask(SIG_SETMASK, &mask_before, NULL);
    sigaction(SIGALRM, &action_before, NULL);
    return failure;
}

static int lock_as_opened(struct folder *folder, enum patience patience, struct error *error)
{
    /* Ctrl-Z must not stop a launch that all the others are waiting for. */
    sigset_t stop;
    sigemptyset(&stop);
    sigaddset(&stop, SIGTSTP);
    sigprocmask(SIG_BLOCK, &stop, &folder->signals_before_lock);

    int failure = flock(folder->fd, LOCK_EX | LOCK_NB) == 0 ? 0 : errno;
    if (failure == EWOULDBLOCK)
        failure = wait_for_lock(folder->fd, patience);
    if (!failure)
        return 0;
    sigprocmask(SIG_SETMASK, &folder->signals_before_lock, NULL);
    return error_set(error, "cannot lock %s: %s", folder->path,
                     failure == ETIMEDOUT ? "another process keeps it locked" : strerror(failure));
}

int folder_lock(struct folder *folder, enum patience patience, struct error *error)
{
    while (lock_as_opened(folder, patience, error) == 0) {
        if (!folder->transient || !was_removed(folder))
            return 0;
        folder_unlock(folder);
        close(folder->fd);
        if (open_own(folder, folder->path, error) < 0)
            break;
    }
    return -1;
}

void folder_unlock(struct folder *folder)
{
    flock(folder->fd, LOCK_UN);
    sigprocmask(SIG_SETMASK, &folder->signals_before_lock, NULL);
}

int folder_lock_private(struct folder *folder, const char *name, struct error *error)
{
    if (folder_open_private(folder, name, error) == 0 && folder_lock(folder, PATIENT, error) == 0)
        return 0;
    folder_close(folder);
    return -1;
}

void folder_release(struct folder *folder)
{
    if (folder->path)
        folder_unlock(folder);
    folder_close(folder);
}
