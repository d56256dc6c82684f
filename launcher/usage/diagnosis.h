/* Where a job lost time, why, and what to try. It reads nothing but the ranks' usage. */
#ifndef USAGE_DIAGNOSIS_H
#define USAGE_DIAGNOSIS_H

#include "launcher/usage/usage.h"

/* Each gives at most three findings, one for a cause: the longest wait first, and idle cores last.
 */
void diagnosis_write(const struct rank_usage *ranks, int count, FILE *out);
void diagnosis_add_faults(const struct rank_usage *ranks, int count, json_t *faults);

#endif
