/* Each rank's process ID, in memory that the launcher shares with the processes forked from it. */
#ifndef PMIX_SERVER_PIDS_H
#define PMIX_SERVER_PIDS_H

#include <sys/types.h>

/* Before the ranks' parent is forked. */
void pids_share(int size);
/* In the rank. */
void pids_note_own(int rank);
/* 0 until the rank has started. */
pid_t pids_of(int rank);

#endif
