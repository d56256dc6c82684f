/* Pseudo-terminals for ranks whose launcher is at a terminal, so that stdio shows lines and prompts
 * when it would without one. The ranks cannot use the real one: they are outside its job control.
 */
#ifndef IO_TERMINAL_H
#define IO_TERMINAL_H

/* Each is like pipe(): what is written to ends[1] is read from ends[0]. Output passes unchanged;
 * input is read in lines, and Ctrl-D ends it. */
int terminal_open_output(int ends[2]);
int terminal_open_input(int ends[2]);

#endif
