/* Which hosts a job may use: those that it names, else its allocation's, else this machine. */
#ifndef HOSTS_HOSTS_H
#define HOSTS_HOSTS_H

#include "launcher/hosts/scheduler.h"
#include "placement/model/core_spec.h"

/* What a command line says of the hosts. A zero field means that nothing was said. */
struct host_options {
    struct words list;  /* NAME[:SLOTS] */
    bool list_is_final; /* another launcher has chosen them, so no allocation counts */
    bool for_launch;    /* and not for a dry run */
    const char *launch_host;
    const char *topology; /* of every host */
    enum core_spec_unit spec_unit;
    int spec_count;
};

/* Without their nodes. Returns NULL and fills error when they cannot be told. */
struct cluster *hosts_find(const struct host_options *options, bool oversubscribe,
                           const char *own_name, struct warnings *warnings, struct error *error);

/* Warns of the first name that matches no host and was probably meant as a range, such as gpu01-16.
 * The names are those of the site file's headings, or else the excluded ones. */
void hosts_warn_of_ranges(const struct cluster *cluster, const struct words *names, bool of_site,
                          struct warnings *warnings);

#endif
