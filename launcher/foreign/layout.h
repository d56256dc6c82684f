/* A plan that agrees with where another launcher has put the ranks. */
#ifndef LAUNCHER_LAYOUT_H
#define LAUNCHER_LAYOUT_H

#include "launcher/allocation.h"
#include "launcher/foreign/world.h"
#include "launcher/rank/charting.h"

/* An ERF is planned whole. Options are planned for this host and its ranks alone. */
struct foreign_layout {
    struct allocation *allocation;
    struct plan *plan;
    struct excerpt excerpt; /* for options */
    bool whole;

    struct plan *here; /* the ranks of this host, by local rank */
    int *rank_numbers; /* in the job, by local rank */
};

/* This host's hardware, and no plan. */
int foreign_layout_survey(struct foreign_layout *layout, const struct world *world,
                          struct invocation *invocation, const struct site *site,
                          struct warnings *warnings, struct error *error);
/* Adjusts the invocation to the world. Nothing is freed, since the process goes on to exec. */
int foreign_layout_plan(struct foreign_layout *layout, const struct world *world,
                        struct invocation *invocation, const struct site *site,
                        struct warnings *warnings, struct error *error);

#endif
