/* The chart of a job on other hosts, and its way there without a shared file system. */
#ifndef LAUNCHER_PARCEL_H
#define LAUNCHER_PARCEL_H

#include "launcher/engine/engine.h"
#include "launcher/job/job.h"
#include "shim/chart.h"

/* A small chart travels in a variable, which the steward removes. A large one is a file, which the
 * engine copies. */
struct parcel {
    struct chart *chart;
    char *variable;    /* NAME=VALUE; or NULL */
    char *file;        /* here; or NULL */
    char *destination; /* as the stewards name it */
    bool broadcast;
};

/* The parcel needs clearing also after failure. */
int parcel_pack(struct parcel *parcel, const struct launch *launch, const struct engine *engine,
                const char *job_name, const char *scratch, struct error *error);
/* Each does something only for a file under Slurm, which needs commands of its own. */
int parcel_broadcast(struct parcel *parcel, const struct engine *engine, struct error *error);
void parcel_recall(const struct parcel *parcel, const struct engine *engine);
void parcel_clear(struct parcel *parcel);

#endif
