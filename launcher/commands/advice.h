/* Finds each fault's fix, by planning the command line again with one change after another. */
#ifndef COMMANDS_ADVICE_H
#define COMMANDS_ADVICE_H

#include "launcher/commands/commands.h"
#include "placement/audit/audit.h"

struct advice_terms {
    const struct plan *plan;
    const struct plan *ideal; /* on an idle cluster; may be the same */
    int warning_count;        /* the planner's, to which a fix may not add */

    /* Under another launcher: the ranks that it has put on this host, and their numbers. */
    int fixed_ranks;
    const int *rank_numbers;
};

/* Sets the command's faults, and adds their warnings. A lesser fault that no change of options
 * would cure is left out. */
void advice_on_plan(struct command *command, const struct advice_terms *terms);

struct world;
/* Fills in the fixes for what another launcher has done on this host. Changes the environment. */
void advice_on_launcher(const struct command *command, const struct world *world,
                        const struct cluster *cluster, const struct host_layout *layout,
                        struct faults *faults);

#endif
