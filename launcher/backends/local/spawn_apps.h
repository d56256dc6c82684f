/* What a request to spawn asks for, in the planner's terms: its programs, and its MPI_Info keys. */
#ifndef LOCAL_SPAWN_APPS_H
#define LOCAL_SPAWN_APPS_H

#include "launcher/rank/options.h"
#include "placement/model/request.h"
#include "pmix-server/node/spawn.h"

struct spawn_apps {
    struct request request; /* the launch's, which it borrows, with apps of its own */
    struct words programs;  /* the file that each app runs */
    int size;
    bool unbound;
};

/* parent is the plan of the rank that asks. Clear apps also after a failure. */
int spawn_apps_read(struct spawn_apps *apps, const struct spawn_request *asked,
                    const struct plan *parent, const struct rank_options *options,
                    struct warnings *warnings, struct error *error);
void spawn_apps_clear(struct spawn_apps *apps);

int spawn_apps_app_of(const struct spawn_apps *apps, int rank);

#endif
