/* Sums over the hosts that a plan uses. */
#ifndef PLACEMENT_TOTALS_H
#define PLACEMENT_TOTALS_H

#include "placement/model/plan.h"

struct totals {
    long long usable_cpus, charged_cpus, reserved_cpus;
};

struct totals plan_totals(const struct plan *plan);

#endif
