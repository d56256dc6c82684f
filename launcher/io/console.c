#include "launcher/io/console.h"

#include <fcntl.h>
#include <unistd.h>

#include "launcher/io/terminal.h"

void console_lend(struct console *console)
{
    console->pty = -1;
    if (tcgetattr(STDIN_FILENO, &console->modes) < 0)
        return;
    struct termios raw = console->modes;
    cfmakeraw(&raw);
    console->lent = tcsetattr(STDIN_FILENO, TCSANOW, &raw) == 0;
}

int console_open(struct console *console, int ends[2])
{
    if (terminal_open_controlling(ends, terminal_size(STDIN_FILENO)) < 0)
        return -1;
    if (console->lent) {
        tcsetattr(ends[1], TCSANOW, &console->modes);
        console->pty = fcntl(ends[0], F_DUPFD_CLOEXEC, 0);
    }
    return 0;
}

void console_resize(const struct console *console)
{
    struct winsize size = terminal_size(STDIN_FILENO);
    if (console->lent && console->pty >= 0)
        ioctl(console->pty, TIOCSWINSZ, &size);
}

void console_take_back(struct console *console)
{
    if (!console->lent)
        return;
    tcsetattr(STDIN_FILENO, TCSANOW, &console->modes);
    close(console->pty);
    console->lent = false;
}
