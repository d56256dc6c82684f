/* Acquiring seats. A launch makes attempts until it may start or has to give up. Between attempts
 * it waits, preempts, and tells the user what it is doing. */
#ifndef LEDGER_ACQUIRE_H
#define LEDGER_ACQUIRE_H

#include "launcher/job/options.h"
#include "launcher/ledger/attempt.h"

/* The caller fills in the first part, and zeroes the rest. */
struct acquisition {
    const struct job_options *job;
    struct requester requester;
    long long wait_limit_ms; /* 0 for none */

    struct replan *replan;      /* the outcome; NULL without a ledger */
    hwloc_cpuset_t others_cpus; /* with it: what other launches hold on rank 0's host */
    struct folder ledger;
    struct entry entry;
    long long wait_start_ms; /* 0 until it has to wait */
};

/* Returns 0 when the launch may start, -1 with an error, or an exit status after printing the
 * reason. */
int acquire_seats(struct acquisition *acquisition, struct warnings *warnings, struct error *error);
/* Gives up the seats. */
void acquisition_clear(struct acquisition *acquisition);

#endif
