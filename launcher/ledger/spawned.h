/* The record of a launch's spawned ranks. It stands beside the launch's own, which cannot be
 * replaced once ranks know its name. */
#ifndef LEDGER_SPAWNED_H
#define LEDGER_SPAWNED_H

#include "launcher/job/spawn_ledger.h"
#include "launcher/ledger/acquire.h"

struct spawned_record {
    struct spawn_ledger ledger;
    struct acquisition *launch;
    const struct plan *plan;
    struct entry entry;
    bool locked;
};

/* Borrows a launch whose seats are in the ledger. */
struct spawned_record *spawned_record_create(struct acquisition *launch);
void spawned_record_destroy(struct spawned_record *record);

#endif
