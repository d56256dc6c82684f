/* Pseudo-terminals for ranks whose launcher is at a terminal, so that stdio shows lines and prompts
 * when it would without one. The ranks cannot use the real one: they are outside its job control.
 */
#ifndef LAUNCHER_TERMINAL_H
#define LAUNCHER_TERMINAL_H

#include <stdbool.h>

/* Like pipe(): what is written to ends[1] is read, unchanged, from ends[0]. */
int terminal_open_output(int ends[2]);

/* Returns a descriptor that gives what is typed at the launcher's standard input while the launcher
 * is in the foreground, or -1. */
int terminal_open_input(void);
/* The same through a pipe, from a terminal or any other descriptor, which it takes over. In
 * packets, no read gets more than PIPE_BUF bytes. */
int terminal_pipe_input(int from, bool in_packets);

#endif
