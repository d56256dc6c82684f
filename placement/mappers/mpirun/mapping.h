/* Reads the values of mpirun's placement options into a mapping. */
#ifndef MPIRUN_MAPPING_H
#define MPIRUN_MAPPING_H

#include "placement/model/request.h"

/* Each reads the value of the option that it is named after, and fails if that contradicts what
 * an earlier one said. */
int mapping_parse_map_by(struct mapping *mapping, const char *text, struct error *error);
int mapping_parse_rank_by(struct mapping *mapping, const char *text, struct error *error);
int mapping_parse_bind_to(struct mapping *mapping, const char *text, bool *report,
                          struct error *error);
int mapping_parse_cpu_set(struct mapping *mapping, const char *text, struct error *error);
int mapping_read_rank_file(struct mapping *mapping, const char *path, struct error *error);
void mapping_clear(struct mapping *mapping);

const char *level_name(enum level level);

#endif
