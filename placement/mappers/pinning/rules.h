/* The rules that need a file of their own. Each adds the seats of a host's ranks, in order. Where
 * it adds fewer than there are ranks, the others take the same seats again. */
#ifndef PINNING_RULES_H
#define PINNING_RULES_H

#include "placement/mappers/pinning/cpusets.h"
#include "placement/model/pinning.h"

struct pin_host {
    const struct machine *machine;
    hwloc_const_cpuset_t cpus; /* that its ranks may use; never empty */
    int ranks;
};

int pin_to_objects(const struct pinning *pinning, struct pin_host host, struct cpusets *seats,
                   struct error *error);
int pin_to_domains(const struct pinning *pinning, struct pin_host host, struct cpusets *seats,
                   struct error *error);

#endif
