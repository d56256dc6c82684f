/* Slurm's --mem-bind, applied to a plan whose CPUs are settled. */
#ifndef MAPPERS_MEMORY_BINDING_H
#define MAPPERS_MEMORY_BINDING_H

#include "placement/model/request.h"

/* A rank that an ERF has bound to memory keeps that binding. */
int memory_binding_apply(struct plan *plan, const struct memory_binding *request,
                         struct error *error);

#endif
