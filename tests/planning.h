/* Plans a command line as a dry run would, for the launcher's tests. Results last until the next
 * call. */
#ifndef TESTS_PLANNING_H
#define TESTS_PLANNING_H

#include "launcher/options/invocation.h"
#include "tests/results.h"

#define TWO_BY_FOUR " --topology 'pack:2 [numa(memory=1GiB)] core:4 pu:1' "
#define TWO_BY_FOUR_SMT " --topology 'pack:2 [numa(memory=1GiB)] core:4 pu:2' "
#define TOPOLOGY(name) " --topology '" TEST_TOPOLOGIES "/" name ".xml' "

#define RUN_TESTS(tests) cmocka_run_group_tests(tests, planning_start, planning_stop)

/* The tests run in an empty folder with an empty environment. */
int planning_start(void **state);
int planning_stop(void **state);

/* "srun -n 4 ...". The hosts are n1 and the launch host n0, unless the line or an allocation says
 * otherwise; the site file is site.conf. Returns NULL for a refusal. */
const struct plan *try_plan(const char *format, ...) PRINTF_LIKE(1);
const struct invocation *last_invocation(void);

#endif
