/* Runs the probe. Each launch is a "rankseat run" of its own, which a user can type again. */
#ifndef DOCTOR_LAUNCHES_H
#define DOCTOR_LAUNCHES_H

#include <jansson.h>

#include "base/words.h"

/* Returns a new object with "command", "status", "messages" and "ranks". The ranks are those of the
 * report, each with its answers under "probe". `program` is the probe and its arguments. */
json_t *probe_launch(const struct words *options, char *const *program);

/* Runs it here and as no rank. Returns its answers, as a new object. */
json_t *probe_ask(char *const *program);

#endif
