#include "launcher/io/terminal.h"

#include <fcntl.h>
#include <stdlib.h>
#include <termios.h>
#include <unistd.h>

#include "launcher/io/input.h"

/* ends[0] is the launcher's side. */
static int open_pair(int ends[2])
{
    const int flags = O_RDWR | O_NOCTTY | O_CLOEXEC;
    ends[0] = posix_openpt(flags);
    if (ends[0] < 0)
        return -1;
    ends[1] = unlockpt(ends[0]) == 0 ? ioctl(ends[0], TIOCGPTPEER, flags) : -1;
    if (ends[1] < 0)
        close(ends[0]);
    return ends[1] < 0 ? -1 : 0;
}

static int open_terminal(int ends[2], tcflag_t local_modes)
{
    if (open_pair(ends) < 0)
        return -1;
    struct termios modes = {0};
    tcgetattr(ends[1], &modes);
    cfmakeraw(&modes);
    modes.c_lflag |= local_modes;
    tcsetattr(ends[1], TCSANOW, &modes);
    return 0;
}

struct winsize terminal_size(int fd)
{
    struct winsize size = {0};
    ioctl(fd, TIOCGWINSZ, &size);
    return size;
}

int terminal_open_output(int ends[2])
{
    if (open_terminal(ends, 0) < 0)
        return -1;
    struct winsize size = terminal_size(STDOUT_FILENO);
    ioctl(ends[0], TIOCSWINSZ, &size);
    return 0;
}

int terminal_open_controlling(int ends[2], struct winsize size)
{
    if (open_pair(ends) < 0)
        return -1;
    ioctl(ends[0], TIOCSWINSZ, &size);
    if (input_copy(STDIN_FILENO, ends[0]) == 0)
        return 0;
    close(ends[0]);
    close(ends[1]);
    return -1;
}

int terminal_open_input(int ends[2])
{
    int terminal[2];
    if (open_terminal(terminal, ICANON) < 0)
        return -1;
    ends[0] = terminal[1];
    ends[1] = terminal[0];
    return 0;
}
