#include "pmix-server/node/leftovers.h"

#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"

/* A note is an empty file named NOTE and then the name in /dev/shm. */
#define NOTE "leftover."
#define JOINED "joined." /* and then a rank: a note that counts for its time alone */

/* Takes over name. */
static void expect(const char *folder, char *name)
{
    char *path = alloc_printf("%s/" NOTE "%s", folder, name);
    mknod(path, S_IFREG | S_IRUSR, 0);
    free(path);
    free(name);
}

void leftovers_note_join(const char *folder, int rank)
{
    expect(folder, alloc_printf(JOINED "%d", rank));
}

void leftovers_note_finalize(const char *folder, int rank)
{
    char *path = alloc_printf("%s/" NOTE JOINED "%d", folder, rank);
    unlink(path);
    free(path);
}

static void expect_world(const char *folder, const char *world)
{
    uint32_t hash = 2166136261U; /* FNV-1a */
    for (; *world; world++)
        hash = (hash ^ (unsigned char)*world) * 16777619U;
    expect(folder, alloc_printf("mpich_shm_%x_0", hash));
    expect(folder, alloc_printf("mpich_vci_%x_0", hash));
}

void leftovers_expect_of_job(const char *folder, const char *job_name, int starts)
{
    /* The count came with 5.0.2. */
    char *counted = alloc_printf("%s-%d", job_name, starts);
    expect_world(folder, counted);
    expect_world(folder, job_name);
    free(counted);
}

void leftovers_expect_of_value(const char *folder, const char *value)
{
    static const char start[] = "/dev/shm/mpich_shar_tmp";
    char path[sizeof start + sizeof "XXXXXX" - 1] = "";
    for (size_t i = 0; i < sizeof path - 1 && isxdigit(value[0]) && value[1]; i++, value += 2)
        path[i] = (char)strtol((char[]){value[0], value[1], '\0'}, NULL, 16);
    if (strncmp(path, start, strlen(start)) == 0)
        expect(folder, alloc_string(basename(path)));
}

static bool has_random_name(const char *name)
{
    static const char *const starts[] = {"mpich_shar_tmp", "ucx_shm_posix_"};
    for (int i = 0; i < LENGTH(starts); i++)
        if (strncmp(name, starts[i], strlen(starts[i])) == 0)
            return true;
    return false;
}

static bool is_before(struct timespec a, struct timespec b)
{
    return a.tv_sec < b.tv_sec || (a.tv_sec == b.tv_sec && a.tv_nsec < b.tv_nsec);
}

/* The kernel grants a write lease only on a file that nobody else has open or mapped. */
static void remove_if_unused(int folder, const char *name, struct timespec since)
{
    struct stat file;
    if (fstatat(folder, name, &file, AT_SYMLINK_NOFOLLOW) < 0 || !S_ISREG(file.st_mode) ||
        file.st_uid != geteuid() || is_before(file.st_mtim, since))
        return;
    int fd = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return;
    /* A process that opens it meanwhile would otherwise kill this one with SIGIO. */
    if (fcntl(fd, F_SETSIG, SIGWINCH) == 0 && fcntl(fd, F_SETLEASE, F_WRLCK) == 0)
        unlinkat(folder, name, 0);
    close(fd);
}

static void remove_untold(struct timespec since)
{
    DIR *files = opendir("/dev/shm");
    for (struct dirent *entry; files && (entry = readdir(files));)
        if (has_random_name(entry->d_name))
            remove_if_unused(dirfd(files), entry->d_name, since);
    if (files)
        closedir(files);
}

void leftovers_remove(const char *folder)
{
    struct timespec first_join = {0};
    DIR *notes = opendir(folder);
    for (struct dirent *entry; notes && (entry = readdir(notes));) {
        struct stat note;
        if (strncmp(entry->d_name, NOTE JOINED, strlen(NOTE JOINED)) == 0 &&
            fstatat(dirfd(notes), entry->d_name, &note, 0) == 0 &&
            (!first_join.tv_sec || is_before(note.st_mtim, first_join)))
            first_join = note.st_mtim;
        if (strncmp(entry->d_name, NOTE "mpich_", strlen(NOTE "mpich_")) == 0)
            shm_unlink(entry->d_name + strlen(NOTE));
        if (entry->d_type != DT_LNK &&
            strncmp(entry->d_name, SPAWN_FOLDER, strlen(SPAWN_FOLDER)) == 0) {
            char *inner = alloc_printf("%s/%s", folder, entry->d_name);
            leftovers_remove(inner);
            free(inner);
        }
    }
    if (notes)
        closedir(notes);
    if (first_join.tv_sec)
        remove_untold(first_join);
}
