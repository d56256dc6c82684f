/* A launch's plan, and its claim to the seats in it. */
#ifndef LAUNCHER_BOOKING_H
#define LAUNCHER_BOOKING_H

#include "launcher/job/options.h"
#include "launcher/ledger/sharing.h"
#include "placement/model/request.h"

struct booking;

struct booking_terms {
    const struct plan *ideal; /* what the launch would get on idle hosts */
    const struct job_options *job;
    struct sharing sharing;
    const char *queue; /* or NULL */
    char **argv;       /* the whole command line */
};

/* Waits or preempts as the terms say. Returns 0; or -1 with an error; or an exit status, having
 * said why. */
int booking_make(struct booking **made, const struct booking_terms *terms,
                 struct warnings *warnings, struct error *error);
/* The ideal plan, or one around other launches. Then `of_plan` gets the warnings of that one. */
const struct plan *booking_plan(const struct booking *booking, struct warnings *of_plan);
/* Once the job is over. Takes and returns the exit status, or -1. */
int booking_end(struct booking *booking, int status);

#endif
