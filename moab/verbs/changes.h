/* Moab's arguments of the form NAME=VALUE, after --set, --clear, --increment or --decrement, or
 * after nothing. */
#ifndef VERBS_CHANGES_H
#define VERBS_CHANGES_H

#include "base/error.h"

struct change {
    enum { CHANGE_SET, CHANGE_CLEAR, CHANGE_INCREMENT, CHANGE_DECREMENT } kind;
    char *name, *value; /* value is NULL when cleared */
};

struct changes {
    struct change *list;
    int count;
};

/* Takes off the quotes that Moab may leave on a value, also one that it has split at its spaces.
 * changes needs clearing also after failure. */
int changes_parse(struct changes *changes, char **arguments, struct error *error);
void changes_clear(struct changes *changes);

#endif
