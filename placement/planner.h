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
/* For seats that are already chosen, which it copies. The request gives the apps, and the rules for
 * memory and network cards. */
struct plan *plan_of_seats(const struct request *request, const struct cluster *cluster,
                           const struct seat *seats, int count, struct warnings *warnings,
                           struct error *error);

#endif
