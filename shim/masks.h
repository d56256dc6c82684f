/* Sets of CPUs and NUMA nodes, sized for the running kernel, and the calls that take them. libnuma
 * has the like, but loading it would double what the shim adds to the start of every process. */
#ifndef SHIM_MASKS_H
#define SHIM_MASKS_H

#include <linux/mempolicy.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

struct mask;

/* Empty, for the caller to free. Running out of memory for one aborts the process. */
struct mask *mask_for_cpus(void);
struct mask *mask_for_nodes(void);

/* False for a malformed list such as "0-3,8", or a number that the mask cannot hold. */
bool mask_add_list(struct mask *mask, const char *list);
/* For the caller to free; NULL when out of memory. */
char *mask_list(const struct mask *mask);

void mask_put(struct mask *mask, size_t member);
void mask_clear(struct mask *mask);
void mask_fill(struct mask *mask);
bool mask_holds(const struct mask *mask, size_t member);
int mask_weight(const struct mask *mask);

/* Both must be of one kind. */
void mask_add(struct mask *mask, const struct mask *more);
bool mask_equal(const struct mask *mask, const struct mask *other);
bool mask_meets(const struct mask *mask, const struct mask *other);
bool mask_within(const struct mask *mask, const struct mask *outer);

/* The system calls, which return 0 or -1. A mask that cannot be read is left empty. */
int mask_get_affinity(pid_t thread, struct mask *cpus);
int mask_set_affinity(pid_t thread, const struct mask *cpus);
int mask_get_policy(int *policy, struct mask *nodes);
int mask_set_policy(int policy, const struct mask *nodes);
int mask_get_allowed_nodes(struct mask *nodes);

#endif
