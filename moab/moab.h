/* What every part of rankseat-moab is given. docs/moab.md describes the whole. */
#ifndef MOAB_MOAB_H
#define MOAB_MOAB_H

#include "base/process.h"
#include "launcher/hosts/site.h"

/* Each node is asked through a process and a socket of its own, all at once. */
enum { MAX_MOAB_NODES = 4096, MAX_SCRIPT_MIB = 4 };

struct moab {
    char *program; /* this one, which has the same path on every node */
    char *own_name;
    struct site site;
    struct store *store; /* NULL until a verb needs it */
    struct warnings warnings;
    struct error error;
};

/* Starts this program again, in a session of its own, to outlive the caller and hold none of its
 * files. input becomes its stdin; -1 is /dev/null. */
int moab_detach(struct moab *moab, char *const *arguments, int input);

#endif
