/* In gpus.xml, GPUs 0-1 are beside CPUs 4-7 and GPUs 2-3 beside CPUs 0-3. */
#include <stdlib.h>

#include "placement/model/gpu_visibility.h"
#include "tests/planning.h"

static const struct plan *plan_on(const char *site, const char *command, const char *options)
{
    write_file("site.conf", site);
    return try_plan("%s" TOPOLOGY("gpus") "%s", command, options);
}

static const struct plan *run(const char *options)
{
    return plan_on("", "run", options);
}

/* The variables of a rank, with "-NAME" for one that is removed. */
static const char *variables(const struct plan *plan, int rank)
{
    static char text[256];
    assert_non_null(plan);
    struct gpu_variables all = gpu_variables_of(plan, rank);
    for (int i = 0, used = 0; i < all.count; i++)
        used += snprintf(text + used, sizeof text - used, "%s%s%s%s%s", i ? " " : "",
                         all.list[i].value ? "" : "-", all.list[i].name,
                         all.list[i].value ? "=" : "", all.list[i].value ? all.list[i].value : "");
    gpu_variables_clear(&all);
    return text;
}

static void assert_seats(const struct plan *plan, const char *gpus, const char *cpus)
{
    assert_string_equal(gpus_of(plan), gpus);
    assert_string_equal(cpus_of(plan), cpus);
}

TEST(rank_i_gets_gpu_i_and_sits_beside_it)
{
    assert_seats(run("--gpus-per-task=1"), "0 1 2 3", "4-5 6-7 0-1 2-3");
    assert_seats(run("-n 3 -c 1 --gpus-per-task=1"), "0 1 2", "4 5 0");
    assert_seats(run("-n 2 --gpus-per-task=2"), "0-1 2-3", "4-7 0-3");
    assert_string_equal(last_messages(), "");
}

TEST(consecutive_ranks_share_a_gpu_and_loads_are_even)
{
    assert_seats(run("-n 6 --gres=gpu:4"), "0 0 1 1 2 3", "4 5 6 7 0-1 2-3");
    assert_seats(run("--gpus=3 --ntasks-per-gpu=2"), "0 0 1 1 2 2", "4 5 6 7 0-1 2-3");
    assert_string_equal(gpus_of(run("-n 3 --gpus-per-node=4")), "0-1 2 3");
}

TEST(ranks_that_do_not_fit_beside_their_gpu_spill_with_a_warning)
{
    assert_seats(run("-n 2 -c 3 --gpus-per-node=1"), "0 0", "0-1,4 5-7");
    assert_string_equal(gpus_of(run("-n 6 --gpus-per-node=1")), "0 0 0 0 0 0");
    assert_mentions("is on another socket\n  so it is with 1 more rank");
}

TEST(gpus_with_room_beside_them_come_before_lower_numbers)
{
    assert_seats(run("-n 2 -c 3 --gpus-per-task=1"), "0 2", "4-6 0-2");
}

TEST(ranks_without_gpus_still_share_out_the_cores)
{
    assert_seats(run("-n 2 --gres=none"), "none none", "0-3 4-7");
}

TEST(ranks_that_share_a_gpu_stay_on_one_host)
{
    assert_string_equal(hosts_of(run("--hosts a,b --gpus=3 --ntasks-per-gpu=2")), "a a a a b b");
    assert_refused(run("-n 6 --gres=gpu:2 --ntasks-per-gpu=2"), "-n 4 would fit");
}

TEST(slurms_words_go_with_a_resource_string_that_names_no_gpu)
{
    assert_string_equal(gpus_of(run("-n 2 --gpus-per-task=1 -R 'span[ptile=2]'")), "0 1");
    assert_string_equal(gpus_of(run("-n 2 --gpu-bind=closest -R 'span[ptile=2]'")), "0-1 2-3");
}

TEST(an_inherited_list_is_never_escaped_or_applied_twice)
{
    write_file("site.conf", "GPU0-3=vendor=amd\nGPU4-5=vendor=intel");
    setenv("ROCR_VISIBLE_DEVICES", "2,3", 1);
    setenv("CUDA_VISIBLE_DEVICES", "2,3", 1);
    setenv("ZE_AFFINITY_MASK", "3", 1);
    const struct plan *plan = try_plan("run -n 1 --gpus=3" TWO_BY_FOUR);
    assert_string_equal(variables(plan, 0),
                        "ROCR_VISIBLE_DEVICES=2,3 -HIP_VISIBLE_DEVICES -GPU_DEVICE_ORDINAL "
                        "-CUDA_VISIBLE_DEVICES ZE_AFFINITY_MASK=3");
    setenv("CUDA_VISIBLE_DEVICES", "", 1);
    assert_refused(run("--gpus=1"), "0 GPUs left by CUDA_VISIBLE_DEVICES");
    clearenv();
}

TEST(an_explicit_cpu_layout_stands_and_gets_the_nearest_gpus)
{
    assert_seats(run("-n 3 --cpu-bind=map_cpu:0,4,1 --gpus-per-task=1"), "2 0 3", "0 4 1");
    assert_seats(run("-n 2 --cpu-bind=map_cpu:0,4 --gpu-bind=closest"), "2-3 0-1", "0 4");
    assert_seats(run("-n 4 --cpu-bind=map_cpu:0,4 --gpus=4 --gpu-bind=single:2"), "2 0 2 0",
                 "0 4 0 4");
}

TEST(gpu_bind_chooses_among_the_gpus_that_the_job_holds)
{
    assert_seats(run("-n 3 --gpu-bind=map_gpu:3*2,0"), "3 3 0", "0-1 2-3 4-7");
    assert_string_equal(gpus_of(run("-n 2 --gpu-bind=mask_gpu:0x5,2")), "0,2 1");
    assert_string_equal(gpus_of(run("-n 3 --gpu-bind=per_task:2")), "0-1 2-3 0-1");
    assert_seats(run("-n 2 --gpus-per-task=1 --gpu-bind=none"), "0-1 0-1", "4-5 6-7");
    assert_refused(run("--gpus-per-node=2 --gpu-bind=map_gpu:2"), "the job holds 2");
}

TEST(srun_keeps_slurms_defaults)
{
    assert_seats(plan_on("", "srun", "-n 2 --gres=gpu:4"), "0-3 0-3", "0-3 4-7");
    assert_string_equal(gpus_of(plan_on("", "srun", "--gpus=4 --gpus-per-task=2")), "0-1 2-3");
    assert_string_equal(gpus_of(plan_on("", "srun", "--gres=none")), "none");
    assert_string_equal(gpus_of(plan_on("", "srun", "")), "-");
}

TEST(hosts_are_filled_as_far_as_their_gpus_go)
{
    const char *site =
        "Topology=core:8 pu:1\n[node a]\nGPU0=vendor=nvidia\n[node c]\nGPU0-2=vendor=nvidia\n";
    write_file("site.conf", site);
    assert_string_equal(hosts_of(try_plan("run --hosts a,b,c -n 4 --gpus-per-task=1")), "a c c c");
    assert_string_equal(gpus_of(try_plan("run --hosts a,b,c -n 2 --gpus-per-node=2")), "0 1");
    assert_refused(try_plan("run --hosts a,b,c -w b --gpus=1"), "b has 0 GPUs");
    assert_string_equal(gpus_of(run("--hosts a,b -n 2 --gpus=3")), "0-1 0");
}

TEST(a_refusal_lists_what_there_is)
{
    const char *site = "GPU0-1=model='NVIDIA A100-SXM4-40GB' memory=40G link=1\n";
    assert_refused(plan_on(site, "run", "-n 1 --gres=gpu:a10:1"),
                   "n1 cannot give 1 GPU of the model a10\n  n1 has 4 GPUs:\n"
                   "    0-1: NVIDIA, NVIDIA A100-SXM4-40GB, 40960 MiB, socket 1, link group 1\n"
                   "    2-3: NVIDIA, model unknown, size unknown, socket 0, no known link");
    assert_refused(run("-n 5 --gpus-per-task=1"), "-n 4 would fit");
}

TEST(a_site_describes_gpus_that_the_topology_lacks)
{
    write_file("site.conf", "gpu0-1 = vendor=AMD cpus=6-7\nGPU2=vendor=amd cpus=0-1");
    assert_seats(try_plan("run --gpus-per-task=1" TWO_BY_FOUR), "0 1 2", "6 7 0-1");
    assert_refused(plan_on("GPU4=model=x", "run", ""), "give its vendor");
    assert_refused(plan_on("GPU0=model=two words", "run", ""), "site.conf:1:");
    assert_refused(plan_on("GPU0=cpus=8", "run", ""), "the node has 0-7");
}

TEST(each_vendor_gets_its_own_variables)
{
    write_file("site.conf", "GPU0-3=vendor=amd");
    setenv("ROCR_VISIBLE_DEVICES", "3,2,1", 1);
    setenv("HIP_VISIBLE_DEVICES", "2,0", 1);
    const struct plan *plan = try_plan("run --gpus-per-task=1" TWO_BY_FOUR);
    clearenv();
    assert_string_equal(
        variables(plan, 0),
        "ROCR_VISIBLE_DEVICES=1 -HIP_VISIBLE_DEVICES -GPU_DEVICE_ORDINAL -CUDA_VISIBLE_DEVICES");
    assert_string_equal(
        variables(plan, 1),
        "ROCR_VISIBLE_DEVICES=3 -HIP_VISIBLE_DEVICES -GPU_DEVICE_ORDINAL -CUDA_VISIBLE_DEVICES");

    write_file("site.conf", "GPU0-1=vendor=intel");
    assert_string_equal(
        variables(try_plan("run --gpus-per-task=1" TWO_BY_FOUR), 1),
        "ZE_AFFINITY_MASK=1 ZE_FLAT_DEVICE_HIERARCHY=COMPOSITE ZE_ENABLE_PCI_ID_DEVICE_ORDER=1");
}

TEST(reordered_keeps_the_peers_gpus_after_the_ranks_own)
{
    assert_string_equal(variables(run("-n 3 --gpus-per-task=1 --gpu-visibility reordered"), 1),
                        "CUDA_VISIBLE_DEVICES=1,0,2 CUDA_DEVICE_ORDER=PCI_BUS_ID");
}

TEST(under_mps_a_rank_counts_among_its_daemons_gpus)
{
    assert_string_equal(variables(run("-n 4 --gpu num=4:mps=per_socket"), 3),
                        "CUDA_VISIBLE_DEVICES=1 CUDA_DEVICE_ORDER=PCI_BUS_ID");
    assert_string_equal(variables(run("-n 1 --gpu mps=yes,nocvd"), 0),
                        "-CUDA_VISIBLE_DEVICES CUDA_DEVICE_ORDER=PCI_BUS_ID");
    assert_refused(run("-n 1 --gpu num=2:mps=per_gpu"), "several MPS daemons");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rank_i_gets_gpu_i_and_sits_beside_it),
        cmocka_unit_test(consecutive_ranks_share_a_gpu_and_loads_are_even),
        cmocka_unit_test(ranks_that_do_not_fit_beside_their_gpu_spill_with_a_warning),
        cmocka_unit_test(gpus_with_room_beside_them_come_before_lower_numbers),
        cmocka_unit_test(ranks_without_gpus_still_share_out_the_cores),
        cmocka_unit_test(ranks_that_share_a_gpu_stay_on_one_host),
        cmocka_unit_test(slurms_words_go_with_a_resource_string_that_names_no_gpu),
        cmocka_unit_test(an_inherited_list_is_never_escaped_or_applied_twice),
        cmocka_unit_test(an_explicit_cpu_layout_stands_and_gets_the_nearest_gpus),
        cmocka_unit_test(gpu_bind_chooses_among_the_gpus_that_the_job_holds),
        cmocka_unit_test(srun_keeps_slurms_defaults),
        cmocka_unit_test(hosts_are_filled_as_far_as_their_gpus_go),
        cmocka_unit_test(a_refusal_lists_what_there_is),
        cmocka_unit_test(a_site_describes_gpus_that_the_topology_lacks),
        cmocka_unit_test(each_vendor_gets_its_own_variables),
        cmocka_unit_test(reordered_keeps_the_peers_gpus_after_the_ranks_own),
        cmocka_unit_test(under_mps_a_rank_counts_among_its_daemons_gpus),
    };
    return RUN_TESTS(tests);
}
