/* The launcher's own terminal, lent to one rank as `srun --pty` does. It is in raw mode, so every
 * key reaches the rank's pseudo-terminal, which echoes, edits lines and sends signals. */
#ifndef IO_CONSOLE_H
#define IO_CONSOLE_H

#include <stdbool.h>
#include <termios.h>

struct console {
    bool lent;
    struct termios modes; /* to put back */
    int pty;              /* the launcher's side, or -1 when the rank is on another host */
};

/* Standard input must be a terminal. */
void console_lend(struct console *console);
/* Opens a pseudo-terminal with the console's modes and size, like terminal_open_controlling. */
int console_open(struct console *console, int ends[2]);
/* Passes a new window size on. */
void console_resize(const struct console *console);
/* Does nothing unless it is lent. */
void console_take_back(struct console *console);

#endif
