#include "launcher/io/input.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/alloc.h"
#include "launcher/io/terminal.h"

enum { END_OF_FILE_KEY = 'D' & 0x1f, RETRY_MICROSECONDS = 100000 };

struct copying {
    int from, *to, count;
    bool as_typed;
};

static void finish(struct copying *copying)
{
    for (int i = 0; i < copying->count; i++)
        close(copying->to[i]);
    close(copying->from);
    free(copying->to);
    free(copying);
}

/* A write to a terminal that nobody holds does not fail: it blocks once that is full. */
static bool await_room(int to)
{
    struct pollfd channel = {to, POLLOUT};
    return poll(&channel, 1, -1) > 0 && !(channel.revents & POLLHUP);
}

static bool write_whole(int to, const char *bytes, size_t size)
{
    for (ssize_t written; size > 0; bytes += written, size -= written) {
        if (!await_room(to) || ((written = write(to, bytes, size)) < 0 && errno != EAGAIN))
            return false;
        written = written < 0 ? 0 : written;
    }
    return true;
}

/* Forgets the readers that have gone. */
static void write_to_all(struct copying *copying, const char *bytes, size_t size)
{
    for (int i = copying->count - 1; i >= 0; i--) {
        if (!write_whole(copying->to[i], bytes, size)) {
            close(copying->to[i]);
            copying->to[i] = copying->to[--copying->count];
        }
    }
}

static void *copy_input(void *argument)
{
    struct copying *copying = argument;
    /* In the background a read then fails, instead of stopping the launcher. */
    sigset_t signals;
    sigfillset(&signals);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);

    while (copying->count > 0) {
        /* Ends with the last reader, so as to take no input that is meant for a later job. */
        struct pollfd watched[] = {{copying->from, POLLIN}, {copying->to[copying->count - 1]}};
        poll(watched, LENGTH(watched), -1);
        if (watched[1].revents) {
            close(copying->to[--copying->count]);
            continue;
        }
        char line[PIPE_BUF];
        ssize_t size = read(copying->from, line, sizeof line - 1);
        if (!copying->as_typed &&
            (size == 0 || (size < 0 && errno != EAGAIN && !isatty(copying->from))))
            break;
        if (size <= 0)
            usleep(RETRY_MICROSECONDS);
        if (size < 0)
            continue;
        /* Ctrl-D ended this read; the same key ends the rank's. */
        if (copying->as_typed && (size == 0 || line[size - 1] != '\n'))
            line[size++] = END_OF_FILE_KEY;
        write_to_all(copying, line, size);
    }
    finish(copying);
    return NULL;
}

/* Returns 0 or an errno. */
static int start_copying(struct copying *copying)
{
    pthread_t thread;
    int failure = pthread_create(&thread, NULL, copy_input, copying);
    return failure ? failure : pthread_detach(thread);
}

int input_copy(int from, int to)
{
    struct copying *copying = NEW(struct copying, 1);
    *copying = (struct copying){fcntl(from, F_DUPFD_CLOEXEC, 0), NEW(int, 1), 1};
    *copying->to = fcntl(to, F_DUPFD_CLOEXEC, 0);
    int failure = copying->from < 0 || *copying->to < 0 ? errno : start_copying(copying);
    if (!failure)
        return 0;
    finish(copying);
    errno = failure;
    return -1;
}

static int open_channel(enum input_form form, int ends[2])
{
    return form == INPUT_TYPED ? terminal_open_input(ends)
                               : pipe2(ends, O_CLOEXEC | (form == INPUT_PACKETS ? O_DIRECT : 0));
}

int input_pass_on(int from, enum input_form form, int *readers, int count)
{
    struct copying *copying = NEW(struct copying, 1);
    *copying = (struct copying){fcntl(from, F_DUPFD_CLOEXEC, 0), NEW(int, count),
                                .as_typed = form == INPUT_TYPED};
    for (int ends[2]; copying->from >= 0 && copying->count < count && open_channel(form, ends) == 0;
         copying->count++) {
        readers[copying->count] = ends[0];
        copying->to[copying->count] = ends[1];
    }
    int failure = errno;
    if (copying->count == count && (failure = start_copying(copying)) == 0)
        return 0;
    for (int i = 0; i < copying->count; i++)
        close(readers[i]);
    finish(copying);
    errno = failure;
    return -1;
}
