/* The files of #PBS -o, -e and -j. For a process that has the job's user, folder and variables. */
#ifndef NODE_OUTPUT_H
#define NODE_OUTPUT_H

#include "moab/message.h"

/* Empties neither file unless both can be opened, nor when the job has run before. */
int output_redirect(const struct words *rpc, struct error *error);

/* Where stderr goes, open for appending; or -1. */
int output_open_errors(const struct words *rpc, struct error *error);

#endif
