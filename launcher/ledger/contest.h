/* A launch's way to its seats: it takes turns at the ledger until it may start or has to give up,
 * waits and preempts in between, and tells the user what it is doing. */
#ifndef LAUNCHER_LEDGER_CONTEST_H
#define LAUNCHER_LEDGER_CONTEST_H

#include "launcher/job/options.h"
#include "launcher/ledger/sharing.h"
#include "launcher/ledger/turn.h"
#include "placement/model/request.h"

/* The caller fills in the first part, and zeroes the rest. */
struct contest {
    const struct job_options *job;
    const struct plan *ideal;
    struct record self;
    struct contender contender;
    long long wait_limit_ms; /* 0 for none */

    struct detour *detour; /* the outcome; NULL without a ledger */
    struct folder ledger;
    struct entry entry;
    long long wait_start_ms; /* 0 until it has to wait */
};

/* Returns 0; or -1 with an error; or an exit status, having said why. */
int contest_run(struct contest *contest, struct warnings *warnings, struct error *error);
/* Gives up the seats. */
void contest_clear(struct contest *contest);

#endif
