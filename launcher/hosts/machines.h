/* The different machines of a job's hosts. Each is loaded once. */
#ifndef HOSTS_MACHINES_H
#define HOSTS_MACHINES_H

#include "launcher/hosts/seats_file.h"
#include "placement/model/gpu_description.h"

/* With neither a topology nor a description, it is this machine. */
struct machine_source {
    const char *topology;    /* a file or a synthetic string */
    const char *description; /* from a topology query; compared by pointer */
    const struct gpu_descriptions *gpus;
    struct granted_seats seats;
};

/* Starts zeroed but for detail. */
struct machines {
    enum machine_detail detail;
    struct known_machine *list;
    int count;
};

const struct machine *machines_get(struct machines *machines, struct machine_source source,
                                   struct error *error);
/* Its GPUs do not matter to the caller, so any earlier discovery serves. */
const struct machine *machines_this_one(struct machines *machines, struct error *error);
void machines_clear(struct machines *machines);

#endif
