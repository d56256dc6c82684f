/* OpenMP's variables for a seat. */
#ifndef LAUNCHER_OPENMP_H
#define LAUNCHER_OPENMP_H

#include "base/words.h"
#include "placement/model/node.h"

enum places {
    PLACES_THREADS, /* spread, so that a smaller team takes a core each */
    PLACES_CORES,   /* as jsrun writes them */
};

/* One thread for each CPU. Leaves each variable that the user has set. */
void openmp_variables(const struct node *node, hwloc_const_cpuset_t cpus, enum places places,
                      struct words *edits);

#endif
