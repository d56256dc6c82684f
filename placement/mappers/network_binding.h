/* Gives each rank a network card, after a mapper has given it CPUs and GPUs. */
#ifndef MAPPERS_NETWORK_BINDING_H
#define MAPPERS_NETWORK_BINDING_H

#include "placement/model/plan.h"

void network_binding_apply(struct plan *plan, struct warnings *warnings);

#endif
