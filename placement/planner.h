/* Makes a plan from a request and a cluster. It reads no environment and prints nothing. */
#ifndef PLACEMENT_PLANNER_H
#define PLACEMENT_PLANNER_H

#include "placement/model/request.h"

/* Borrows request and cluster. Returns NULL and fills error when the one does not fit the other. */
struct plan *plan_create(const struct request *request, const struct cluster *cluster,
                         struct warnings *warnings, struct error *error);
/* The same, without the search for smaller requests that would fit. */
struct plan *plan_try(const struct request *request, const struct cluster *cluster,
                      struct warnings *warnings, struct error *error);

#endif
