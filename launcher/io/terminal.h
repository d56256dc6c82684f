/* Pseudo-terminals for ranks whose launcher is at a terminal, so that stdio shows lines and prompts
 * when it would without one. The ranks cannot use the real one: they are outside its job control.
 */
#ifndef IO_TERMINAL_H
#define IO_TERMINAL_H

#include <sys/ioctl.h>

/* Each is like pipe(): what is written to ends[1] is read from ends[0]. Output passes unchanged;
 * input is read in lines, and Ctrl-D ends it. */
int terminal_open_output(int ends[2]);
int terminal_open_input(int ends[2]);

/* One with the usual modes, for all three streams of a rank, at which standard input is typed.
 * ends[0] is the caller's side, and ends[1] the rank's. */
int terminal_open_controlling(int ends[2], struct winsize size);
/* Zero for a file that is no terminal. */
struct winsize terminal_size(int fd);

#endif
