/* The settings of slurm.conf that shape a layout. The site file takes the same keys. */
#ifndef HOSTS_SLURM_CONF_H
#define HOSTS_SLURM_CONF_H

#include "base/words.h"
#include "placement/model/machine.h"

struct slurm_settings {
    bool first_cores;             /* spec_cores_first */
    bool fills_sockets;           /* CR_CORE_DEFAULT_DIST_BLOCK */
    enum socket_unit socket_unit; /* l3cache_as_socket, numa_node_as_socket */
    unsigned stated;              /* a bit for each key that has been read */
};

/* Reads SchedulerParameters, SelectTypeParameters or SlurmdParameters; false for another key. Adds
 * the parameters that mean nothing here to `unused`. */
bool slurm_settings_read(struct slurm_settings *settings, const char *key, const char *value,
                         struct words *unused);

/* Takes the keys that are not yet stated from the cluster's slurm.conf. Only where that cannot be
 * read does it ask scontrol. */
void slurm_settings_learn(struct slurm_settings *settings, struct warnings *warnings);

#endif
