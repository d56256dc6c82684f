/* The mappers. Each takes one member of a request's union. */
#ifndef MAPPERS_MAPPERS_H
#define MAPPERS_MAPPERS_H

#include "placement/model/request.h"

extern const struct mapper_ops step_mapper;          /* .step */
extern const struct mapper_ops resource_sets_mapper; /* .sets */
extern const struct mapper_ops erf_mapper;           /* .erf */
extern const struct mapper_ops mapping_mapper;       /* .mapping */
/* It takes none: one seat with all of each wanted host, and all its GPUs if any are stated. */
extern const struct mapper_ops whole_hosts_mapper;

#endif
