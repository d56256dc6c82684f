/* Signalling the processes below a subreaper. Only its present children are ever named, and a
 * child's pid cannot pass to a stranger before it is reaped. */
#ifndef LAUNCHER_DESCENDANTS_H
#define LAUNCHER_DESCENDANTS_H

#include <sys/types.h>

/* Once to the process group of each child. */
void descendants_signal(int signal);

/* Kills and reaps, round after round, until no child is left. */
void descendants_kill(void);

/* For when the subreaper itself was killed: kills what is left in the session that it led. */
void descendants_kill_session(pid_t leader);

#endif
