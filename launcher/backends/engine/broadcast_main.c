#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/bounds.h"
#include "base/complain.h"
#include "launcher/backends/engine/on_node.h"
#include "shim/kernel_file.h"

enum { ABANDONED_SECONDS = 60 * 60 };

/* Those of launches that were killed. Running ranks hold theirs open. */
static void remove_abandoned_seat_maps(void)
{
    glob_t found = {0};
    struct stat file;
    glob(BROADCAST_FOLDER "/rankseat-*" BROADCAST_SUFFIX "*", GLOB_NOSORT, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++)
        if (lstat(found.gl_pathv[i], &file) == 0 && file.st_uid == geteuid() &&
            time(NULL) - file.st_mtime > ABANDONED_SECONDS)
            unlink(found.gl_pathv[i]);
    globfree(&found);
}

/* PRRTE passes input for all to every host but the launching one. Where it has a daemon, the input
 * must be read: Open MPI 4's crashes otherwise. */
static void prefer_original(const char *path)
{
    char *parent = kernel_file_line("/proc/%d/comm", getppid());
    bool fed = parent && (strcmp(parent, "orted") == 0 || strcmp(parent, "prted") == 0);
    int original = fed ? -1 : open(path, O_RDONLY | O_CLOEXEC);
    if (original >= 0)
        dup2(original, STDIN_FILENO);
    free(parent);
}

/* Under another name first, since hosts may share the folder. */
static int receive(const char *path, char *draft, struct error *error)
{
    int fd = mkstemp(draft);
    FILE *file = fd < 0 ? NULL : fdopen(fd, "w");
    if (!file)
        return error_set(error, "cannot write %s: %s", path, strerror(errno));
    char chunk[BUFSIZ];
    for (size_t size; (size = fread(chunk, 1, sizeof chunk, stdin)) > 0;)
        fwrite(chunk, 1, size, file);
    int status = close_written(file, path, error);
    if (status == 0 && rename(draft, path) < 0)
        status = error_set(error, "cannot write %s: %s", path, strerror(errno));
    unlink(draft);
    return status;
}

int broadcast_main(char **argv)
{
    if (!argv[1] || !argv[2] || (strcmp(argv[1], "receive") != 0 && strcmp(argv[1], "remove") != 0))
        return EXIT_REFUSED;
    remove_abandoned_seat_maps();
    if (strcmp(argv[1], "remove") == 0) {
        unlink(argv[2]);
        return 0;
    }
    if (argv[3])
        prefer_original(argv[3]);
    struct error error;
    char *draft = alloc_printf("%s.XXXXXX", argv[2]);
    int status = receive(argv[2], draft, &error);
    if (status < 0)
        complain(stderr, &error);
    free(draft);
    return status < 0 ? EXIT_REFUSED : 0;
}
