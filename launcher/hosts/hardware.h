/* A machine with all that this process can learn of its GPUs and network cards. */
#ifndef HOSTS_HARDWARE_H
#define HOSTS_HARDWARE_H

#include "placement/model/gpu_description.h"
#include "placement/model/machine.h"

/* A topology of NULL means this machine. described may be NULL. The variables that hide GPUs from
 * the launcher hide them from the machine. */
struct machine *hardware_load(const char *topology, const struct gpu_descriptions *described,
                              enum machine_detail detail, struct error *error);
/* Adds the site's word on its GPUs. Returns the machine, or destroys it and returns NULL. */
struct machine *hardware_describe(struct machine *machine, const struct gpu_descriptions *described,
                                  struct error *error);

#endif
