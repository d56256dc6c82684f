#include "launcher/job/runtime/entry.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define WAKEUP_SUFFIX ".bell"
/* In a shared folder any name may be another user's link, FIFO or folder. */
#define SAFE_OPEN (O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)
enum { LIFE_BYTE, PID_BYTE };
enum { MOST_BYTES = 8 << 20 };

struct wakeup_name {
    char text[NAME_MAX + sizeof WAKEUP_SUFFIX];
};

static struct wakeup_name wakeup_name(const char *name)
{
    struct wakeup_name wakeup;
    snprintf(wakeup.text, sizeof wakeup.text, "%s" WAKEUP_SUFFIX, name);
    return wakeup;
}

static struct flock byte_lock(short type, int byte)
{
    return (struct flock){.l_type = type, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};
}

static bool write_locked(int fd, const char *text)
{
    struct flock life = byte_lock(F_WRLCK, LIFE_BYTE), pid = byte_lock(F_WRLCK, PID_BYTE);
    ssize_t length = (ssize_t)strlen(text);
    if (fcntl(fd, F_OFD_SETLK, &life) < 0 || fcntl(fd, F_SETLK, &pid) < 0)
        return false;
    errno = length > MOST_BYTES ? EFBIG : ENOSPC;
    return length <= MOST_BYTES && write(fd, text, length) == length;
}

int entry_post(struct entry *entry, const struct folder *folder, const char *name, const char *text,
               struct error *error)
{
    int fd = openat(folder->fd, name, O_WRONLY | O_CREAT | O_EXCL | SAFE_OPEN, 0600), wakeup = -1;
    if (fd >= 0 && write_locked(fd, text) &&
        mkfifoat(folder->fd, wakeup_name(name).text, 0600) == 0)
        wakeup = openat(folder->fd, wakeup_name(name).text, O_RDONLY | SAFE_OPEN);
    /* Whatever the umask, other users must be able to read the file and open the FIFO. */
    if (wakeup >= 0 &&
        (folder->is_private || (fchmod(fd, 0644) == 0 && fchmod(wakeup, 0622) == 0))) {
        *entry = (struct entry){alloc_string(name), fd, wakeup};
        return 0;
    }
    error_set(error, "cannot write in %s: %s", folder->path, strerror(errno));
    if (fd >= 0) {
        entry_remove(folder, name);
        close(fd);
    }
    if (wakeup >= 0)
        close(wakeup);
    return -1;
}

void entry_remove(const struct folder *folder, const char *name)
{
    unlinkat(folder->fd, wakeup_name(name).text, 0);
    unlinkat(folder->fd, name, 0);
}

void entry_close(struct entry *entry)
{
    if (!entry->name)
        return;
    close(entry->fd);
    close(entry->wakeup);
    free(entry->name);
    entry->name = NULL;
}

void entry_withdraw(struct entry *entry, const struct folder *folder)
{
    if (entry->name)
        entry_remove(folder, entry->name);
    entry_close(entry);
}

void entry_list(const struct folder *folder, struct words *names)
{
    _Alignas(struct dirent64) char buffer[32768];
    lseek(folder->fd, 0, SEEK_SET);
    for (ssize_t size; (size = syscall(SYS_getdents64, folder->fd, buffer, sizeof buffer)) > 0;) {
        const struct dirent64 *file;
        for (ssize_t at = 0; at < size; at += file->d_reclen) {
            file = (const struct dirent64 *)(buffer + at);
            if ((file->d_type == DT_REG || file->d_type == DT_UNKNOWN) && *file->d_name != '.' &&
                !strstr(file->d_name, WAKEUP_SUFFIX))
                words_add(names, alloc_string(file->d_name));
        }
    }
}

/* A test for a read lock can conflict only with the author, since nobody else may write. */
static bool is_alive(int fd, pid_t *pid)
{
    struct flock process = byte_lock(F_RDLCK, PID_BYTE), life = byte_lock(F_RDLCK, LIFE_BYTE);
    bool has_process = fcntl(fd, F_GETLK, &process) == 0 && process.l_type != F_UNLCK;
    *pid = has_process && process.l_pid > 1 ? process.l_pid : 0;
    return has_process || (fcntl(fd, F_OFD_GETLK, &life) == 0 && life.l_type != F_UNLCK);
}

char *entry_read(const struct folder *folder, const char *name, struct author *author)
{
    int fd = openat(folder->fd, name, O_RDONLY | SAFE_OPEN);
    if (fd < 0)
        return NULL;
    char *text = NULL;
    struct stat status;
    bool plain = fstat(fd, &status) == 0 && S_ISREG(status.st_mode);
    if (plain && !is_alive(fd, &author->pid)) {
        entry_remove(folder, name);
    } else if (plain && status.st_size <= MOST_BYTES) {
        author->uid = status.st_uid;
        text = NEW(char, status.st_size + 1);
        if (read(fd, text, status.st_size) < 0)
            *text = '\0';
    }
    close(fd);
    return text;
}

void entry_read_all(const struct folder *folder, const char *prefix, struct words *texts)
{
    struct words names = {0};
    entry_list(folder, &names);
    for (int i = 0; i < names.count; i++) {
        if (strncmp(names.list[i], prefix, strlen(prefix)) != 0)
            continue;
        char *text = entry_read(folder, names.list[i], &(struct author){0});
        if (text)
            words_add(texts, text);
    }
    words_clear(&names);
}

int entry_open_wakeup(const struct folder *folder, const char *name)
{
    struct stat status;
    int wakeup = openat(folder->fd, wakeup_name(name).text, O_WRONLY | SAFE_OPEN);
    if (wakeup < 0 || (fstat(wakeup, &status) == 0 && S_ISFIFO(status.st_mode)))
        return wakeup;
    close(wakeup);
    return -1;
}
