/* The chart of a job on other hosts, and its way there without a shared file system. */
#ifndef LAUNCHER_PARCEL_H
#define LAUNCHER_PARCEL_H

#include "launcher/engine/engine.h"
#include "launcher/job/launch.h"
#include "shim/chart.h"

/* A small chart travels in a variable, which the steward removes. A large one is a file, which the
 * engine copies. */
struct parcel {
    struct chart *chart;
    char *variable;    /* NAME=VALUE; or NULL */
    char *file;        /* here; or NULL */
    char *destination; /* as the stewards name it */
    const char *scratch;
    bool sent;
};

/* The parcel needs clearing also after failure. */
int parcel_pack(struct parcel *parcel, const struct launch *launch, const struct engine *engine,
                const char *scratch, struct error *error);
/* Each runs the engine, if the parcel is a file. */
int parcel_deliver(struct parcel *parcel, const struct engine *engine, const struct plan *plan,
                   struct error *error);
void parcel_recall(const struct parcel *parcel, const struct engine *engine,
                   const struct plan *plan);
void parcel_clear(struct parcel *parcel);

#endif
