/* What the launcher learns from the kernel's drivers, on a made-up /sys and /dev. Expected names
 * follow the rules in the source of ROCr and of Intel's compute runtime. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "launcher/hosts/description.h"
#include "launcher/hosts/hardware.h"
#include "launcher/job/scratch.h"
#include "placement/model/gpu_visibility.h"
#include "tests/planning.h"

/* Takes over path. */
static void put(char *path, const char *text)
{
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, 0700);
    }
    write_file(path, text);
    free(path);
}

/* A machine of two CPUs with some PCI devices, each "BUS:DEVICE VENDOR:ID". */
static void make_machine(const char *const *devices)
{
    clearenv();
    scratch_remove_tree("root");
    FILE *xml = fopen("node.xml", "w");
    const char *sets =
        "cpuset=\"0x3\" complete_cpuset=\"0x3\" nodeset=\"0x1\" complete_nodeset=\"0x1\"";
    fprintf(xml,
            "<topology version=\"2.0\">\n<object type=\"Machine\" %s allowed_cpuset=\"0x3\" "
            "allowed_nodeset=\"0x1\">\n<object type=\"NUMANode\" os_index=\"0\" %s/>\n",
            sets, sets);
    for (int cpu = 0; cpu < 2; cpu++)
        fprintf(xml,
                "<object type=\"PU\" os_index=\"%d\" cpuset=\"0x%d\" complete_cpuset=\"0x%d\" "
                "nodeset=\"0x1\" complete_nodeset=\"0x1\"/>\n",
                cpu, cpu + 1, cpu + 1);
    for (; *devices; devices++)
        fprintf(xml,
                "<object type=\"PCIDev\" pci_busid=\"0000:%.5s.0\" "
                "pci_type=\"0380 [%s] [0000:0000] 00\"/>\n",
                *devices, *devices + 6);
    fputs("</object>\n</topology>\n", xml);
    fclose(xml);
    setenv("HWLOC_XMLFILE", "node.xml", 1);
    setenv("HWLOC_COMPONENTS", "xml,stop", 1);
    setenv("HWLOC_FSROOT", "root", 1);
    put(alloc_string("root/dev/dri/card0"), "");
}

static void add_render_node(const char *address, int minor, bool allowed)
{
    put(alloc_printf("root/sys/bus/pci/devices/0000:%s.0/drm/renderD%d/dev", address, minor), "");
    if (allowed)
        put(alloc_printf("root/dev/dri/renderD%d", minor), "");
}

static void add_kfd_node(int node, int location, int hive, bool allowed)
{
    const char *nodes = "root/sys/devices/virtual/kfd/kfd/topology/nodes";
    char *text = alloc_printf("simd_count %d\nlocation_id %d\ndomain 0\ndrm_render_minor %d\n"
                              "hive_id %d\nunique_id %d\n",
                              location ? 440 : 0, location, 128 + node, hive, 0xabc0 + node);
    put(alloc_printf("%s/%d/properties", nodes, node), text);
    put(alloc_printf("%s/%d/mem_banks/0/properties", nodes, node), "size_in_bytes 1073741824\n");
    if (allowed)
        put(alloc_printf("root/dev/dri/renderD%d", 128 + node), "");
    free(text);
}

/* "BUS=NAME" for each GPU, as the launcher on another host would be told. */
static void assert_gpus(const char *expected)
{
    struct error error;
    struct machine *here = hardware_load(NULL, NULL, MACHINE_WITH_GPUS, &error);
    assert_non_null(here);
    char *description = description_write(here), text[256] = "";
    struct machine *there = description_read(description, &error);
    for (int i = 0, length = 0; i < there->gpus.count; i++)
        length += snprintf(text + length, sizeof text - length, "%s%.2s=%s", i ? " " : "",
                           there->gpus.list[i].bus_id + 5, there->gpus.list[i].device);
    assert_string_equal(text, expected);
    free(description);
    machine_destroy(here);
    machine_destroy(there);
}

static const struct plan *plan_here(const char *options)
{
    char host[256] = "";
    gethostname(host, sizeof host - 1);
    return try_plan("run --hosts %s --launch-host %s %s", host, host, options);
}

static void assert_shim_is_told(const struct plan *plan, int rank, const char *expected)
{
    struct gpu_variables variables = gpu_variables_of(plan, rank);
    assert_string_equal(variables.list[0].names, expected);
    gpu_variables_clear(&variables);
}

#define THREE_AMD                                                                                  \
    (const char *[])                                                                               \
    {                                                                                              \
        "10:00 1002:7408", "20:00 1002:7408", "30:00 1002:7408", NULL                              \
    }

TEST(amds_gpus_are_counted_in_the_order_of_kfds_topology)
{
    make_machine(THREE_AMD);
    add_kfd_node(0, 0, 0, false);
    add_kfd_node(1, 0x3000, 7, true);
    add_kfd_node(2, 0x1000, 7, true);
    add_kfd_node(3, 0x2000, 0, true);
    assert_gpus("10=1 20=2 30=0");
    const struct plan *plan = plan_here("-n 1 --gpu num=2:glink=yes:gmem=1G");
    assert_string_equal(gpus_of(plan), "0,2");
    assert_shim_is_told(plan, 0, "1|GPU-000000000000abc2,0|GPU-000000000000abc1");

    setenv("ROCR_VISIBLE_DEVICES", "0,gpu-000000000000ABC3", 1);
    assert_gpus("30=0 20=gpu-000000000000ABC3");
    setenv("HIP_VISIBLE_DEVICES", "0", 1);
    assert_gpus("30=0");
}

TEST(a_hidden_amd_gpu_is_neither_planned_nor_counted)
{
    make_machine(THREE_AMD);
    add_kfd_node(0, 0, 0, false);
    add_kfd_node(1, 0x1000, 0, false);
    add_kfd_node(2, 0x2000, 0, true);
    add_kfd_node(3, 0x3000, 0, true);
    assert_gpus("20=0 30=1");
    assert_refused(plan_here("--gpus=3"), "2 GPUs left by a cgroup or container");
}

TEST(an_amd_partition_is_a_gpu_on_its_card)
{
    make_machine((const char *[]){"10:00 1002:74a0", NULL});
    add_kfd_node(0, 0, 0, false);
    add_kfd_node(1, 0x1000, 0, false);
    add_kfd_node(2, 0x1001, 0, true);
    add_kfd_node(3, 0x1002, 0, true);
    assert_gpus("10=0 10=1");
    assert_string_equal(plan_node(plan_here("--gpus=1"), 0)->machine->gpus.list[0].identity,
                        "0000:10:00.0/1");
}

#define THREE_INTEL "10:00 8086:0bd5", "20:00 8086:0bd5", "30:00 8086:0bd5"

TEST(a_hidden_intel_gpu_is_neither_planned_nor_counted)
{
    make_machine((const char *[]){THREE_INTEL, NULL});
    add_render_node("10:00", 128, true);
    add_render_node("20:00", 129, false);
    add_render_node("30:00", 130, true);
    assert_gpus("10=0 30=1");
}

TEST(under_the_users_hierarchy_a_card_is_named_by_its_tiles)
{
    make_machine((const char *[]){THREE_INTEL, NULL});
    add_render_node("10:00", 128, true);
    put(alloc_string("root/sys/bus/pci/devices/0000:10:00.0/tile0/any"), "");
    assert_shim_is_told(plan_here("-n 2 --gpus-per-task=1"), 1, "1/1,2");
    setenv("ZE_FLAT_DEVICE_HIERARCHY", "FLAT", 1);
    assert_gpus("10=0 20=1,2 30=3,4");
    assert_string_equal(variables_of(plan_here("-n 2 --gpus-per-task=1"), 1),
                        "ZE_AFFINITY_MASK=1,2");

    setenv("ZE_AFFINITY_MASK", "2,9,3", 1);
    assert_gpus("20=2 30=3");
    setenv("ZE_FLAT_DEVICE_HIERARCHY", "COMPOSITE", 1);
    setenv("ZE_AFFINITY_MASK", "1.1,2", 1);
    assert_gpus("20=1.1 30=2");
}

TEST(a_hierarchy_that_only_the_ranks_get_decides_their_mask)
{
    make_machine((const char *[]){THREE_INTEL, NULL});
    assert_string_equal(
        variables_of(plan_here("-n 2 --gpus-per-task=1 -x ZE_FLAT_DEVICE_HIERARCHY=FLAT"), 1),
        "ZE_AFFINITY_MASK=2,3");
    setenv("ZE_AFFINITY_MASK", "3", 1);
    assert_string_equal(
        variables_of(plan_here("-n 1 --gpus=1 -x ZE_FLAT_DEVICE_HIERARCHY=COMPOSITE"), 0),
        "ZE_AFFINITY_MASK=1.1 ZE_FLAT_DEVICE_HIERARCHY=COMPOSITE ZE_ENABLE_PCI_ID_DEVICE_ORDER=1");
}

TEST(a_mask_with_a_dot_counts_cards_and_is_void_where_tiles_are_counted)
{
    make_machine((const char *[]){THREE_INTEL, NULL});
    setenv("ZE_AFFINITY_MASK", "0.1,2", 1);
    assert_gpus("10=0.1 30=2");
    setenv("ZE_FLAT_DEVICE_HIERARCHY", "FLAT", 1);
    assert_gpus("20=2");
}

TEST(integrated_graphics_come_last_unless_the_user_asks_for_bus_order)
{
    make_machine((const char *[]){"00:02 8086:a780", "03:00 8086:56a0", NULL});
    assert_string_equal(variables_of(plan_here("-n 1 --gpus=1"), 0),
                        "ZE_AFFINITY_MASK=0 ZE_FLAT_DEVICE_HIERARCHY=COMPOSITE");
    setenv("ZE_ENABLE_PCI_ID_DEVICE_ORDER", "1", 1);
    assert_gpus("03=1");
    add_render_node("00:02", 128, false);
    assert_gpus("03=0");
}

TEST(intels_runtime_cannot_be_given_an_order_or_an_empty_list)
{
    make_machine((const char *[]){THREE_INTEL, NULL});
    const struct plan *plan = plan_here("-n 2 --gpus-per-task=1 --gpu-visibility reordered");
    assert_mentions("ignores the order");
    assert_shim_is_told(plan, 1, "1/2,3");
    assert_shim_is_told(plan_here("-n 1 --gpu num=0"), 0, "9999/9999");
}

TEST(a_card_whose_tiles_nobody_knows_is_mentioned)
{
    make_machine((const char *[]){NULL});
    setenv("ZE_FLAT_DEVICE_HIERARCHY", "FLAT", 1);
    write_file("site.conf", "GPU0-1=vendor=intel");
    assert_non_null(plan_here("-n 2 --gpus-per-task=1"));
    assert_mentions("tiles=");
    write_file("site.conf", "GPU0-1=vendor=intel tiles=2");
    assert_string_equal(variables_of(plan_here("-n 2 --gpus-per-task=1"), 1),
                        "ZE_AFFINITY_MASK=2,3");
    write_file("site.conf", "");
}

TEST(slingshot_cards_are_read_on_demand_with_their_cxi_names)
{
    make_machine((const char *[]){NULL});
    setenv("HWLOC_THISSYSTEM", "1", 1);
    for (int i = 0; i < 2; i++) {
        const char *name = i ? "hsn0" : "eth0";
        put(alloc_printf("root/sys/class/net/%s/operstate", name), "up\n");
        put(alloc_printf("root/sys/class/net/%s/device/uevent", name), "DRIVER=any\n");
    }
    put(alloc_string("root/sys/class/net/hsn0/device/cxi/cxi3/dev"), "");

    struct error error;
    struct machine *machine = hardware_load(NULL, NULL, MACHINE_WITHOUT_GPUS, &error);
    assert_false(machine->network.sought);
    machine_destroy(machine);
    machine = hardware_load(NULL, NULL, MACHINE_WITH_NETWORK, &error);
    assert_false(machine->gpus.sought);
    assert_int_equal(machine->network.count, 1);
    struct card_variables variables = card_variables_of(&machine->network.cards[0]);
    assert_string_equal(variables.list[1].name, "FI_CXI_DEVICE_NAME");
    assert_string_equal(variables.list[1].value, "cxi3");
    machine_destroy(machine);
}

TEST(a_description_keeps_the_network_cards_and_their_nearness_to_gpus)
{
    struct error error;
    clearenv();
    struct machine *sent = machine_load(TEST_TOPOLOGIES "/network.xml", &error);
    char *text = description_write(sent);
    struct machine *received = description_read(text, &error);
    const struct network *network = &received->network;
    assert_int_equal(network->count, 3);
    struct card_variables variables = card_variables_of(&network->cards[1]);
    assert_string_equal(variables.list[0].value, "mlx5_1:1");

    hwloc_bitmap_t first = hwloc_bitmap_alloc();
    hwloc_bitmap_only(first, 0);
    int under_one_bridge = network_nearness(network, 0, first, &received->gpus, first);
    assert_true(under_one_bridge > NEAR_GPU);
    assert_int_equal(network_nearness(network, 1, first, &received->gpus, first),
                     under_one_bridge + 1);
    assert_int_equal(network_nearness(network, 2, first, &received->gpus, first), NEAR_SOCKET);
    hwloc_bitmap_free(first);
    free(text);
    machine_destroy(sent);
    machine_destroy(received);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(amds_gpus_are_counted_in_the_order_of_kfds_topology),
        cmocka_unit_test(a_hidden_amd_gpu_is_neither_planned_nor_counted),
        cmocka_unit_test(an_amd_partition_is_a_gpu_on_its_card),
        cmocka_unit_test(a_hidden_intel_gpu_is_neither_planned_nor_counted),
        cmocka_unit_test(under_the_users_hierarchy_a_card_is_named_by_its_tiles),
        cmocka_unit_test(a_hierarchy_that_only_the_ranks_get_decides_their_mask),
        cmocka_unit_test(a_mask_with_a_dot_counts_cards_and_is_void_where_tiles_are_counted),
        cmocka_unit_test(integrated_graphics_come_last_unless_the_user_asks_for_bus_order),
        cmocka_unit_test(intels_runtime_cannot_be_given_an_order_or_an_empty_list),
        cmocka_unit_test(a_card_whose_tiles_nobody_knows_is_mentioned),
        cmocka_unit_test(slingshot_cards_are_read_on_demand_with_their_cxi_names),
        cmocka_unit_test(a_description_keeps_the_network_cards_and_their_nearness_to_gpus),
    };
    return RUN_TESTS(tests);
}
