/* A rank as data, and the one way to start it. The local backend, the engine's agent and
 * "rankseat exec" all use these. */
#ifndef RANK_COMMAND_H
#define RANK_COMMAND_H

#include <sys/types.h>

#include "base/environment.h"
#include "shim/seat.h"
#include "shim/seat_map.h"

/* Borrowed by the command. All but the environment may be NULL. */
struct rank_terms {
    const struct seat_map *seat_map;       /* without one, the rank has no seat and needs argv */
    const struct environment *environment; /* to start from */
    char *const *variables;                /* NAME=VALUE, set last */
    const char *shim;
    const char *program; /* or else argv[0] is looked up */
    char *const *argv;   /* in place of the seat map's */
    const char *folder;  /* in place of the seat map's */
    const char *cgroup;  /* the cgroup.procs file to enter */
    bool strict;         /* exit when the kernel refuses the seat */
    bool pty;            /* rank 0 leads a session, whose terminal is its standard input */
};

struct rank_command {
    struct rank_terms terms;
    int rank;
    struct words argv;
    struct environment environment;
    char *path; /* NULL when the program was not found */
    const char *folder;
    struct own_seat seat;
    char *pid_text; /* in the environment; or NULL */

    /* Left by the new process. Each failure is an errno. */
    struct seat_attempt attempt;
    int cgroup_failure, folder_failure, exec_failure;
};

struct rank_command rank_command_create(const struct rank_terms *terms, int rank);
void rank_command_clear(struct rank_command *command);

struct rank_child {
    int streams[3];
    bool own_group;
};

/* Starts the rank as a child that dies with the caller, and returns its pid, or -1 and an errno.
 * The caller must have all signals blocked. With a child of NULL, the caller itself becomes the
 * rank. A rank that cannot be run exits with 125 to 127, and its stderr gets the reason. */
pid_t rank_command_start(struct rank_command *command, const struct rank_child *child);

/* In a parent that blocks SIGCHLD: a signalfd for it, or -1. */
int rank_watch_children(void);
/* In a new child: has it die with its parent, and exits if that is gone already. */
void rank_tie_to_parent(pid_t parent);
/* In a parent that stays: closes its copies of the rank's input and PMI socket, which the launcher
 * above watches. */
void rank_close_inherited(void);

#endif
