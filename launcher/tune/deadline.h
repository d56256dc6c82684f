/* What ends a search early: a signal or the budget. A running job watches the signals itself. */
#ifndef TUNE_DEADLINE_H
#define TUNE_DEADLINE_H

#include "base/error.h"

/* Catches the signals that end a job, for the rest of the process. A budget of 0 is none. */
void deadline_start(long long budget_ms);

/* LLONG_MAX without a budget. */
long long deadline_left_ms(void);
/* The first that has come, or 0. */
int deadline_signal(void);
/* For one that came while a job ran. */
void deadline_note_signal(int signal);
bool deadline_passed(void);

/* Runs a shell command that reads `input` and writes to standard error, and kills it if the search
 * ends first. Returns its exit status, or -1 with an error. */
int deadline_run_shell(const char *command, const char *input, struct error *error);

#endif
