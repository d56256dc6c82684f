/* Launches inside launches. One that a rank starts has its parent's seats to itself, and minds only
 * what else runs inside that parent. */
#ifndef LAUNCHER_LEDGER_LINEAGE_H
#define LAUNCHER_LEDGER_LINEAGE_H

#include "launcher/ledger/record.h"

/* This process's among the launches that hold seats, for the caller to free. */
char *lineage_find(const struct records *holders);
/* Names the record of the launch that has started a rank, also through an engine. */
#define PARENT_VARIABLE "RANKSEAT_BOOKING"

bool lineage_within(const char *lineage, const char *outer);
bool lineage_includes(const char *lineage, const char *record_name);

/* When this process was forked, in ticks since boot. With its pid, that puts the lines of a script
 * in their order, however they overtake each other while starting. */
long long lineage_birth(void);

#endif
