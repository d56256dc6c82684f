/* Writes a plan in the form that the command line asks for. */
#ifndef COMMANDS_SHOW_H
#define COMMANDS_SHOW_H

#include <stdio.h>

#include "launcher/options/invocation.h"

void show_plan(const struct invocation *invocation, const struct plan *plan,
               const struct faults *faults, FILE *out, struct warnings *warnings);
/* The files of --erf_output and its kin. */
int show_save_plan(const struct invocation *invocation, const struct plan *plan,
                   struct warnings *warnings, struct error *error);

#endif
