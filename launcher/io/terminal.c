#include "launcher/io/terminal.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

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
        close(ends[1]);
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

int terminal_open_input(int ends[2])
{
    int terminal[2];
    if (open_terminal(terminal, ICANON) < 0)
        return -1;
    ends[0] = terminal[1];
    ends[1] = terminal[0];
    return 0;
}
