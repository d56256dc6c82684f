#include "tests/planning.h"

static const struct plan *smt(const char *options)
{
    return try_plan("jsrun --hosts n[1-2]" TWO_BY_FOUR_SMT "%s", options);
}

/* GPUs 0-1 are beside CPUs 4-7, and GPUs 2-3 beside CPUs 0-3. */
static const struct plan *with_gpus(const char *options)
{
    return try_plan("jsrun" TOPOLOGY("gpus") "%s", options);
}

TEST(hosts_fill_in_order_up_to_the_sets_per_host)
{
    assert_string_equal(hosts_of(smt("-c 4")), "n1 n1 n2 n2");
    assert_string_equal(hosts_of(smt("-n 3 -c 2")), "n1 n1 n1");
    assert_string_equal(hosts_of(smt("-n 2 -r 1")), "n1 n2");
    assert_string_equal(hosts_of(smt("-n ALL_HOSTS")), "n1 n2");
    assert_string_equal(hosts_of(smt("-n 3 -m 1024")), "n1 n1 n2");
    assert_string_equal(hosts_of(smt("-n 1 -x n1")), "n2");
}

TEST(sets_per_socket_stay_on_their_socket)
{
    assert_string_equal(cpus_of(smt("-n 4 -K 2")), "0-1 2-3 8-9 10-11");
}

TEST(each_binding_cuts_the_set_its_own_way)
{
    assert_string_equal(cpus_of(smt("-n 1 -c 4 -a 2")), "0-1 2-3");
    assert_string_equal(cpus_of(smt("-n 1 -c 4 -a 2 -b packed:2")), "0-3 4-7");
    assert_string_equal(cpus_of(smt("-n 1 -c 4 -a 2 -b packed:smt:3")), "0-2 3-5");
    assert_string_equal(cpus_of(smt("-n 1 -c 4 -a 2 -b proportional-packed:1")), "0-1 4-5");
    assert_string_equal(cpus_of(smt("-n 1 -c 4 -a 2 -b rs")), "0-7 0-7");
    assert_string_equal(cpus_of(smt("-r 2 -n 2 -c ALL_CPUS -b none")), "0-7 8-15");
}

TEST(more_tasks_than_cores_run_with_a_warning)
{
    assert_string_equal(cpus_of(smt("-n 1 -c 2 -a 3")), "0-1 2-3 0-1");
    assert_mentions("share a core");
}

TEST(tasks_are_dealt_over_the_sets)
{
    assert_string_equal(sets_of(smt("-n 2 -c 4 -a 3")), "0 0 0 1 1 1");
    assert_string_equal(sets_of(smt("-n 2 -c 4 -a 3 -d cyclic")), "0 1 0 1 0 1");
    assert_string_equal(sets_of(smt("-n 2 -c 4 -a 3 -d plane:2")), "0 0 1 1 0 1");
    assert_string_equal(sets_of(smt("-n 2 -c 4 -p 5")), "0 0 0 1 1");
    assert_string_equal(sets_of(smt("-c 2 -a 2 -p 3")), "0 0 1");
}

TEST(a_set_takes_the_cores_beside_its_gpus)
{
    const struct plan *plan = with_gpus("-g 1");
    assert_string_equal(gpus_of(plan), "0 1 2 3");
    assert_string_equal(cpus_of(plan), "4 5 0 1");
    assert_string_equal(cpus_of(with_gpus("-g ALL_GPUS -c 3 -b rs")), "0-1,4");
    assert_string_equal(gpus_of(with_gpus("-n 1")), "none");
}

TEST(a_priority_in_capitals_is_insisted_on)
{
    assert_string_equal(cpus_of(with_gpus("-n 1 -g 1 -c 5 -b rs")), "0,4-7");
    assert_refused(with_gpus("-n 1 -g 1 -c 5 -l GPU-CPU"), "not one resource set fits");
    assert_refused(with_gpus("-n 1 -g 3 -l GPU-GPU"), "not one resource set fits");
    assert_string_equal(cpus_of(smt("-n 2 -c 3 -b rs")), "0-5 6-11");
    assert_string_equal(cpus_of(smt("-n 2 -c 3 -b rs -l cpu-cpu")), "0-5 8-13");
}

TEST(a_refusal_names_the_nearest_request_that_fits)
{
    assert_refused(smt("-n 5 -c 4"), "-n 4 would");
    assert_refused(smt("-r 3 -c 4"), "-c 2 would fit");
    assert_refused(smt("-n 11 -r 2"), "-n 4 would fit");
    assert_refused(with_gpus("-K 3 -g 1"), "-K 2 would fit");
    assert_refused(smt("-n 3 -r 2"), "must divide");
    assert_refused(smt("-n 1 -a 2 -p 3"), "-p 2 would");
    assert_refused(smt("-n 1 -b packed:2"), "raise -c");
    assert_refused(with_gpus("-g 5"), "-g 4 would fit");
}

TEST(each_set_takes_a_slot)
{
    assert_string_equal(hosts_of(try_plan("jsrun" TWO_BY_FOUR "--hosts a:2,b:1")), "a a b");
    assert_string_equal(hosts_of(try_plan("jsrun" TWO_BY_FOUR "--hosts a:1 -a 2")), "a a");
    assert_refused(try_plan("jsrun" TWO_BY_FOUR "--hosts a:2,b:1 -r 2"),
                   "the job has 1 slot there");
    assert_refused(try_plan("jsrun" TWO_BY_FOUR "--hosts 'a slots=1 max_slots=1' -a 2"),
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
