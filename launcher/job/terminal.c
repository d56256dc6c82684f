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

struct typing {
    int to_rank;
    bool as_terminal;
};

static void *forward_typing(void *argument)
{
    const struct typing *typing = argument;
    /* In the background a read then fails, instead of stopping the launcher. */
    sigset_t signals;
    sigfillset(&signals);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);

    for (;;) {
        char line[4096];
        ssize_t size = read(STDIN_FILENO, line, sizeof line - 1);
        if (size == 0 && !typing->as_terminal)
            break;
        if (size <= 0)
            usleep(RETRY_MICROSECONDS);
        if (size < 0)
            continue;
        /* Ctrl-D ended this read; the same key ends the rank's. */
        if (typing->as_terminal && (size == 0 || line[size - 1] != '\n'))
            line[size++] = END_OF_FILE_KEY;
        if (write(typing->to_rank, line, size) < 0)
            break;
    }
    close(typing->to_rank);
    return NULL;
}

int terminal_open_input(bool as_terminal)
{
    /* The thread ends with the process. */
    static struct typing typing;
    int ends[2];
    if ((as_terminal ? open_terminal(ends, ICANON) : pipe2(ends, O_CLOEXEC)) < 0)
        return -1;
    typing = (struct typing){ends[as_terminal ? 0 : 1], as_terminal};
    pthread_t thread;
    if (pthread_create(&thread, NULL, forward_typing, &typing) != 0)
        return -1;
    pthread_detach(thread);
    return ends[as_terminal ? 1 : 0];
}
