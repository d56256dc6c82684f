/* The seats that a launch holds or waits for, in terms that every other launch shares: host names,
 * the kernel's CPU numbers and GPUs' identities. */
#ifndef LAUNCHER_LEDGER_CLAIM_H
#define LAUNCHER_LEDGER_CLAIM_H

#include "placement/model/plan.h"

struct held_gpu {
    char *identity;
    int number;    /* for people; -1 for none */
    long long mib; /* reserved */
};

struct holding {
    char *host;
    hwloc_cpuset_t cpus;
    hwloc_cpuset_t spare; /* CPUs that its ranks are bound to but do not need */
    int allotted; /* what it takes of the host's allotment: CPUs if that counts them, else slots */
    struct held_gpu *gpus;
    int gpu_count;
};

/* Starts zeroed. */
struct claim {
    struct holding *hosts;
    int count;
};

/* Takes over host. The result lasts until the next is added. */
struct holding *claim_add_host(struct claim *claim, char *host);
void claim_clear(struct claim *claim);

struct claim claim_of_plan(const struct plan *plan);
/* The claim of a launch in the queue: everything that it could use, so that later launches cannot
 * starve it. A launch with GPUs claims every GPU that it could use, but only the CPUs of its ideal
 * plan. */
struct claim claim_while_waiting(const struct plan *ideal);

/* Adds the CPUs that it needs on a host to cpus. */
void claim_add_cpus_on(const struct claim *claim, const char *host, hwloc_cpuset_t cpus);
int claim_gpu_count(const struct claim *claim);
/* Its GPUs' numbers or else identities, between commas, for the caller to free. */
char *holding_list_gpus(const struct holding *holding);

#endif
