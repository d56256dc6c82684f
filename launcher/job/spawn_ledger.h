/* How a running job keeps the seats of its spawned ranks in the ledger, which lies above it. */
#ifndef JOB_SPAWN_LEDGER_H
#define JOB_SPAWN_LEDGER_H

#include "placement/model/plan.h"

/* The spawned ranks that sit on CPUs beyond the launch's own claim. */
struct spawned_claim {
    int ranks;
    hwloc_const_cpuset_t cpus;
    const char *program; /* of the newest */
};

struct spawn_ledger {
    hwloc_cpuset_t busy; /* what other launches held on the job's host, when last read */
    /* Locks the ledger, and reads busy anew. */
    void (*lock)(struct spawn_ledger *ledger);
    /* Replaces the claim, and unlocks the ledger. */
    void (*unlock)(struct spawn_ledger *ledger, const struct spawned_claim *claim);
};

#endif
