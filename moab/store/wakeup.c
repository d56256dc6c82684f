#include "moab/store/bell.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "moab/store/store.h"

static char *bell_path(const struct moab *moab, long long serial)
{
    return alloc_printf("%s/bell.%lld", store_folder(moab->store), serial);
}

void bell_remove(struct moab *moab, long long serial)
{
    char *path = bell_path(moab, serial);
    unlink(path);
    free(path);
}

int bell_create(struct moab *moab, long long serial)
{
    char *path = bell_path(moab, serial);
    unlink(path);
    int bell = mkfifo(path, 0600) < 0 ? -1 : open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
    if (bell < 0)
        error_set(&moab->error, "cannot make %s: %s", path, strerror(errno));
    free(path);
    return bell;
}

bool bell_is_current(int bell)
{
    struct stat status;
    return fstat(bell, &status) == 0 && S_ISFIFO(status.st_mode) && status.st_nlink > 0;
}

/* Fails with ENXIO when nobody holds it. */
static int open_to_ring(struct moab *moab, long long serial)
{
    char *path = bell_path(moab, serial);
    int bell = open(path, O_WRONLY | O_NONBLOCK | O_CLOEXEC);
    free(path);
    return bell;
}

bool bell_is_held(struct moab *moab, long long serial)
{
    int bell = open_to_ring(moab, serial);
    if (bell >= 0)
        close(bell);
    /* Any other failure is this process's own, and no reason to give up a job. */
    return bell >= 0 || (errno != ENXIO && errno != ENOENT);
}

void bell_ring(struct moab *moab, long long serial)
{
    int bell = open_to_ring(moab, serial);
    if (bell < 0)
        return;
    dprintf(bell, "!");
    close(bell);
}
