/* In gpus.xml, GPUs 0-1 are beside CPUs 4-7 and GPUs 2-3 beside CPUs 0-3. */
#include <stdlib.h>
#include <string.h>

#include "tests/planning.h"

#define MODELS                                                                                     \
    "GPU0=model='Tesla K80' memory=11441\nGPU1-3=model='NVIDIA A100-SXM4-80GB' "                   \
    "memory=80G\nGPU1,3=link=1\n"
#define LEVELS                                                                                     \
    "LSB_GPU_REQ=num=4:mps=yes\n[queue q]\nGPU_REQ=\"num=2\"\n[application "                       \
    "a]\nGPU_REQ=num=3\n[queue r]\nRES_REQ=rusage[ngpus_physical=2]\n"

static const struct plan *lsf(const char *site, const char *options)
{
    write_file("site.conf", site);
    return try_plan("run" TOPOLOGY("gpus") "%s", options);
}

static const char *one_rank(const char *site, const char *options)
{
    char *line = alloc_printf("-n 1 %s", options);
    const struct plan *plan = lsf(site, line);
    free(line);
    return gpus_of(plan);
}

static const char *origin(const char *key)
{
    const struct gpu_request *request = &last_invocation()->request.gpus;
    for (int i = 0; i < request->setting_count; i++)
        if (strcmp(request->settings[i].key, key) == 0)
            return request->settings[i].origin;
    return "";
}

TEST(num_counts_for_the_host_or_the_task)
{
    assert_string_equal(gpus_of(lsf("", "-n 2 --gpu num=2")), "0 1");
    assert_string_equal(gpus_of(lsf("", "-n 2 --gpu NUM=2/task::")), "0-1 2-3");
    assert_string_equal(gpus_of(lsf("RESOURCE_RESERVE_PER_TASK=Y", "-n 2 --gpu num=2")), "0-1 2-3");
}

TEST(model_size_and_links_choose_the_gpus)
{
    assert_string_equal(one_rank(MODELS, "--gpu gmodel=TeslaK80"), "0");
    assert_string_equal(one_rank(MODELS, "--gpu gmodel=K80#12G"), "0");
    assert_string_equal(one_rank(MODELS, "--gpu gmodel=NVIDIAA100_SXM4_80GB"), "1");
    assert_string_equal(one_rank(MODELS, "--gpu gmem=12000"), "1");
    assert_string_equal(one_rank("LSF_UNIT_FOR_LIMITS=KB\n" MODELS, "--gpu gmem=12000"), "0");
    assert_string_equal(one_rank(MODELS, "--gpu num=2:glink=yes"), "1,3");
    assert_refused(lsf(MODELS, "--gpu num=3:nvlink=yes"), "in one link group");
    assert_refused(lsf(MODELS, "--gpu gmodel=K80-24G"), "Tesla K80, 11441 MiB");
    assert_refused(lsf(MODELS, "--gpu gvendor=amd"), "from AMD");
}

TEST(like_gpus_on_one_socket_are_preferred)
{
    assert_string_equal(one_rank("GPU0=model=old\n", "--gpu num=2"), "2-3");
    assert_string_equal(one_rank("GPU0=model=old\n", "--gpus=2"), "0-1");
}

TEST(gtile_spreads_over_the_sockets)
{
    assert_string_equal(one_rank("", "--gpu num=2:gtile=1"), "0,2");
    assert_string_equal(one_rank("", "--gpu \"num=3:gtile='!'\""), "0-2");
    assert_string_equal(one_rank("", "-R 'rusage[ngpus_physical=2] span[gtile=!]'"), "0,2");
    assert_refused(lsf("", "--gpu num=3:gtile=3"), "at 3 a socket");
}

TEST(aff_and_block_pair_ranks_with_gpus)
{
    assert_string_equal(gpus_of(lsf("", "-n 2 --cpu-bind=map_cpu:0,4 --gpu num=2")), "2 0");
    assert_string_equal(gpus_of(lsf("", "-n 2 --cpu-bind=map_cpu:0,4 --gpu num=2:aff=no")), "0 1");
    assert_refused(lsf("", "-n 2 --cpu-bind=map_cpu:0,4 --gpu num=1:aff=yes"), "aff=yes forbids");
    assert_string_equal(gpus_of(lsf("", "-n 4 --gpu num=2:block=yes")), "0 0 1 1");
    assert_string_equal(gpus_of(lsf("", "-n 4 --gpu num=2:block=no")), "0 1 0 1");
}

TEST(exclusive_process_is_for_nvidia_and_one_process)
{
    assert_string_equal(one_rank("GPU0=vendor=amd", "--gpu mode=exclusive_process"), "1");
    assert_string_equal(origin("j_exclusive"), "mode=exclusive_process");
    assert_non_null(lsf("", "-n 2 --gpu mode=exclusive_process"));
    assert_mentions("add mps=yes");
}

TEST(the_strongest_level_wins_whole_unless_keys_merge)
{
    assert_string_equal(one_rank(LEVELS, ""), "-");
    assert_string_equal(one_rank(LEVELS, "--gpu -"), "0-3");
    assert_string_equal(origin("num"), "cluster");
    assert_string_equal(one_rank(LEVELS, "--queue q"), "0-1");
    assert_string_equal(one_rank(LEVELS, "--queue q --app-profile a"), "0-2");
    assert_string_equal(origin("num"), "application a");
    assert_string_equal(one_rank(LEVELS, "--queue q --gpu mode=shared"), "0");
    assert_string_equal(origin("num"), "default");
    assert_string_equal(one_rank("GPU_REQ_MERGE=Y\n" LEVELS, "--queue q --gpu mode=shared"), "0-1");
    assert_string_equal(origin("num"), "queue q");
    assert_string_equal(origin("mode"), "job");
    assert_string_equal(origin("mps"), "cluster");
    assert_string_equal(one_rank("GPU_REQ_MERGE=Y\n[queue q]\nGPU_REQ=nvlink=yes",
                                 "--queue q --gpu num=2:glink=no"),
                        "0-1");
    assert_refused(lsf(LEVELS, "--queue x"), "it has [queue q]");
}

TEST(res_req_counts_until_the_job_says_otherwise)
{
    assert_string_equal(one_rank(LEVELS, "--queue r"), "0-1");
    assert_string_equal(
        one_rank(LEVELS, "--queue r -R 'rusage[ngpus_physical=1.00]' -R 'span[hosts=1]'"), "0");
}

TEST(only_three_keys_go_beside_gpus_in_a_resource_string)
{
    assert_string_equal(
        one_rank("", "-R 'rusage[ngpus_physical=2]' --gpu num=2:mode=shared:mps=no"), "0-1");
    assert_string_equal(one_rank("", "-R 'rusage[mem=1G]' --gpu num=2:gtile=1"), "0,2");
    assert_refused(lsf("", "-R 'rusage[ngpus_physical=2]' --gpu gtile=1"),
                   "the job's gtile=1 cannot stand");
    assert_refused(lsf(LEVELS, "--queue r --app-profile a"),
                   "the application a's num=3 cannot stand");
    assert_refused(lsf("", "-R 'rusage[ngpus_physical=2:mps=yes]'"), "give it with --gpu");
}

TEST(each_syntax_level_takes_its_own_requests)
{
    assert_string_equal(one_rank("LSB_GPU_NEW_SYNTAX=n", "-R 'rusage[ngpus_shared=24]'"), "0-3");
    assert_string_equal(one_rank("LSB_GPU_NEW_SYNTAX=N", "-R 'rusage[ngpus_excl_p=0]'"), "none");
    assert_refused(lsf("LSB_GPU_NEW_SYNTAX=N", "--gpu -"), "LSB_GPU_NEW_SYNTAX=Y");
    assert_refused(lsf("LSB_GPU_NEW_SYNTAX=N", "-R 'rusage[ngpus_physical=1]'"),
                   "LSB_GPU_NEW_SYNTAX=Y");
    assert_refused(lsf("LSB_GPU_NEW_SYNTAX=Y", "-R 'rusage[ngpus_excl_t=1]'"),
                   "write ngpus_physical");
    assert_refused(lsf("LSB_GPU_NEW_SYNTAX=Y", "--gpu gtile=1"), "extend");
}

TEST(alternatives_are_tried_in_order)
{
    const struct plan *plan = lsf(MODELS, "-n 1 -R '{rusage[ngpus_physical=2:gmodel=K80]} || "
                                          "{rusage[ngpus_physical=3:gmodel=A100]}@10'");
    assert_string_equal(gpus_of(plan), "1-3");
    assert_int_equal(plan_alternative(plan), 1);
    assert_refused(lsf("", "-R '{rusage[ngpus_physical=5]} || {rusage[ngpus_physical=6]}'"),
                   "nor does alternative 2");
}

TEST(the_terms_of_a_compound_request_are_placed_in_order)
{
    const struct plan *plan =
        lsf("", "--hosts a,b -n 5 -R '1*{select[ngpus>0]} + 1*{rusage[ngpus_physical=3]} + "
                "{span[ptile=2] rusage[ngpus_physical=1/task]}'");
    assert_string_equal(hosts_of(plan), "a a a b b");
    assert_string_equal(gpus_of(plan), "none 0-2 3 0 1");
    assert_refused(lsf("", "-n 4 -R '1*{select[gpuhost]} + 2*{select[gpuhost]}'"), "add up to 3");
    assert_refused(lsf("", "-R '1*{rusage[ngpus_physical=3]} + 1*{rusage[ngpus_physical=2]}'"),
                   "term 2");
}

TEST(select_chooses_among_the_hosts)
{
    const char *site = "[node b]\n" MODELS;
    assert_string_equal(
        hosts_of(
            lsf(site, "--hosts a,b -n 1 -R 'select[gpu_model0==TeslaK80 && gpu_mtotal1>=80G]'")),
        "b");
    assert_string_equal(
        hosts_of(lsf(site, "--hosts a,b,c -n 2 -R 'select[!(hname=b || ngpus<4)]'")), "a c");
    assert_refused(lsf("", "-R 'select[!gpuhost]'"), "does not meet select[!gpuhost]");
}

TEST(what_has_no_effect_here_is_named)
{
    assert_non_null(
        lsf("LSF_GPU_RESOURCE_IGNORE=Y", "-n 1 --gpu gpack=yes -R 'rusage[scratch=9] order[ut]'"));
    assert_mentions("LSF_GPU_RESOURCE_IGNORE");
    assert_mentions("rusage[scratch] has no effect");
    assert_mentions("order[] has no effect");
    assert_non_null(lsf("", "-n 8 -R 'rusage[mem=1G/task]'"));
    assert_mentions("the memory of one task");
}

TEST(mistakes_are_refused)
{
    static const char *const mistakes[][2] = {
        {"--gpu num=1:num=2", "stands twice"},
        {"--gpu num=1.5", "whole number"},
        {"--gpu glink=yes:nvlink=yes", "keep one"},
        {"--gpu mig=2", "mig: not supported"},
        {"--gpu mps=always", "per_socket"},
        {"--gpu - --gpus=1", "both Slurm's and LSF's"},
        {"-R 'rusage[ngpus_physical=1'", "expected a section"},
        {"-R 'rusage[gmem=1G]'", "add that to rusage"},
        {"-R 'rusage[ngpus_physical=1 || mem=1]'", "not supported within brackets"},
        {"-R 'affinity[core(1)]'", "-c and --cpu-bind"},
        {"-R 'select[type==X86_64]'", "expected ngpus"},
        {"-R 'select[(ngpus>0]'", "expected \")\""},
        {"-R '{select[gpuhost]} + 1*{select[gpuhost]}'", "only the last term"},
        {"-R '1*{{select[gpuhost]} || {select[gpuhost]}}'", "expected a section"},
        {"-R '{select[gpuhost]}@1 || {select[gpuhost]}'", "never follows the first"},
        {"-R '{select[gpuhost]}' -R 'span[hosts=1]'", "a second -R"},
        {"-R 'select[gpuhost] || select[ngpus>8]' -R 'rusage[ngpus_physical=1]'", "a second -R"},
        {"-R 'rusage[mem=1G/tsak]'", "/host, /task or /job"},
        {"-R 'select[hname==\"n1]'", "a closing quote"},
        {"-R 'select[hname!=]'", "a name or a number at the end"},
    };
    for (int i = 0; i < LENGTH(mistakes); i++)
        assert_refused(lsf("", mistakes[i][0]), mistakes[i][1]);
}

TEST(settings_for_preemption_are_checked)
{
    assert_refused(lsf("[queue q]\nPRIORITY=high", "--queue q"), "site.conf:2:");
    assert_refused(lsf("[queue q]\nRERUNNABLE=maybe", "--queue q"), "site.conf:2:");
    assert_refused(lsf("[queue q]\nMIG=soon", "--queue q"), "site.conf:2:");
    assert_non_null(lsf("PREEMPTABLE_RESOURCES=licenses NGPUS_PHYSICAL\n[queue q]\nPRIORITY=80\n"
                        "RERUNNABLE=yes\n[application a]\nRERUNNABLE=no",
                        "-n 1 --gpu - --queue q --app-profile a"));
    assert_mentions("PREEMPTABLE_RESOURCES=licenses");
    const struct gpu_standing *standing = &last_invocation()->request.gpus.standing;
    assert_true(standing->preempts && !standing->preemptible);
}

TEST(only_simple_resource_strings_merge)
{
    const char *site = "[queue q]\nRES_REQ=select[gpuhost] || select[ngpus>8]";
    assert_string_equal(one_rank(site, "--queue q -R 'rusage[ngpus_physical=1]'"), "0");
    assert_string_equal(
        one_rank("", "-R 'select[gpuhost || ngpus>8]' -R 'rusage[ngpus_physical=1]'"), "0");
}

TEST(a_repeated_heading_adds_to_its_profile)
{
    const char *site = "[queue q]\nGPU_REQ=num=2\n[queue r]\n[queue q]\nPRIORITY=5";
    assert_string_equal(one_rank(site, "--queue q"), "0-1");
    assert_int_equal(last_invocation()->request.gpus.standing.priority, 4);
}

TEST(an_empty_setting_asks_for_nothing)
{
    assert_string_equal(one_rank("[queue q]\nGPU_REQ=\nRES_REQ=\"\"", "--queue q"), "-");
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
        cmocka_unit_test(select_chooses_among_the_hosts),
        cmocka_unit_test(what_has_no_effect_here_is_named),
        cmocka_unit_test(mistakes_are_refused),
        cmocka_unit_test(settings_for_preemption_are_checked),
        cmocka_unit_test(only_simple_resource_strings_merge),
        cmocka_unit_test(a_repeated_heading_adds_to_its_profile),
        cmocka_unit_test(an_empty_setting_asks_for_nothing),
    };
    return RUN_TESTS(tests);
}
