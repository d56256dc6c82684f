/* Changes to a rank's variables, written down in one process and made in another. */
#ifndef LAUNCHER_EDITS_H
#define LAUNCHER_EDITS_H

#include "base/environment.h"
#include "shim/seat_map.h"

/* An edit is one of these letters, and then NAME=VALUE. */
enum edit {
    EDIT_SET = '=',
    EDIT_REMOVE = '-',
    EDIT_DEFAULT = '?',      /* leaves a value that is there */
    EDIT_SEAT = '!',         /* sets it, and marks it for a launch inside the rank to forget */
    EDIT_SEAT_DEFAULT = '~', /* as EDIT_SEAT, but leaves a value that is there */
    EDIT_RANK = '#',         /* sets the rank's number, so that ranks can share the edit */
};

/* A value that is replaced by the rank's process ID, and is longer than any. */
#define RANK_PID "(process of the rank)"

void edits_add(struct words *edits, enum edit edit, const char *name, const char *value);
/* NULL removes the variable. */
void edits_set(struct words *edits, const char *name, const char *value);
/* The same, taking over value. */
void edits_take(struct words *edits, const char *name, char *value);
void edits_number(struct words *edits, const char *name, long long value);
/* From NAME=VALUE, or NAME to remove. */
void edits_assign(struct words *edits, const char *assignment);

void edits_apply(struct environment *environment, const struct seat_map *seat_map,
                 seat_map_ref edits, int rank);

#endif
