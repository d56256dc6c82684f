#include "moab/verbs/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "moab/directives.h"
#include "moab/moab.h"

enum { MAX_SCRIPT_BYTES = MAX_SCRIPT_MIB << 20 };

struct copy {
    const char *path;
    char *bytes; /* zeroed, shared with the caller, and longer than the limit */
};

static int copy_as_user(const void *context, struct error *error)
{
    const struct copy *copy = context;
    struct stat status;
    int fd = open(copy->path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
    FILE *file = fd < 0 || fstat(fd, &status) < 0 ? NULL : fdopen(fd, "r");
    if (!file)
        return error_set(error, "cannot read %s: %s", copy->path, strerror(errno));

    bool regular = S_ISREG(status.st_mode);
    size_t length = regular ? fread(copy->bytes, 1, MAX_SCRIPT_BYTES + 1, file) : 0;
    bool failed = ferror(file);
    fclose(file);
    if (failed || !regular)
        return error_set(error, "cannot read %s as a plain file", copy->path);
    if (length > MAX_SCRIPT_BYTES)
        return error_set(error, "%s is larger than the limit of %d MiB", copy->path,
                         MAX_SCRIPT_MIB);
    if (strlen(copy->bytes) < length)
        return error_set(error,
                         "%s holds NUL bytes, as UTF-16 and programs do; submit a script in plain "
                         "text",
                         copy->path);
    return 0;
}

/* A script from Windows runs as its clean form. In any other, a carriage return is meant. */
static char *runnable_text(const char *bytes, const struct source *clean)
{
    bool external = strstr(bytes, "\r\n") || !strchr(bytes, '\n') || !strchr(bytes, '\r');
    return alloc_string(external ? clean->text : bytes);
}

char *spool_read(const struct account *account, const char *path, struct words *directives,
                 struct error *error)
{
    const size_t room = MAX_SCRIPT_BYTES + 2;
    char *bytes = mmap(NULL, room, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    bytes = alloc_checked(bytes == MAP_FAILED ? NULL : bytes);

    struct source source = {0};
    char *script = NULL;
    if (account_run(account, copy_as_user, &(struct copy){path, bytes}, error) == 0 &&
        source_from_text(&source, path, bytes, error) == 0 &&
        directives_read(directives, &source, error) == 0)
        script = runnable_text(bytes, &source);
    source_clear(&source);
    munmap(bytes, room);
    return script;
}
