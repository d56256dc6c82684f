/* srun's and jsrun's patterns for the files of a rank's streams, such as "out.%j.%3t". */
#ifndef IO_FILE_PATTERN_H
#define IO_FILE_PATTERN_H

#include "launcher/job/launch.h"

/* For the caller to free. The job's variables must have been exported. */
char *file_pattern_expand(const char *pattern, const struct launch *launch, int rank);

#endif
