#include "launcher/job/terminal.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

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

static void *forward_typing(void *argument)
{
    const int *to_rank = argument;
    /* In the background a read then fails, instead of stopping the launcher. */
    sigset_t signals;
    sigfillset(&signals);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);

    for (;;) {
        char line[4096];
        ssize_t size = read(STDIN_FILENO, line, sizeof line - 1);
        if (size <= 0)
            usleep(RETRY_MICROSECONDS);
        if (size < 0)
            continue;
        /* Ctrl-D ended this read; the same key ends the rank's. */
        if (size == 0 || line[size - 1] != '\n')
            line[size++] = END_OF_FILE_KEY;
        if (write(*to_rank, line, size) < 0)
            return NULL;
    }
}

int terminal_open_input(void)
{
    /* The thread ends with the process. */
    static int ends[2];
    pthread_t thread;
    if (open_terminal(ends, ICANON) < 0 ||
        pthread_create(&thread, NULL, forward_typing, &ends[0]) != 0)
        return -1;
    pthread_detach(thread);
    return ends[1];
}
