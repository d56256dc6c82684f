/* srun's --multi-prog file: lines of "RANKS PROGRAM [ARGS]". */
#ifndef SLURM_MULTI_PROG_H
#define SLURM_MULTI_PROG_H

#include "placement/model/request.h"

/* Makes each line an app of the request, with `arguments` after its own. Without a count of
 * ranks, the highest that the file names sets it. */
int multi_prog_read(struct request *request, const char *path, char *const *arguments,
                    struct error *error);

/* Adds a rank's command line to words, with its number for %t and its place on its line for %o. */
void multi_prog_command(const struct request *request, int app, int rank, struct words *words);
bool multi_prog_has_fields(const struct request *request);

#endif
