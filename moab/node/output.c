#include "moab/node/output.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"

enum { LONGEST_NAME = 100 };

/* A job's name may hold anything, and stays one part of a path. */
static void write_job_name(FILE *out)
{
    const char *name = getenv("PBS_JOBNAME");
    for (int i = 0; name && name[i] && i < LONGEST_NAME; i++) {
        bool unfit = name[i] == '/' || iscntrl((unsigned char)name[i]) || (i == 0 && *name == '.');
        fputc(unfit ? '_' : name[i], out);
    }
}

/* "Moab.12" is number 12. */
static const char *job_number(void)
{
    const char *id = getenv("PBS_JOBID"), *dot = id ? strrchr(id, '.') : NULL;
    return dot && isdigit((unsigned char)dot[1]) ? dot + 1 : id;
}

/* Writes the value of the $NAME or ${NAME} at `at`, and returns its end; or NULL for none. */
static const char *expand_variable(const char *at, FILE *out)
{
    bool braced = at[1] == '{';
    const char *start = at + 1 + braced, *end = start;
    while (isalnum((unsigned char)*end) || *end == '_')
        end++;
    char *name = alloc_checked(strndup(start, end - start));
    const char *value = !braced || *end == '}' ? getenv(name) : NULL;
    if (value && strcmp(name, "PBS_JOBNAME") == 0)
        write_job_name(out);
    else if (value)
        fputs(value, out);
    free(name);
    return value ? end + braced : NULL;
}

static void expand(const char *at, FILE *out)
{
    /* Torque copies output to HOST:/PATH. Here it is written in place. */
    size_t host = strcspn(at, ":/");
    if (at[host] == ':' && at[host + 1] == '/')
        at += host + 1;
    if (strncmp(at, "~/", 2) == 0 && expand_variable("$HOME", out))
        at++;
    while (*at) {
        const char *end = *at == '$' ? expand_variable(at, out) : NULL;
        if (end)
            at = end;
        else
            fputc(*at++, out);
    }
}

/* letter is o or e. */
static char *path_of(const struct words *rpc, char letter)
{
    const char *said = message_text(rpc, letter == 'o' ? "output" : "errors");
    struct text path;
    FILE *out = text_open(&path);
    expand(said ? said : ".", out);
    fflush(out);
    struct stat status;
    if (stat(path.bytes, &status) == 0 && S_ISDIR(status.st_mode)) {
        fputc('/', out);
        write_job_name(out);
        fprintf(out, ".%c%s", letter, job_number());
    }
    return text_close(&path);
}

static int open_stream(const struct words *rpc, char letter, struct error *error)
{
    const char *join = message_text(rpc, "join");
    if (join && strlen(join) == 2)
        letter = (char)tolower((unsigned char)*join);
    char *path = path_of(rpc, letter);
    /* A FIFO that nobody reads fails, rather than holding up the agent. */
    int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_NOCTTY | O_NONBLOCK | O_CLOEXEC, 0666);
    if (fd < 0)
        error_set(error, "cannot write %s: %s", path, strerror(errno));
    free(path);
    return fd;
}

int output_open_errors(const struct words *rpc, struct error *error)
{
    return open_stream(rpc, 'e', error);
}

int output_redirect(const struct words *rpc, struct error *error)
{
    int streams[] = {open("/dev/null", O_RDONLY | O_CLOEXEC), -1, -1};
    /* First, so that /dev/stdout and the like cannot name the agent's link. */
    for (int fd = 0; fd < LENGTH(streams); fd++)
        dup2(streams[STDIN_FILENO], fd);
    if ((streams[STDOUT_FILENO] = open_stream(rpc, 'o', error)) < 0 ||
        (streams[STDERR_FILENO] = open_stream(rpc, 'e', error)) < 0)
        return -1;

    bool afresh = message_number(rpc, "earlier_runs", 0) == 0;
    for (int fd = STDOUT_FILENO; fd < LENGTH(streams); fd++) {
        /* A device or a FIFO has no length. */
        if ((afresh && ftruncate(streams[fd], 0) < 0 && errno != EINVAL) ||
            fcntl(streams[fd], F_SETFL, O_APPEND) < 0 || dup2(streams[fd], fd) < 0)
            return error_set(error, "cannot set up the job's output: %s", strerror(errno));
    }
    return 0;
}
