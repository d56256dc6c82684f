/* What the launcher adds to a request and a cluster: the site file, host files and variables.
 * In gpus.xml, GPUs 0-1 are beside CPUs 4-7 and GPUs 2-3 beside CPUs 0-3. */
#include <stdlib.h>

#include "placement/model/gpu_visibility.h"
#include "tests/planning.h"

#define MODELS                                                                                     \
    "GPU0=model='Tesla K80' memory=11441\nGPU1-3=model='NVIDIA A100-SXM4-80GB' "                   \
    "memory=80G\nGPU1,3=link=1\n"

static const struct plan *plan_on(const char *site, const char *command, const char *options)
{
    write_file("site.conf", site);
    return try_plan("%s" TOPOLOGY("gpus") "%s", command, options);
}

static const struct plan *run(const char *options)
{
    return plan_on("", "run", options);
}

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

static const char *usable_cpus(const char *site, const char *options)
{
    write_file("site.conf", site);
    const struct plan *plan = try_plan("run -n 1 %s", options);
    write_file("site.conf", "");
    return cpus_of(plan);
}

static const char *variable(const struct plan *plan, int rank, int index)
{
    static char text[128];
    struct gpu_variables variables = gpu_variables_of(plan, rank);
    assert_true(index < variables.count);
    snprintf(text, sizeof text, "%s=%s", variables.list[index].name, variables.list[index].value);
    gpu_variables_clear(&variables);
    return text;
}

TEST(an_inherited_list_is_never_escaped_or_applied_twice)
{
    write_file("site.conf", "GPU0-3=vendor=amd\nGPU4-5=vendor=intel");
    setenv("ROCR_VISIBLE_DEVICES", "2,3", 1);
    setenv("CUDA_VISIBLE_DEVICES", "2,3", 1);
    setenv("ZE_AFFINITY_MASK", "3", 1);
    const struct plan *plan = try_plan("run -n 1 --gpus=3" TWO_BY_FOUR);
    assert_string_equal(variables_of(plan, 0),
                        "ROCR_VISIBLE_DEVICES=2,3 -HIP_VISIBLE_DEVICES -GPU_DEVICE_ORDINAL "
                        "-CUDA_VISIBLE_DEVICES ZE_AFFINITY_MASK=3");
    setenv("CUDA_VISIBLE_DEVICES", "", 1);
    assert_refused(run("--gpus=1"), "0 GPUs left by CUDA_VISIBLE_DEVICES");
    clearenv();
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

TEST(a_bad_gpu_description_is_located_in_the_site_file)
{
    assert_refused(plan_on("GPU0=model=two words", "run", ""), "site.conf:1:");
}

TEST(each_vendor_gets_its_own_variables)
{
    write_file("site.conf", "GPU0-3=vendor=amd");
    setenv("ROCR_VISIBLE_DEVICES", "3,2,1", 1);
    setenv("HIP_VISIBLE_DEVICES", "2,0", 1);
    const struct plan *plan = try_plan("run --gpus-per-task=1" TWO_BY_FOUR);
    clearenv();
    assert_string_equal(
        variables_of(plan, 0),
        "ROCR_VISIBLE_DEVICES=1 -HIP_VISIBLE_DEVICES -GPU_DEVICE_ORDINAL -CUDA_VISIBLE_DEVICES");
    assert_string_equal(
        variables_of(plan, 1),
        "ROCR_VISIBLE_DEVICES=3 -HIP_VISIBLE_DEVICES -GPU_DEVICE_ORDINAL -CUDA_VISIBLE_DEVICES");

    write_file("site.conf", "GPU0-1=vendor=intel");
    assert_string_equal(
        variables_of(try_plan("run --gpus-per-task=1" TWO_BY_FOUR), 1),
        "ZE_AFFINITY_MASK=1 ZE_FLAT_DEVICE_HIERARCHY=COMPOSITE ZE_ENABLE_PCI_ID_DEVICE_ORDER=1");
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

TEST(a_bad_setting_of_a_queue_is_located_in_the_site_file)
{
    assert_refused(lsf("[queue q]\nPRIORITY=high", "--queue q"), "site.conf:2:");
    assert_refused(lsf("[queue q]\nRERUNNABLE=maybe", "--queue q"), "site.conf:2:");
    assert_refused(lsf("[queue q]\nMIG=soon", "--queue q"), "site.conf:2:");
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

TEST(a_short_host_name_is_the_same_node_as_its_full_one)
{
    write_file("job.erf", "1 : {host: 0; cpu: 0}\n1 : {host: 1; cpu: 1}");
    assert_string_equal(
        hosts_of(try_plan("run --erf job.erf --hosts n1 --launch-host n1.site.org" TWO_BY_FOUR)),
        "n1 n1");
    assert_string_equal(
        hosts_of(try_plan("srun --hosts a.x.org,a.y.org,A.x.org,10.0.0.1,10.0.0.2" TWO_BY_FOUR)),
        "a.x.org a.y.org 10.0.0.1 10.0.0.2");
}

TEST(host_lists_expand_their_ranges)
{
    assert_string_equal(hosts_of(try_plan("srun --hosts n[08-10,3],r[1-2]c[0-1]x" TWO_BY_FOUR)),
                        "n08 n09 n10 n3 r1c0x r1c1x r2c0x r2c1x");
    write_file("hosts", "\xEF\xBB\xBF# rack 1\r\n a\t\r\n\r\nb[1-2], c # last");
    assert_string_equal(hosts_of(try_plan("srun --hostfile hosts" TWO_BY_FOUR)), "a b1 b2 c");
    write_file("hosts", "a\nb slots=4\n");
    assert_refused(try_plan("srun --nodefile hosts"), "hosts:2:3: this list takes host names");
    assert_refused(try_plan("srun --hosts n[3-1]"), "not a host range");
    assert_refused(try_plan("srun --hosts n[1-9999][1-9999]"), "limit");
}

TEST(an_inherited_list_of_gpus_narrows_the_node)
{
    setenv("CUDA_VISIBLE_DEVICES", "3,GPU-1f2e,7,0", 1);
    const struct plan *plan = try_plan("jsrun -g 1" TOPOLOGY("gpus"));
    unsetenv("CUDA_VISIBLE_DEVICES");
    assert_string_equal(gpus_of(plan), "0 1");
    assert_string_equal(variable(plan, 0, 0), "CUDA_VISIBLE_DEVICES=3");
    assert_string_equal(variable(plan, 1, 0), "CUDA_VISIBLE_DEVICES=GPU-1f2e");
    assert_string_equal(variable(plan, 1, 1), "CUDA_DEVICE_ORDER=PCI_BUS_ID");
}

TEST(core_spec_and_thread_spec_exclude_each_other)
{
    assert_refused(try_plan("run -S 1 --thread-spec 1"), "exclude each other");
}

TEST(a_site_may_forbid_jobs_their_own_core_spec)
{
    assert_string_equal(
        usable_cpus("AllowSpecResourcesUsage=no\nCoreSpecCount=1", TWO_BY_FOUR "-S 0"), "0-6");
    assert_mentions("AllowSpecResourcesUsage");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_inherited_list_is_never_escaped_or_applied_twice),
        cmocka_unit_test(hosts_are_filled_as_far_as_their_gpus_go),
        cmocka_unit_test(a_bad_gpu_description_is_located_in_the_site_file),
        cmocka_unit_test(each_vendor_gets_its_own_variables),
        cmocka_unit_test(select_chooses_among_the_hosts),
        cmocka_unit_test(a_bad_setting_of_a_queue_is_located_in_the_site_file),
        cmocka_unit_test(a_repeated_heading_adds_to_its_profile),
        cmocka_unit_test(an_empty_setting_asks_for_nothing),
        cmocka_unit_test(a_short_host_name_is_the_same_node_as_its_full_one),
        cmocka_unit_test(host_lists_expand_their_ranges),
        cmocka_unit_test(an_inherited_list_of_gpus_narrows_the_node),
        cmocka_unit_test(core_spec_and_thread_spec_exclude_each_other),
        cmocka_unit_test(a_site_may_forbid_jobs_their_own_core_spec),
    };
    return RUN_TESTS(tests);
}
