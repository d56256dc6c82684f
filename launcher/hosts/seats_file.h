/* RANKSEAT_SEATS: the CPUs and GPUs that a resource manager has given the job on each host. */
#ifndef HOSTS_SEATS_FILE_H
#define HOSTS_SEATS_FILE_H

#include "base/sets.h"
#include "placement/model/cluster.h"

/* NULL sets leave a host as it is. */
struct granted_seats {
    hwloc_const_cpuset_t cpus;
    hwloc_const_bitmap_t gpus;
};

/* By host, for the caller to free; NULL with an error. Equal sets have equal pointers, into the
 * pool. */
struct granted_seats *seats_file_read(const struct cluster *cluster, struct set_pool *pool,
                                      struct error *error);
void seats_narrow(struct machine *machine, struct granted_seats seats);

#endif
