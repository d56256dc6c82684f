/* Signalling the processes below a subreaper. Only its descendants and the members of its session
 * are ever named, all of which it started, directly or not. */
#ifndef BASE_DESCENDANTS_H
#define BASE_DESCENDANTS_H

#include <stdbool.h>
#include <sys/types.h>

/* SIGTERM, SIGINT, SIGHUP or SIGQUIT. */
bool signal_asks_to_end(int signal);

/* Once to each of their process groups, in whatever session. The job of a rankseat among them is
 * left to that launcher, which passes the signal on. */
void descendants_signal(int signal);

/* Continues those in and below the leader's session that are stopped. */
void descendants_continue(pid_t leader);

/* Kills and reaps, round after round, until no child is left. */
void descendants_kill(void);

/* For when the subreaper itself was killed: kills what is left in and below the session that it
 * led, and waits a moment for that to end. */
void descendants_kill_session(pid_t leader);

#endif
