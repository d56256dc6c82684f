/* Signalling the processes below a subreaper. Only its present children and its descendants in its
 * session are ever named, all of which it started, directly or not. */
#ifndef BASE_DESCENDANTS_H
#define BASE_DESCENDANTS_H

#include <sys/types.h>

/* Once to each of their process groups. */
void descendants_signal(int signal);

/* Kills and reaps, round after round, until no child is left. */
void descendants_kill(void);

/* For when the subreaper itself was killed: kills what is left in the session that it led. */
void descendants_kill_session(pid_t leader);

#endif
