#include "moab/store/wakeup.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "moab/store/store.h"

static char *wakeup_path(const struct moab *moab, long long serial)
{
    return alloc_printf("%s/bell.%lld", store_folder(moab->store), serial);
}

void wakeup_remove(struct moab *moab, long long serial)
{
    char *path = wakeup_path(moab, serial);
    unlink(path);
    free(path);
}

int wakeup_create(struct moab *moab, long long serial)
{
    char *path = wakeup_path(moab, serial);
    unlink(path);
    int wakeup = mkfifo(path, 0600) < 0 ? -1 : open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
    if (wakeup < 0)
        error_set(&moab->error, "cannot make %s: %s", path, strerror(errno));
    free(path);
    return wakeup;
}

bool wakeup_is_current(int wakeup)
{
    struct stat status;
    return fstat(wakeup, &status) == 0 && S_ISFIFO(status.st_mode) && status.st_nlink > 0;
}

/* Fails with ENXIO when nobody holds it. */
static int open_to_write(struct moab *moab, long long serial)
{
    char *path = wakeup_path(moab, serial);
    int wakeup = open(path, O_WRONLY | O_NONBLOCK | O_CLOEXEC);
    free(path);
    return wakeup;
}

bool wakeup_is_held(struct moab *moab, long long serial)
{
    int wakeup = open_to_write(moab, serial);
    if (wakeup >= 0)
        close(wakeup);
    /* Any other failure is this process's own, and no reason to give up a job. */
    return wakeup >= 0 || (errno != ENXIO && errno != ENOENT);
}

void wakeup_send(struct moab *moab, long long serial)
{
    int wakeup = open_to_write(moab, serial);
    if (wakeup < 0)
        return;
    dprintf(wakeup, "!");
    close(wakeup);
}
