/* Numbering ranks over bins (hosts or resource sets) whose sizes are known. */
#ifndef MAPPERS_DEAL_H
#define MAPPERS_DEAL_H

#include <limits.h>

#include "base/error.h"

enum { DEAL_CYCLIC = 1, DEAL_PACKED = INT_MAX };

/* Gives each bin `block` ranks in turn, passing over full ones. Returns the first bin's ranks,
 * then the second's and so on, for the caller to free. */
int *deal_ranks(const int *sizes, int bin_count, int block);

/* jsrun's "packed", "cyclic" or "plane:N". */
int deal_parse(const char *text, int *block, struct error *error);

#endif
