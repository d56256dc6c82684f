#include "launcher/job/scratch.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "pmix-server/node/leftovers.h"

/* Less than this, and Open MPI's ranks would die of SIGBUS in their shared memory. */
enum { LEAST_FREE_BYTES = 4 << 20 };

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    remove(path);
    return 0;
}

void scratch_remove_tree(const char *path)
{
    nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

/* Returns -1 unless the folder is this user's, still there, and locked by nobody else. */
static int lock_folder(const char *path)
{
    int lock = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    struct stat status;
    if (lock >= 0 && (flock(lock, LOCK_EX | LOCK_NB) < 0 || fstat(lock, &status) < 0 ||
                      status.st_uid != geteuid() || access(path, F_OK) < 0)) {
        close(lock);
        return -1;
    }
    return lock;
}

static void clear_abandoned(const char *parent, const char *prefix)
{
    DIR *folder = opendir(parent);
    for (struct dirent *entry; folder && (entry = readdir(folder));) {
        if (strncmp(entry->d_name, prefix, strlen(prefix)) != 0 ||
            strlen(entry->d_name) != strlen(prefix) + strlen("XXXXXX"))
            continue;
        char *path = alloc_printf("%s/%s", parent, entry->d_name);
        int lock = lock_folder(path);
        if (lock >= 0) {
            leftovers_remove(path);
            scratch_remove_tree(path);
            close(lock);
        }
        free(path);
    }
    if (folder)
        closedir(folder);
}

/* Returns 0 or an errno. */
static int create_in(struct scratch *scratch, const char *parent, const char *prefix)
{
    clear_abandoned(parent, prefix);
    struct statvfs space;
    if (statvfs(parent, &space) < 0)
        return errno;
    if (space.f_blocks > 0 && space.f_bavail * space.f_frsize < LEAST_FREE_BYTES)
        return ENOSPC;

    /* Another launch may take the folder for abandoned before it is locked. */
    for (int attempt = 0; attempt < 10; attempt++) {
        char *path = alloc_printf("%s/%sXXXXXX", parent, prefix);
        int failure = mkdtemp(path) ? 0 : errno;
        scratch->lock = failure ? -1 : lock_folder(path);
        if (scratch->lock >= 0)
            scratch->path = alloc_checked(realpath(path, NULL));
        else if (!failure)
            rmdir(path);
        free(path);
        if (failure || scratch->path)
            return failure;
    }
    return ENOLCK;
}

int scratch_create(struct scratch *scratch, struct error *error)
{
    /* The host is in the name because a lock on a folder does not cross a network file system. */
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    char *prefix = alloc_printf("rankseat.%s.%u.", host, geteuid());

    const char *parents[] = {"/dev/shm", getenv("TMPDIR"), "/tmp"};
    error_set(error,
              "there is no place for the job's files; point TMPDIR at a writable folder with room");
    for (int i = 0; i < LENGTH(parents) && !scratch->path; i++) {
        int failure = parents[i] && *parents[i] ? create_in(scratch, parents[i], prefix) : 0;
        if (failure)
            error_add(error, "%s: %s", parents[i], strerror(failure));
    }
    free(prefix);
    return scratch->path ? 0 : -1;
}

void scratch_remove(struct scratch *scratch)
{
    if (!scratch->path)
        return;
    leftovers_remove(scratch->path);
    scratch_remove_tree(scratch->path);
    close(scratch->lock);
    free(scratch->path);
    scratch->path = NULL;
}
