/* Passes input on, where its readers cannot have the descriptor itself. A terminal is read only
 * while the launcher is in the foreground. */
#ifndef IO_INPUT_H
#define IO_INPUT_H

enum input_form {
    INPUT_TYPED, /* through pseudo-terminals */
    INPUT_PIPED,
    INPUT_PACKETS, /* no read gets more than PIPE_BUF bytes */
};

/* Fills readers with descriptors that each give all of `from`, at the pace of the slowest that is
 * open. Returns 0, or -1 with errno set. */
int input_pass_on(int from, enum input_form form, int *readers, int count);
/* Likewise into a descriptor that exists, until nobody reads it. Both stay the caller's. */
int input_copy(int from, int to);

#endif
