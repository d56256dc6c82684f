/* A plan and its messages as text that a test can compare. Each text lasts until the next call. */
#ifndef TESTS_RESULTS_H
#define TESTS_RESULTS_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "placement/model/plan.h"

#define TEST(name) static void name(void **state __attribute__((unused)))

void write_file(const char *name, const char *text);

/* For whatever makes a plan. Clears warnings; error is NULL unless the plan was refused. */
void keep_messages(struct warnings *warnings, const struct error *error);
/* The last plan's warnings, and then any error. */
const char *last_messages(void);

/* A word for each rank; each fails the test when plan is NULL. */
const char *cpus_of(const struct plan *plan);
const char *hosts_of(const struct plan *plan);
const char *gpus_of(const struct plan *plan);
const char *memory_of(const struct plan *plan);
const char *apps_of(const struct plan *plan);
const char *sets_of(const struct plan *plan);

/* The GPU variables of a rank, with "-NAME" for one that is removed. */
const char *variables_of(const struct plan *plan, int rank);

void assert_mentions(const char *text);
void assert_refused(const struct plan *plan, const char *text);

#endif
