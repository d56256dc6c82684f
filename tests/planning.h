/* Plans a command line as a dry run would, for the unit tests. Results last until the next call. */
#ifndef TESTS_PLANNING_H
#define TESTS_PLANNING_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "launcher/options/invocation.h"

#define TWO_BY_FOUR " --topology 'pack:2 [numa(memory=1GiB)] core:4 pu:1' "
#define TWO_BY_FOUR_SMT " --topology 'pack:2 [numa(memory=1GiB)] core:4 pu:2' "
#define TOPOLOGY(name) " --topology '" TEST_TOPOLOGIES "/" name ".xml' "

#define TEST(name) static void name(void **state __attribute__((unused)))
#define RUN_TESTS(tests) cmocka_run_group_tests(tests, planning_start, planning_stop)

/* The tests run in an empty folder with an empty environment. */
int planning_start(void **state);
int planning_stop(void **state);

void write_file(const char *name, const char *text);

/* "srun -n 4 ...". The hosts are n1 and the launch host n0, unless the line or an allocation says
 * otherwise; the site file is site.conf. Returns NULL for a refusal. */
const struct plan *try_plan(const char *format, ...) PRINTF_LIKE(1);
const struct invocation *last_invocation(void);
/* Its warnings, and then any error. */
const char *last_messages(void);

/* A word for each rank; each fails the test when plan is NULL. */
const char *cpus_of(const struct plan *plan);
const char *hosts_of(const struct plan *plan);
const char *gpus_of(const struct plan *plan);
const char *memory_of(const struct plan *plan);
const char *apps_of(const struct plan *plan);
const char *sets_of(const struct plan *plan);

void assert_mentions(const char *text);
void assert_refused(const struct plan *plan, const char *text);

#endif
