#include <string.h>

#include "base/sets.h"
#include "tests/placement/fixture.h"

static const struct plan *plan_erf(const char *text)
{
    return ERF(TWO_BY_FOUR_SMT, .hosts = "n[1-2]", .erf = text);
}

static const struct plan *gpu_erf(const char *text)
{
    return ERF(TOPOLOGY("gpus"), .erf = text);
}

TEST(ranks_take_the_groups_in_the_order_written)
{
    assert_string_equal(cpus_of(plan_erf("4 : {host: 1; cpu: {8:3},{0,2-3},5,6-7}")),
                        "8-10 0,2-3 5 6-7");
    assert_string_equal(cpus_of(plan_erf("rank: {2,0},1 : {host: 1; cpu: {0},{1},{2}}")), "1 2 0");
}

TEST(spare_groups_belong_to_the_set)
{
    const struct plan *plan = plan_erf("1 : {host: 1; cpu: {0},{4-5}}");
    assert_string_equal(cpus_of(plan), "0");
    assert_string_equal(set_brief(plan_seat(plan, 0)->binding->set_cpus).text, "0,4-5");
}

TEST(hosts_are_ids_names_ranges_or_all)
{
    assert_string_equal(hosts_of(plan_erf("1 : {host: 2,0-1; cpu: 0}")), "n2 n0 n1");
    assert_string_equal(hosts_of(plan_erf("1 : {hosts: *; cpu: 0}")), "n1 n2");
    assert_string_equal(hosts_of(plan_erf("1 : {hostname: {N2.site.org, n[0-1]}; cpu: 0}")),
                        "n2 n0 n1");
}

TEST(on_one_machine_hosts_0_and_1_are_checked_as_one)
{
    assert_refused(ERF(TWO_BY_FOUR, .hosts = "n0", .erf = "1 : {host: 0,1; cpu: 0}"), "overlaps");
}

TEST(distributions_deal_over_the_sets_and_skip_full_ones)
{
    const char *sets =
        "1 : {host: 1; cpu: 0}\n4 : {host: 2; cpu: 0,1,2,3}\n3 : {host: 0; cpu: 0,1,2}\n";
    assert_string_equal(sets_of(plan_erf(sets)), "0 1 1 1 1 2 2 2");
    assert_string_equal(
        sets_of(ERF(TWO_BY_FOUR, .hosts = "n[1-2]", .dealing = "cyclic", .erf = sets)),
        "0 1 2 1 2 1 2 1");
    assert_string_equal(
        sets_of(plan_erf("launch_distribution: plane:2\n3 : {host: *; cpu: 0,1,2}")),
        "0 0 1 1 0 1");
}

TEST(logical_numbers_close_the_gaps_that_physical_ones_keep)
{
    assert_string_equal(cpus_of(ERF(TOPOLOGY("uneven"), .erf = "2 : {host: 1; cpu: {1:2},{5-6}}")),
                        "1,8 5,13");
    assert_string_equal(cpus_of(ERF(TOPOLOGY("uneven"),
                                    .erf = "cpu_index_using: physical\n1 : {host: 1; cpu: {2:3}}")),
                        "2,5,8");
}

TEST(memory_ranges_bind_to_the_nodes_that_they_touch)
{
    assert_string_equal(
        memory_of(plan_erf("4 : {host: 1; cpu: 0,1,2,3; mem: {0-99},{1100:10},{1023-1024},*}")),
        "bind:0 bind:1 bind:0-1 default:0-1");
}

TEST(a_set_without_gpus_has_none)
{
    assert_string_equal(
        gpus_of(gpu_erf("1 : {host: 1; cpu: 0}\n2 : {host: 1; cpu: 1,2; gpu: {0},{3}}")),
        "none 0,3 0,3");
    assert_string_equal(gpus_of(plan_erf("1 : {host: 1; cpu: 0; gpu: *}")), "none");
}

TEST(app_lines_are_split_as_a_shell_would)
{
    const struct plan *plan =
        plan_erf("app 0: a\napp 1 : ./b 'x  y' \"q\\\"$HOME\" c\\ d#e # note\n"
                 "1 : {host: 1; cpu: 0} : app 1\n1 : {host: 1; cpu: 1}");
    assert_string_equal(apps_of(plan), "1 0");
    const struct words *words = plan_app(plan, 1);
    assert_int_equal(words->count, 4);
    assert_string_equal(words->list[1], "x  y");
    assert_string_equal(words->list[2], "q\"$HOME");
    assert_string_equal(words->list[3], "c d#e");
}

TEST(app_0_may_come_from_the_command_line_but_not_differ_from_it)
{
    const struct plan *plan =
        ERF(TWO_BY_FOUR, .program = "first", .erf = "app 1: second\n1 : {host: 1; cpu: 0}");
    assert_string_equal(plan_app(plan, 0)->list[0], "first");
    assert_refused(
        ERF(TWO_BY_FOUR, .program = "other", .erf = "app 0: first\n1 : {host: 1; cpu: 0}"),
        "job.erf:1:8:");
}

TEST(a_file_reads_the_same_however_it_was_saved)
{
    static const char *const files[] = {
        "\xEF\xBB\xBFRANK:\t1 :{ Host : 1 ;CPU: { 2 - 3 }; }\r\n\r\n# note\r\nrank: 0: {host: 1; "
        "cpu: 4} # more",
        "rank: 1: {host: 1; cpu: {2-3}}\rrank: 0: {host: 1; cpu: 4}\r",
        "rank:\xC2\xA0"
        "1: {host: 1; cpu: {2-3}}\nrank: 0: {host: 1; cpu: 4}\nCPU-Index-Using : Logical\n",
    };
    for (int i = 0; i < LENGTH(files); i++)
        assert_string_equal(cpus_of(plan_erf(files[i])), "4 2-3");
}

TEST(one_line_a_rank_makes_one_set)
{
    assert_string_equal(
        sets_of(gpu_erf("rank: 0: {host: 1; cpu: {0},{1}; gpu: {0,1}; mem: {0-9}}\n"
                        "rank: 1: {host: 1; cpu: {4}}\n"
                        "rank: 2: {host: 1; cpu: {1},{0}; gpu: {0,1}; mem: {0-9}}\n")),
        "0 1 0");
}

TEST(each_check_follows_its_policy)
{
    static const struct {
        const char *key, *sets;
    } checks[] = {
        {"overlapping-rs", "1 : {host: 1; cpu: {0},{2}}\n1 : {host: 1; cpu: {1},{2}}"},
        {"overlapping_rs", "1 : {host: 1; cpu: 4; gpu: {0,1}}\n1 : {host: 1; cpu: 1; gpu: {1,2}}"},
        {"oversubscribe-mem: allow\noverlapping-rs",
         "1 : {host: 1; cpu: 0; mem: {0-9}}\n1 : {host: 1; cpu: 1; mem: {9-20}}"},
        {"oversubscribe-cpu", "2 : {host: 1; cpu: {0-1},{1-2}}"},
        {"oversubscribe-gpu", "2 : {host: 1; cpu: 0,1; gpu: 2}"},
        {"oversubscribe-mem", "2 : {host: 1; cpu: 0,1; mem: {0-9},{5-20}}"},
        {"skip-missing-cpus", "1 : {host: 1; cpu: {6:3}}"},
        {"skip_missing_gpu", "1 : {host: 1; cpu: 0; gpu: {3-4}}"},
        {"skip_missing_mem", "1 : {host: 1; cpu: 0; mem: {2000-2048}}"},
    };
    for (int i = 0; i < LENGTH(checks); i++) {
        char text[256];
        assert_refused(gpu_erf(checks[i].sets), ": allow\"");
        snprintf(text, sizeof text, "%s: warn\n%s", checks[i].key, checks[i].sets);
        assert_non_null(gpu_erf(text));
        assert_mentions("warning");
        snprintf(text, sizeof text, "%s: allow\n%s", checks[i].key, checks[i].sets);
        assert_non_null(gpu_erf(text));
        assert_string_equal(last_messages(), "");
    }
}

TEST(ranks_may_outnumber_shared_gpus_unless_the_policy_is_written_out)
{
    assert_non_null(gpu_erf("3 : {host: 1; cpu: 0,1,2; gpu: {0,1}}"));
    assert_refused(gpu_erf("oversubscribe-gpu: error\n3 : {host: 1; cpu: 0,1,2; gpu: {0,1}}"),
                   "more ranks");
    assert_non_null(
        gpu_erf("oversubscribe-gpu: error\noverlapping-rs: allow\n"
                "2 : {host: 1; cpu: 0,1; gpu: *}\n2 : {host: 1; cpu: 2,3; gpu: {0,1}}"));
}

TEST(a_warning_is_given_once)
{
    assert_non_null(
        plan_erf("oversubscribe-cpu: warn\n9 : {host: *; cpu: 0}\n9 : {host: *; cpu: 1}"));
    assert_mentions("job.erf:2:20: warning");
    assert_mentions("also at job.erf:3");
    assert_null(strstr(strstr(last_messages(), "warning") + 1, "warning"));
}

TEST(a_message_gives_the_place_the_fact_and_the_way_out)
{
    assert_null(plan_erf("\n  rank: 0 : { host: 2; cpu: {14:2},{16} }\n"));
    assert_string_equal(last_messages(),
                        "job.erf:2:37: CPU 16 does not exist on n2, whose logical CPUs are 0-15\n"
                        "    rank: 0 : { host: 2; cpu: {14:2},{16} }\n"
                        "                                      ^\n"
                        "  to leave out missing CPUs, add \"skip-missing-cpus: allow\"");
}

TEST(mistakes_are_refused_at_their_place)
{
    static const char *const mistakes[][2] = {
        {"", ":1:1: the file has no resource set"},
        {"1 : {host: 1; cpu: {3-1}}", ":1:21: a range must increase"},
        {"1 : {host: 1; cpu: {0:0}}", ":1:21: a depth"},
        {"1 : {host: 1; cpu: {1,2:2}}", ":1:23: a depth must be a group by itself"},
        {"1 : {host: 1; cpu: 0; cpu: 1}", ":1:23: cpu is given twice"},
        {"1 : {host: 1; cpu: 0; gpu: {}}", ":1:29: a group cannot be empty"},
        {"1 : {host: 1; cpu: 0} : app 1", ":1:29: there is no app 1"},
        {"1 : {host: 1; cpu: 0} x", ":1:23: expected the end of the line"},
        {"1 : {host: 1 cpu: 0}", ":1:14: expected \";\""},
        {"1 : {host: 1; cpu: {0\xE2\x80\x93"
         "3}}",
         "not plain ASCII"},
        {"1 : {host: *,1; cpu: 0}", ":1:12: \"*\""},
        {"1 : {host: 3; cpu: 0}", ":1:12: there is no host 3"},
        {"1 : {host: n7; cpu: 0}", ":1:12: n7 is not among"},
        {"rank: 0 : {host: *; cpu: 0}", ":1:18: a \"rank:\" line can name only one host"},
        {"rank: 0,0 : {host: 1; cpu: 0,1}", ":1:9: rank 0 already has a seat"},
        {"rank: 1 : {host: 1; cpu: 0}", ":1:7: rank 0 has no seat"},
        {"rank: 0 : {host: 1; cpu: 0}\n1 : {host: 1; cpu: 1}", ":2:1: counts of ranks and"},
        {"app 0: a 'b\n1 : {host: 1; cpu: 0}", ":1:10: this quote"},
        {"overlap: allow", ":1:1: expected a count"},
        {"overlapping-rs: allow\noverlapping_rs: warn", ":2:1: overlapping-rs has another value"},
        {"skip-missing-cpus: allow\n1 : {host: 1; cpu: {99}}",
         ":2:21: every CPU of this group is missing"},
    };
    for (int i = 0; i < LENGTH(mistakes); i++)
        assert_refused(plan_erf(mistakes[i][0]), mistakes[i][1]);
}

TEST(huge_numbers_cost_nothing)
{
    assert_refused(plan_erf("rank: 0-4000000000 : {host: 1; cpu: *}"), "16777216 ranks");
    assert_refused(plan_erf("rank: 0-16777216 : {host: 1; cpu: *}"), "16777216 ranks");
    assert_refused(plan_erf("9000000 : {host: *; cpu: *}"), "16777216 ranks");
    assert_refused(plan_erf("1 : {host: n[1-2000000000]; cpu: *}"), "16777216 hosts");
    assert_string_equal(cpus_of(plan_erf("skip-missing-cpus: allow\ncpu_index_using: physical\n1 : "
                                         "{host: 1; cpu: {14-2000000000}}")),
                        "14-15");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ranks_take_the_groups_in_the_order_written),
        cmocka_unit_test(spare_groups_belong_to_the_set),
        cmocka_unit_test(hosts_are_ids_names_ranges_or_all),
        cmocka_unit_test(on_one_machine_hosts_0_and_1_are_checked_as_one),
        cmocka_unit_test(distributions_deal_over_the_sets_and_skip_full_ones),
        cmocka_unit_test(logical_numbers_close_the_gaps_that_physical_ones_keep),
        cmocka_unit_test(memory_ranges_bind_to_the_nodes_that_they_touch),
        cmocka_unit_test(a_set_without_gpus_has_none),
        cmocka_unit_test(app_lines_are_split_as_a_shell_would),
        cmocka_unit_test(app_0_may_come_from_the_command_line_but_not_differ_from_it),
        cmocka_unit_test(a_file_reads_the_same_however_it_was_saved),
        cmocka_unit_test(one_line_a_rank_makes_one_set),
        cmocka_unit_test(each_check_follows_its_policy),
        cmocka_unit_test(ranks_may_outnumber_shared_gpus_unless_the_policy_is_written_out),
        cmocka_unit_test(a_warning_is_given_once),
        cmocka_unit_test(a_message_gives_the_place_the_fact_and_the_way_out),
        cmocka_unit_test(mistakes_are_refused_at_their_place),
        cmocka_unit_test(huge_numbers_cost_nothing),
    };
    return RUN_TESTS(tests);
}
