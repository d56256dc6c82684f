/* The calling process's threads. */
#ifndef SHIM_THREADS_H
#define SHIM_THREADS_H

#include <dirent.h>
#include <stdbool.h>
#include <sys/types.h>

/* Starts zeroed, and must be read to its end. */
struct threads {
    DIR *tasks;
    bool started;
};

/* Returns 0 after the last. Without /proc, gives only the calling thread. */
pid_t threads_next(struct threads *threads);

/* Counts the threads that have the process's name. GPU runtimes and drivers rename theirs. */
int threads_count_unnamed(void);

#endif
