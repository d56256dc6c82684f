/* A launch's plan, and its claim to the seats in it. */
#ifndef LAUNCHER_BOOKING_H
#define LAUNCHER_BOOKING_H

#include "launcher/options/invocation.h"

struct booking;

struct booking_terms {
    const struct invocation *invocation;
    const struct cluster *cluster;
    char **argv; /* the whole command line */
};

/* Also for a dry run. Returns 0; or -1 with an error; or an exit status, having said why. */
int booking_make(struct booking **made, const struct booking_terms *terms,
                 struct warnings *warnings, struct error *error);
const struct plan *booking_plan(const struct booking *booking);
/* Once the job is over. Takes and returns the exit status, or -1. */
int booking_end(struct booking *booking, int status);

#endif
