/* In gpus.xml, GPUs 0-1 are beside CPUs 4-7 and GPUs 2-3 beside CPUs 0-3. */
#include <string.h>

#include "tests/placement/fixture.h"

#define MODELS                                                                                     \
    .described_gpus = {{"0", "model='Tesla K80' memory=11441"},                                    \
                       {"1-3", "model='NVIDIA A100-SXM4-80GB' memory=80G"},                        \
                       {"1,3", "link=1"}}
#define LEVELS                                                                                     \
    {"LSB_GPU_REQ", "num=4:mps=yes"}, {"GPU_REQ", "num=2", .queue = "q"},                          \
        {"GPU_REQ", "num=3", .application = "a"},                                                  \
    {                                                                                              \
        "RES_REQ", "rusage[ngpus_physical=2]", .queue = "r"                                        \
    }

static const char *origin(const char *key)
{
    const struct gpu_request *request = &last_request()->gpus;
    for (int i = 0; i < request->setting_count; i++)
        if (strcmp(request->settings[i].key, key) == 0)
            return request->settings[i].origin;
    return "";
}

TEST(num_counts_for_the_host_or_the_task)
{
    assert_string_equal(gpus_of(RUN(TOPOLOGY("gpus"), .step.ranks = 2, .lsf_gpu = "num=2")), "0 1");
    assert_string_equal(gpus_of(RUN(TOPOLOGY("gpus"), .step.ranks = 2, .lsf_gpu = "NUM=2/task::")),
                        "0-1 2-3");
    assert_string_equal(gpus_of(RUN(TOPOLOGY("gpus"), .step.ranks = 2, .lsf_gpu = "num=2",
                                    .lsf_site = {{"RESOURCE_RESERVE_PER_TASK", "Y"}})),
                        "0-1 2-3");
}

TEST(model_size_and_links_choose_the_gpus)
{
    assert_string_equal(
        gpus_of(RUN(TOPOLOGY("gpus"), .step.ranks = 1, .lsf_gpu = "gmodel=TeslaK80", MODELS)), "0");
    assert_string_equal(
        gpus_of(RUN(TOPOLOGY("gpus"), .step.ranks = 1, .lsf_gpu = "gmodel=K80#12G", MODELS)), "0");
    assert_string_equal(gpus_of(RUN(TOPOLOGY("gpus"), .step.ranks = 1,
                                    .lsf_gpu = "gmodel=NVIDIAA100_SXM4_80GB", MODELS)),
                        "1");
    assert_string_equal(
        gpus_of(RUN(TOPOLOGY("gpus"), .step.ranks = 1, .lsf_gpu = "gmem=12000", MODELS)), "1");
    assert_string_equal(gpus_of(RUN(TOPOLOGY("gpus"), .step.ranks = 1, .lsf_gpu = "gmem=12000",
                                    MODELS, .lsf_site = {{"LSF_UNIT_FOR_LIMITS", "KB"}})),
                        "0");
    assert_string_equal(
        gpus_of(RUN(TOPOLOGY("gpus"), .step.ranks = 1, .lsf_gpu = "num=2:glink=yes", MODELS)),
        "1,3");
    assert_refused(RUN(TOPOLOGY("gpus"), .lsf_gpu = "num=3:nvlink=yes", MODELS),
                   "in one link group");
    assert_refused(RUN(TOPOLOGY("gpus"), .lsf_gpu = "gmodel=K80-24G", MODELS),
                   "Tesla K80, 11441 MiB");
    assert_refused(RUN(TOPOLOGY("gpus"), .lsf_gpu = "gvendor=amd", MODELS), "from AMD");
}

TEST(like_gpus_on_one_socket_are_preferred)
{
    assert_string_equal(gpus_of(RUN(TOPOLOGY("gpus"), .step.ranks = 1, .lsf_gpu = "num=2",
                                    .described_gpus = {{"0", "model=old"}})),
                        "2-3");
    assert_string_equal(gpus_of(RUN(TOPOLOGY("gpus"), .step.ranks = 1, .gpus.need.per_job = 2,
                                    .described_gpus = {{"0", "model=old"}})),
                        "0-1");
}

TEST(gtile_spreads_over_the_sockets)
{
    assert_string_equal(gpus_of(RUN(TOPOLOGY("gpus"), .step.ranks = 1, .lsf_gpu = "num=2:gtile=1")),
                        "0,2");
    assert_string_equal(
        gpus_of(RUN(TOPOLOGY("gpus"), .step.ranks = 1, .lsf_gpu = "num=3:gtile='!'")), "0-2");
    assert_string_equal(gpus_of(RUN(TOPOLOGY("gpus"), .step.ranks = 1,
                                    .resources = {"rusage[ngpus_physical=2] span[gtile=!]"})),
                        "0,2");
    assert_refused(RUN(TOPOLOGY("gpus"), .lsf_gpu = "num=3:gtile=3"), "at 3 a socket");
}

TEST(aff_and_block_pair_ranks_with_gpus)
{
    assert_string_equal(gpus_of(RUN(TOPOLOGY("gpus"), .step.ranks = 2, .cpu_bind = "map_cpu:0,4",
                                    .lsf_gpu = "num=2")),
                        "2 0");
    assert_string_equal(gpus_of(RUN(TOPOLOGY("gpus"), .step.ranks = 2, .cpu_bind = "map_cpu:0,4",
                                    .lsf_gpu = "num=2:aff=no")),
                        "0 1");
    assert_refused(RUN(TOPOLOGY("gpus"), .step.ranks = 2, .cpu_bind = "map_cpu:0,4",
                       .lsf_gpu = "num=1:aff=yes"),
                   "aff=yes forbids");
    assert_string_equal(
        gpus_of(RUN(TOPOLOGY("gpus"), .step.ranks = 4, .lsf_gpu = "num=2:block=yes")), "0 0 1 1");
    assert_string_equal(
        gpus_of(RUN(TOPOLOGY("gpus"), .step.ranks = 4, .lsf_gpu = "num=2:block=no")), "0 1 0 1");
}

TEST(exclusive_process_is_for_nvidia_and_one_process)
{
    assert_string_equal(
        gpus_of(RUN(TOPOLOGY("gpus"), .step.ranks = 1, .lsf_gpu = "mode=exclusive_process",
                    .described_gpus = {{"0", "vendor=amd"}})),
        "1");
    assert_string_equal(origin("j_exclusive"), "mode=exclusive_process");
    assert_non_null(RUN(TOPOLOGY("gpus"), .step.ranks = 2, .lsf_gpu = "mode=exclusive_process"));
    assert_mentions("add mps=yes");
}

TEST(the_strongest_level_wins_whole_unless_keys_merge)
{
    assert_string_equal(gpus_of(RUN(TOPOLOGY("gpus"), .step.ranks = 1, .lsf_site = {LEVELS})), "-");
    assert_string_equal(
        gpus_of(RUN(TOPOLOGY("gpus"), .step.ranks = 1, .lsf_gpu = "-", .lsf_site = {LEVELS})),
        "0-3");
    assert_string_equal(origin("num"), "cluster");
    assert_string_equal(
        gpus_of(RUN(TOPOLOGY("gpus"), .step.ranks = 1, .queue = "q", .lsf_site = {LEVELS})), "0-1");
    assert_string_equal(gpus_of(RUN(TOPOLOGY("gpus"), .step.ranks = 1, .queue = "q",
                                    .application = "a", .lsf_site = {LEVELS})),
                        "0-2");
    assert_string_equal(origin("num"), "application a");
    assert_string_equal(gpus_of(RUN(TOPOLOGY("gpus"), .step.ranks = 1, .queue = "q",
                                    .lsf_gpu = "mode=shared", .lsf_site = {LEVELS})),
                        "0");
    assert_string_equal(origin("num"), "default");
    assert_string_equal(
        gpus_of(RUN(TOPOLOGY("gpus"), .step.ranks = 1, .queue = "q", .lsf_gpu = "mode=shared",
                    .lsf_site = {{"GPU_REQ_MERGE", "Y"}, LEVELS})),
        "0-1");
    assert_string_equal(origin("num"), "queue q");
    assert_string_equal(origin("mode"), "job");
    assert_string_equal(origin("mps"), "cluster");
    assert_string_equal(
        gpus_of(RUN(TOPOLOGY("gpus"), .step.ranks = 1, .queue = "q", .lsf_gpu = "num=2:glink=no",
                    .lsf_site = {{"GPU_REQ_MERGE", "Y"}, {"GPU_REQ", "nvlink=yes", .queue = "q"}})),
        "0-1");
    assert_refused(RUN(TOPOLOGY("gpus"), .queue = "x", .lsf_site = {LEVELS}), "it has [queue q]");
}

TEST(res_req_counts_until_the_job_says_otherwise)
{
    assert_string_equal(
        gpus_of(RUN(TOPOLOGY("gpus"), .step.ranks = 1, .queue = "r", .lsf_site = {LEVELS})), "0-1");
    assert_string_equal(gpus_of(RUN(TOPOLOGY("gpus"), .step.ranks = 1, .queue = "r",
                                    .resources = {"rusage[ngpus_physical=1.00]", "span[hosts=1]"},
                                    .lsf_site = {LEVELS})),
                        "0");
}

TEST(only_three_keys_go_beside_gpus_in_a_resource_string)
{
    assert_string_equal(
        gpus_of(RUN(TOPOLOGY("gpus"), .step.ranks = 1, .lsf_gpu = "num=2:mode=shared:mps=no",
                    .resources = {"rusage[ngpus_physical=2]"})),
        "0-1");
    assert_string_equal(gpus_of(RUN(TOPOLOGY("gpus"), .step.ranks = 1, .lsf_gpu = "num=2:gtile=1",
                                    .resources = {"rusage[mem=1G]"})),
                        "0,2");
    assert_refused(
        RUN(TOPOLOGY("gpus"), .lsf_gpu = "gtile=1", .resources = {"rusage[ngpus_physical=2]"}),
        "the job's gtile=1 cannot be combined");
    assert_refused(RUN(TOPOLOGY("gpus"), .queue = "r", .application = "a", .lsf_site = {LEVELS}),
                   "the application a's num=3 cannot be combined");
    assert_refused(RUN(TOPOLOGY("gpus"), .resources = {"rusage[ngpus_physical=2:mps=yes]"}),
                   "give it with --gpu");
}

TEST(each_syntax_level_takes_its_own_requests)
{
    assert_string_equal(
        gpus_of(RUN(TOPOLOGY("gpus"), .step.ranks = 1, .resources = {"rusage[ngpus_shared=24]"},
                    .lsf_site = {{"LSB_GPU_NEW_SYNTAX", "n"}})),
        "0-3");
    assert_string_equal(
        gpus_of(RUN(TOPOLOGY("gpus"), .step.ranks = 1, .resources = {"rusage[ngpus_excl_p=0]"},
                    .lsf_site = {{"LSB_GPU_NEW_SYNTAX", "N"}})),
        "none");
    assert_refused(RUN(TOPOLOGY("gpus"), .lsf_gpu = "-", .lsf_site = {{"LSB_GPU_NEW_SYNTAX", "N"}}),
                   "LSB_GPU_NEW_SYNTAX=Y");
    assert_refused(RUN(TOPOLOGY("gpus"), .resources = {"rusage[ngpus_physical=1]"},
                       .lsf_site = {{"LSB_GPU_NEW_SYNTAX", "N"}}),
                   "LSB_GPU_NEW_SYNTAX=Y");
    assert_refused(RUN(TOPOLOGY("gpus"), .resources = {"rusage[ngpus_excl_t=1]"},
                       .lsf_site = {{"LSB_GPU_NEW_SYNTAX", "Y"}}),
                   "write ngpus_physical");
    assert_refused(
        RUN(TOPOLOGY("gpus"), .lsf_gpu = "gtile=1", .lsf_site = {{"LSB_GPU_NEW_SYNTAX", "Y"}}),
        "extend");
}

TEST(alternatives_are_tried_in_order)
{
    const struct plan *plan = RUN(
        TOPOLOGY("gpus"), .step.ranks = 1,
        .resources =
            {"{rusage[ngpus_physical=2:gmodel=K80]} || {rusage[ngpus_physical=3:gmodel=A100]}@10"},
        MODELS);
    assert_string_equal(gpus_of(plan), "1-3");
    assert_int_equal(plan_alternative(plan), 1);
    assert_refused(RUN(TOPOLOGY("gpus"),
                       .resources = {"{rusage[ngpus_physical=5]} || {rusage[ngpus_physical=6]}"}),
                   "alternative 2 does not fit either");
}

TEST(the_terms_of_a_compound_request_are_placed_in_order)
{
    const struct plan *plan =
        RUN(TOPOLOGY("gpus"), .hosts = "a,b", .step.ranks = 5,
            .resources = {"1*{select[ngpus>0]} + 1*{rusage[ngpus_physical=3]} + {span[ptile=2] "
                          "rusage[ngpus_physical=1/task]}"});
    assert_string_equal(hosts_of(plan), "a a a b b");
    assert_string_equal(gpus_of(plan), "none 0-2 3 0 1");
    assert_refused(RUN(TOPOLOGY("gpus"), .step.ranks = 4,
                       .resources = {"1*{select[gpuhost]} + 2*{select[gpuhost]}"}),
                   "add up to 3");
    assert_refused(
        RUN(TOPOLOGY("gpus"),
            .resources = {"1*{rusage[ngpus_physical=3]} + 1*{rusage[ngpus_physical=2]}"}),
        "term 2");
}

TEST(what_has_no_effect_here_is_named)
{
    assert_non_null(RUN(TOPOLOGY("gpus"), .step.ranks = 1, .lsf_gpu = "gpack=yes",
                        .resources = {"rusage[scratch=9] order[ut]"},
                        .lsf_site = {{"LSF_GPU_RESOURCE_IGNORE", "Y"}}));
    assert_mentions("LSF_GPU_RESOURCE_IGNORE");
    assert_mentions("rusage[scratch] has no effect");
    assert_mentions("order[] has no effect");
    assert_non_null(RUN(TOPOLOGY("gpus"), .step.ranks = 8, .resources = {"rusage[mem=1G/task]"}));
    assert_mentions("the memory of one task");
}

TEST(mistakes_are_refused)
{
    assert_refused(RUN(TOPOLOGY("gpus"), .lsf_gpu = "num=1:num=2"), "is given twice");
    assert_refused(RUN(TOPOLOGY("gpus"), .lsf_gpu = "num=1.5"), "whole number");
    assert_refused(RUN(TOPOLOGY("gpus"), .lsf_gpu = "glink=yes:nvlink=yes"), "keep one");
    assert_refused(RUN(TOPOLOGY("gpus"), .lsf_gpu = "mig=2"), "mig: not supported");
    assert_refused(RUN(TOPOLOGY("gpus"), .lsf_gpu = "mps=always"), "per_socket");
    assert_refused(RUN(TOPOLOGY("gpus"), .lsf_gpu = "-", .gpus.need.per_job = 1),
                   "both Slurm's options and LSF's");
    assert_refused(RUN(TOPOLOGY("gpus"), .resources = {"rusage[ngpus_physical=1"}),
                   "expected a section");
    assert_refused(RUN(TOPOLOGY("gpus"), .resources = {"rusage[gmem=1G]"}), "add that to rusage");
    assert_refused(RUN(TOPOLOGY("gpus"), .resources = {"rusage[ngpus_physical=1 || mem=1]"}),
                   "not supported within brackets");
    assert_refused(RUN(TOPOLOGY("gpus"), .resources = {"affinity[socket(1)]"}),
                   "-c and --cpu-bind");
    assert_refused(RUN(TOPOLOGY("gpus"), .resources = {"select[type==X86_64]"}), "expected ngpus");
    assert_refused(RUN(TOPOLOGY("gpus"), .resources = {"select[(ngpus>0]"}), "expected \")\"");
    assert_refused(RUN(TOPOLOGY("gpus"), .resources = {"{select[gpuhost]} + 1*{select[gpuhost]}"}),
                   "only the last term");
    assert_refused(
        RUN(TOPOLOGY("gpus"), .resources = {"1*{{select[gpuhost]} || {select[gpuhost]}}"}),
        "expected a section");
    assert_refused(RUN(TOPOLOGY("gpus"), .resources = {"{select[gpuhost]}@1 || {select[gpuhost]}"}),
                   "cannot follow the first");
    assert_refused(RUN(TOPOLOGY("gpus"), .resources = {"{select[gpuhost]}", "span[hosts=1]"}),
                   "a second -R");
    assert_refused(RUN(TOPOLOGY("gpus"), .resources = {"select[gpuhost] || select[ngpus>8]",
                                                       "rusage[ngpus_physical=1]"}),
                   "a second -R");
    assert_refused(RUN(TOPOLOGY("gpus"), .resources = {"rusage[mem=1G/tsak]"}),
                   "/host, /task or /job");
    assert_refused(RUN(TOPOLOGY("gpus"), .resources = {"select[hname==\"n1]"}), "a closing quote");
    assert_refused(RUN(TOPOLOGY("gpus"), .resources = {"select[hname!=]"}),
                   "a name or a number at the end");
}

TEST(settings_for_preemption_are_checked)
{
    assert_non_null(RUN(TOPOLOGY("gpus"), .step.ranks = 1, .lsf_gpu = "-", .queue = "q",
                        .application = "a",
                        .lsf_site = {{"PREEMPTABLE_RESOURCES", "licenses NGPUS_PHYSICAL"},
                                     {"PRIORITY", "80", .queue = "q"},
                                     {"RERUNNABLE", "yes", .queue = "q"},
                                     {"RERUNNABLE", "no", .application = "a"}}));
    assert_mentions("PREEMPTABLE_RESOURCES=licenses");
    const struct gpu_standing *standing = &last_request()->gpus.standing;
    assert_true(standing->preempts && !standing->preemptible);
}

TEST(only_simple_resource_strings_merge)
{
    assert_string_equal(
        gpus_of(RUN(TOPOLOGY("gpus"), .step.ranks = 1, .queue = "q",
                    .resources = {"rusage[ngpus_physical=1]"},
                    .lsf_site = {{"RES_REQ", "select[gpuhost] || select[ngpus>8]", .queue = "q"}})),
        "0");
    assert_string_equal(
        gpus_of(RUN(TOPOLOGY("gpus"), .step.ranks = 1,
                    .resources = {"select[gpuhost || ngpus>8]", "rusage[ngpus_physical=1]"})),
        "0");
}

TEST(affinity_gives_each_rank_that_many_cores_or_threads)
{
    assert_string_equal(cpus_of(RUN(.topology = "[numa] core:8 pu:2", .step.ranks = 2,
                                    .resources = {"affinity[core(2)]"})),
                        "0-3 4-7");
    assert_string_equal(cpus_of(RUN(.topology = "[numa] core:8 pu:2", .step.ranks = 2,
                                    .resources = {"affinity[thread(2)]"})),
                        "0-1 2-3");
    assert_string_equal(cpus_of(RUN(TOPOLOGY("gpus"), .step.ranks = 1, .lsf_gpu = "num=1",
                                    .resources = {"affinity[core(3)]"})),
                        "4-6");
    assert_string_equal(
        cpus_of(RUN(
            TWO_BY_FOUR, .step.ranks = 1,
            .resources = {"affinity[ Core( 1,exclusive=(core,alljobs))*3 :membind=localonly]"})),
        "0-2");
    assert_mentions("exclusive=(core,alljobs) has no effect");
    assert_mentions("membind=localonly has no effect");
    assert_refused(RUN(TWO_BY_FOUR, .resources = {"affinity[core(0)]"}), "core(N) or thread(N)");
    assert_refused(RUN(TWO_BY_FOUR, .resources = {"affinity[core(2]"}), "core(N) or thread(N)");
    assert_refused(RUN(TWO_BY_FOUR, .step.cpus_per_rank = 1, .resources = {"affinity[core(2)]"}),
                   "leave it out");
    assert_refused(RUN(TWO_BY_FOUR, .resources = {"1*{affinity[core(1)]} + 1*{affinity[core(2)]}"}),
                   "the same affinity[]");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(num_counts_for_the_host_or_the_task),
        cmocka_unit_test(model_size_and_links_choose_the_gpus),
        cmocka_unit_test(like_gpus_on_one_socket_are_preferred),
        cmocka_unit_test(gtile_spreads_over_the_sockets),
        cmocka_unit_test(aff_and_block_pair_ranks_with_gpus),
        cmocka_unit_test(exclusive_process_is_for_nvidia_and_one_process),
        cmocka_unit_test(the_strongest_level_wins_whole_unless_keys_merge),
        cmocka_unit_test(res_req_counts_until_the_job_says_otherwise),
        cmocka_unit_test(only_three_keys_go_beside_gpus_in_a_resource_string),
        cmocka_unit_test(each_syntax_level_takes_its_own_requests),
        cmocka_unit_test(alternatives_are_tried_in_order),
        cmocka_unit_test(the_terms_of_a_compound_request_are_placed_in_order),
        cmocka_unit_test(what_has_no_effect_here_is_named),
        cmocka_unit_test(mistakes_are_refused),
        cmocka_unit_test(settings_for_preemption_are_checked),
        cmocka_unit_test(only_simple_resource_strings_merge),
        cmocka_unit_test(affinity_gives_each_rank_that_many_cores_or_threads),
    };
    return RUN_TESTS(tests);
}
