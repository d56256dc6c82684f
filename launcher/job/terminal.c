#include "launcher/job/terminal.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include "placement/base/alloc.h"

enum { END_OF_FILE_KEY = 'D' & 0x1f, RETRY_MICROSECONDS = 100000 };

/* ends[0] is the launcher's side. */
static int open_terminal(int ends[2], tcflag_t local_modes)
{
    const int flags = O_RDWR | O_NOCTTY | O_CLOEXEC;
    ends[0] = posix_openpt(flags);
    if (ends[0] < 0)
        return -1;
    ends[1] = unlockpt(ends[0]) == 0 ? ioctl(ends[0], TIOCGPTPEER, flags) : -1;
    struct termios modes;
    if (ends[1] < 0 || tcgetattr(ends[1], &modes) < 0) {
        close(ends[0]);
        return -1;
    }
    cfmakeraw(&modes);
    modes.c_lflag |= local_modes;
    tcsetattr(ends[1], TCSANOW, &modes);
    return 0;
}

int terminal_open_output(int ends[2])
{
    if (open_terminal(ends, 0) < 0)
        return -1;
    struct winsize size;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0)
        ioctl(ends[0], TIOCSWINSZ, &size);
    return 0;
}

struct copying {
    int from, to;
    bool as_typed;
};

static void *copy_input(void *argument)
{
    struct copying copying = *(struct copying *)argument;
    free(argument);
    /* In the background a read then fails, instead of stopping the launcher. */
    sigset_t signals;
    sigfillset(&signals);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);

    for (;;) {
        char line[PIPE_BUF];
        ssize_t size = read(copying.from, line, sizeof line - 1);
        if (!copying.as_typed &&
            (size == 0 || (size < 0 && errno != EAGAIN && !isatty(copying.from))))
            break;
        if (size <= 0)
            usleep(RETRY_MICROSECONDS);
        if (size < 0)
            continue;
        /* Ctrl-D ended this read; the same key ends the rank's. */
        if (copying.as_typed && (size == 0 || line[size - 1] != '\n'))
            line[size++] = END_OF_FILE_KEY;
        if (write(copying.to, line, size) < 0)
            break;
    }
    close(copying.to);
    if (!copying.as_typed)
        close(copying.from);
    return NULL;
}

/* The thread ends with the process. */
static bool start_copying(struct copying copying)
{
    struct copying *own = NEW(struct copying, 1);
    *own = copying;
    pthread_t thread;
    return pthread_create(&thread, NULL, copy_input, own) == 0 && pthread_detach(thread) == 0;
}

int terminal_open_input(void)
{
    int ends[2];
    return open_terminal(ends, ICANON) == 0 &&
                   start_copying((struct copying){STDIN_FILENO, ends[0], true})
               ? ends[1]
               : -1;
}

int terminal_pipe_input(int from, bool in_packets)
{
    int ends[2];
    return pipe2(ends, O_CLOEXEC | (in_packets ? O_DIRECT : 0)) == 0 &&
                   start_copying((struct copying){from, ends[1], false})
               ? ends[0]
               : -1;
}
