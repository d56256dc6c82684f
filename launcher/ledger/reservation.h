/* A launch's seats, held in the ledger so that other launches plan around them. */
#ifndef LEDGER_RESERVATION_H
#define LEDGER_RESERVATION_H

#include "launcher/job/options.h"
#include "launcher/job/spawn_ledger.h"
#include "launcher/ledger/sharing.h"
#include "placement/model/request.h"

struct reservation;

struct reservation_terms {
    const struct plan *ideal; /* what the launch would get on idle hosts */
    const struct job_options *job;
    struct sharing sharing;
    const char *queue; /* or NULL */
    bool for_one_job;  /* so that the seats are free as soon as its ranks are gone */
};

/* Waits or preempts as the terms say. Returns 0 with the seats held, -1 with an error, or an exit
 * status after printing the reason. */
int reservation_acquire(struct reservation **made, const struct reservation_terms *terms,
                        struct warnings *warnings, struct error *error);
/* The ideal plan, or a new one that avoids other launches. A new plan's warnings replace those in
 * `of_plan`. */
const struct plan *reservation_plan(const struct reservation *reservation,
                                    struct warnings *of_plan);
/* Adds the NAME=VALUE strings by which a launch inside a rank finds this one. */
void reservation_add_variables(const struct reservation *reservation, struct words *variables);
/* For struct launch: gives up the seats of one job, and keeps the plan. */
void reservation_vacate(void *reservation);
/* NULL for a launch that goes without the ledger. */
struct spawn_ledger *reservation_spawn_ledger(const struct reservation *reservation);
void reservation_release(struct reservation *reservation);

#endif
