/* The job's hosts and their hardware. */
#ifndef HOSTS_ALLOCATION_H
#define HOSTS_ALLOCATION_H

#include "launcher/hosts/hosts.h"
#include "launcher/hosts/site.h"
#include "placement/model/request.h"

struct allocation;

/* Finds the hosts, as yet without their nodes. Borrows options, request and site. */
struct allocation *allocation_create(const struct host_options *options,
                                     const struct request *request, const struct site *site,
                                     struct warnings *warnings, struct error *error);
void allocation_destroy(struct allocation *allocation);
const struct cluster *allocation_cluster(const struct allocation *allocation);

/* The hosts whose hardware neither the options nor the site file give, for the caller to free. This
 * machine is among them only with `own_too`. */
int *allocation_unknown_hosts(const struct allocation *allocation, bool own_too, int *count);

/* Gives each host its node. `descriptions` is NULL, or has for each host what it said of itself
 * (see description.h) or NULL. A host of unknown hardware is taken to be like this machine. */
int allocation_load_nodes(struct allocation *allocation, const char *const *descriptions,
                          enum machine_detail detail, struct error *error);

/* Gives this machine, if it is among the hosts, the CPU quota of the caller's cgroups. */
void allocation_read_quota(struct allocation *allocation);

/* 1 where Slurm counts one CPU for each of the job's cores though they have more threads; else 0.
 */
int allocation_threads_per_core(const struct allocation *allocation);

/* The first rank that is planned for another machine than this one; -1 for none. */
int allocation_first_remote_rank(const struct plan *plan);
/* This machine, if it allows every seat of the plan, whatever host each is planned for. */
const struct machine *allocation_check_seats(struct allocation *allocation, const struct plan *plan,
                                             struct error *error);

#endif
