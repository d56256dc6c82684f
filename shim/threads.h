/* The calling process's threads. */
#ifndef SHIM_THREADS_H
#define SHIM_THREADS_H

#include <sys/types.h>

/* Without /proc, the calling thread alone. */
void threads_visit(void (*visit)(pid_t thread, void *argument), void *argument);

/* Those that bear the process's name. GPU runtimes and drivers give theirs another. */
int threads_count_unnamed(void);

#endif
