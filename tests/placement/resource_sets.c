/* In gpus.xml, GPUs 0-1 are beside CPUs 4-7 and GPUs 2-3 beside CPUs 0-3. */
#include "tests/placement/fixture.h"

TEST(hosts_fill_in_order_up_to_the_sets_per_host)
{
    assert_string_equal(hosts_of(JSRUN(TWO_BY_FOUR_SMT, .hosts = "n[1-2]", .sets.cores = 4)),
                        "n1 n1 n2 n2");
    assert_string_equal(
        hosts_of(JSRUN(TWO_BY_FOUR_SMT, .hosts = "n[1-2]", .sets.count = 3, .sets.cores = 2)),
        "n1 n1 n1");
    assert_string_equal(
        hosts_of(JSRUN(TWO_BY_FOUR_SMT, .hosts = "n[1-2]", .sets.count = 2, .sets.per_host = 1)),
        "n1 n2");
    assert_string_equal(hosts_of(JSRUN(TWO_BY_FOUR_SMT, .hosts = "n[1-2]", .sets.count = SETS_ALL)),
                        "n1 n2");
    assert_string_equal(hosts_of(JSRUN(TWO_BY_FOUR_SMT, .hosts = "n[1-2]", .sets.count = 3,
                                       .sets.memory_mib = 1024)),
                        "n1 n1 n2");
    assert_string_equal(
        hosts_of(JSRUN(TWO_BY_FOUR_SMT, .hosts = "n[1-2]", .sets.count = 1, .excluded = "n1")),
        "n2");
}

TEST(sets_per_socket_stay_on_their_socket)
{
    assert_string_equal(
        cpus_of(JSRUN(TWO_BY_FOUR_SMT, .hosts = "n[1-2]", .sets.count = 4, .sets.per_socket = 2)),
        "0-1 2-3 8-9 10-11");
}

TEST(each_binding_cuts_the_set_its_own_way)
{
    assert_string_equal(cpus_of(JSRUN(TWO_BY_FOUR_SMT, .hosts = "n[1-2]", .sets.count = 1,
                                      .sets.cores = 4, .sets.tasks_per_set = 2)),
                        "0-1 2-3");
    assert_string_equal(
        cpus_of(JSRUN(TWO_BY_FOUR_SMT, .hosts = "n[1-2]", .sets.count = 1, .sets.cores = 4,
                      .sets.tasks_per_set = 2, .task_binding = "packed:2")),
        "0-3 4-7");
    assert_string_equal(
        cpus_of(JSRUN(TWO_BY_FOUR_SMT, .hosts = "n[1-2]", .sets.count = 1, .sets.cores = 4,
                      .sets.tasks_per_set = 2, .task_binding = "packed:smt:3")),
        "0-2 3-5");
    assert_string_equal(
        cpus_of(JSRUN(TWO_BY_FOUR_SMT, .hosts = "n[1-2]", .sets.count = 1, .sets.cores = 4,
                      .sets.tasks_per_set = 2, .task_binding = "proportional-packed:1")),
        "0-1 4-5");
    assert_string_equal(
        cpus_of(JSRUN(TWO_BY_FOUR_SMT, .hosts = "n[1-2]", .sets.count = 1, .sets.cores = 4,
                      .sets.tasks_per_set = 2, .task_binding = "rs")),
        "0-7 0-7");
    assert_string_equal(
        cpus_of(JSRUN(TWO_BY_FOUR_SMT, .hosts = "n[1-2]", .sets.per_host = 2, .sets.count = 2,
                      .sets.cores = SETS_ALL, .task_binding = "none")),
        "0-7 8-15");
}

TEST(more_tasks_than_cores_run_with_a_warning)
{
    assert_string_equal(cpus_of(JSRUN(TWO_BY_FOUR_SMT, .hosts = "n[1-2]", .sets.count = 1,
                                      .sets.cores = 2, .sets.tasks_per_set = 3)),
                        "0-1 2-3 0-1");
    assert_mentions("share a core");
}

TEST(tasks_are_dealt_over_the_sets)
{
    assert_string_equal(sets_of(JSRUN(TWO_BY_FOUR_SMT, .hosts = "n[1-2]", .sets.count = 2,
                                      .sets.cores = 4, .sets.tasks_per_set = 3)),
                        "0 0 0 1 1 1");
    assert_string_equal(
        sets_of(JSRUN(TWO_BY_FOUR_SMT, .hosts = "n[1-2]", .sets.count = 2, .sets.cores = 4,
                      .sets.tasks_per_set = 3, .dealing = "cyclic")),
        "0 1 0 1 0 1");
    assert_string_equal(
        sets_of(JSRUN(TWO_BY_FOUR_SMT, .hosts = "n[1-2]", .sets.count = 2, .sets.cores = 4,
                      .sets.tasks_per_set = 3, .dealing = "plane:2")),
        "0 0 1 1 0 1");
    assert_string_equal(sets_of(JSRUN(TWO_BY_FOUR_SMT, .hosts = "n[1-2]", .sets.count = 2,
                                      .sets.cores = 4, .sets.tasks = 5)),
                        "0 0 0 1 1");
    assert_string_equal(sets_of(JSRUN(TWO_BY_FOUR_SMT, .hosts = "n[1-2]", .sets.cores = 2,
                                      .sets.tasks_per_set = 2, .sets.tasks = 3)),
                        "0 0 1");
}

TEST(a_set_takes_the_cores_beside_its_gpus)
{
    const struct plan *plan = JSRUN(TOPOLOGY("gpus"), .sets.gpus = 1);
    assert_string_equal(gpus_of(plan), "0 1 2 3");
    assert_string_equal(cpus_of(plan), "4 5 0 1");
    assert_string_equal(cpus_of(JSRUN(TOPOLOGY("gpus"), .sets.gpus = SETS_ALL, .sets.cores = 3,
                                      .task_binding = "rs")),
                        "0-1,4");
    assert_string_equal(gpus_of(JSRUN(TOPOLOGY("gpus"), .sets.count = 1)), "none");
}

TEST(a_priority_in_capitals_is_insisted_on)
{
    assert_string_equal(cpus_of(JSRUN(TOPOLOGY("gpus"), .sets.count = 1, .sets.gpus = 1,
                                      .sets.cores = 5, .task_binding = "rs")),
                        "0,4-7");
    assert_refused(JSRUN(TOPOLOGY("gpus"), .sets.count = 1, .sets.gpus = 1, .sets.cores = 5,
                         .priority = "GPU-CPU"),
                   "not one resource set fits");
    assert_refused(JSRUN(TOPOLOGY("gpus"), .sets.count = 1, .sets.gpus = 3, .priority = "GPU-GPU"),
                   "not one resource set fits");
    assert_string_equal(cpus_of(JSRUN(TWO_BY_FOUR_SMT, .hosts = "n[1-2]", .sets.count = 2,
                                      .sets.cores = 3, .task_binding = "rs")),
                        "0-5 6-11");
    assert_string_equal(
        cpus_of(JSRUN(TWO_BY_FOUR_SMT, .hosts = "n[1-2]", .sets.count = 2, .sets.cores = 3,
                      .task_binding = "rs", .priority = "cpu-cpu")),
        "0-5 8-13");
}

TEST(a_refusal_names_the_nearest_request_that_fits)
{
    assert_refused(JSRUN(TWO_BY_FOUR_SMT, .hosts = "n[1-2]", .sets.count = 5, .sets.cores = 4),
                   "-n 4 would");
    assert_refused(JSRUN(TWO_BY_FOUR_SMT, .hosts = "n[1-2]", .sets.per_host = 3, .sets.cores = 4),
                   "-c 2 would fit");
    assert_refused(JSRUN(TWO_BY_FOUR_SMT, .hosts = "n[1-2]", .sets.count = 11, .sets.per_host = 2),
                   "-n 4 would fit");
    assert_refused(JSRUN(TOPOLOGY("gpus"), .sets.per_socket = 3, .sets.gpus = 1), "-K 2 would fit");
    assert_refused(JSRUN(TWO_BY_FOUR_SMT, .hosts = "n[1-2]", .sets.count = 3, .sets.per_host = 2),
                   "must divide");
    assert_refused(JSRUN(TWO_BY_FOUR_SMT, .hosts = "n[1-2]", .sets.count = 1,
                         .sets.tasks_per_set = 2, .sets.tasks = 3),
                   "-p 2 would");
    assert_refused(
        JSRUN(TWO_BY_FOUR_SMT, .hosts = "n[1-2]", .sets.count = 1, .task_binding = "packed:2"),
        "raise -c");
    assert_refused(JSRUN(TOPOLOGY("gpus"), .sets.gpus = 5), "-g 4 would fit");
}

TEST(each_set_takes_a_slot)
{
    assert_string_equal(hosts_of(JSRUN(TWO_BY_FOUR, .hosts = "a:2,b:1")), "a a b");
    assert_string_equal(hosts_of(JSRUN(TWO_BY_FOUR, .hosts = "a:1", .sets.tasks_per_set = 2)),
                        "a a");
    assert_refused(JSRUN(TWO_BY_FOUR, .hosts = "a:2,b:1", .sets.per_host = 2),
                   "the job has 1 slot there");
    assert_refused(JSRUN(TWO_BY_FOUR, .hosts = "a slots=1 max_slots=1", .sets.tasks_per_set = 2),
                   "max_slots");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hosts_fill_in_order_up_to_the_sets_per_host),
        cmocka_unit_test(sets_per_socket_stay_on_their_socket),
        cmocka_unit_test(each_binding_cuts_the_set_its_own_way),
        cmocka_unit_test(more_tasks_than_cores_run_with_a_warning),
        cmocka_unit_test(tasks_are_dealt_over_the_sets),
        cmocka_unit_test(a_set_takes_the_cores_beside_its_gpus),
        cmocka_unit_test(a_priority_in_capitals_is_insisted_on),
        cmocka_unit_test(a_refusal_names_the_nearest_request_that_fits),
        cmocka_unit_test(each_set_takes_a_slot),
    };
    return RUN_TESTS(tests);
}
