/* The last steps of a process that becomes a rank, whoever has started it. */
#ifndef LAUNCHER_START_H
#define LAUNCHER_START_H

#include <sys/types.h>

#include "shim/observation.h"
#include "shim/seat_map.h"

/* In a parent that blocks SIGCHLD: a signalfd for it, or -1. */
int rank_watch_children(void);
/* In a new child: has it die with its parent, and exits if that is gone already. */
void rank_tie_to_parent(pid_t parent);
/* Undoes what its parent has blocked, and what a shell has had ignored. */
void rank_reset_signals(void);
/* In a parent that stays: closes its copies of what a launcher judges the rank by. */
void rank_let_go(void);

/* The variables of its host and its place; those of the job are the caller's to apply. shim may be
 * NULL. */
void rank_set_variables(const struct seat_map *seat_map, int rank, const char *shim);
void rank_preload(const char *shim);

/* Binds the process as its variables say, adds what the kernel then reports, and sends that if it
 * is of use. */
void rank_take_seat(struct observation *observation);

/* Exits when it cannot. */
void rank_enter_folder(const struct seat_map *seat_map, int rank);

/* Runs its command: from the file at path, unless that is NULL. */
_Noreturn void rank_run(const struct seat_map *seat_map, int rank, const char *path);
_Noreturn void rank_run_command(const char *path, char *const *command);

#endif
