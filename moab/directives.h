/* The #PBS lines at the top of a job's script. */
#ifndef MOAB_DIRECTIVES_H
#define MOAB_DIRECTIVES_H

#include "moab/message.h"

/* Adds to a message what the lines say, in their order. Moab puts msub's options first, so a key's
 * first value is the one that counts.
 *
 *   name output errors join folder workdir shell queue account    as written
 *   walltime tasks umask hold                                     numbers
 *   variable    NAME=VALUE, once for each
 *   note        for the job's user, once for each directive that has no effect */
int directives_read(struct words *said, const struct source *script, struct error *error);

/* How many GPUs they ask for on each node, given how many tasks each has. */
void directives_gpus(const struct words *said, const int *tasks, int *gpus, int node_count);

/* Seconds, or [[[DD:]HH:]MM:]SS. */
int duration_parse(const char *text, int *seconds, struct error *error);

#endif
