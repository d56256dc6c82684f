/* Machines that are easily misread, cut down to the part that matters. */
#include <stdlib.h>
#include <string.h>

#include "base/sets.h"
#include "tests/placement/fixture.h"

#define SETS(cpus, nodes)                                                                          \
    " cpuset=\"" cpus "\" complete_cpuset=\"" cpus "\" nodeset=\"" nodes                           \
    "\" complete_nodeset=\"" nodes "\""
#define NUMA(id, cpus, nodes, more)                                                                \
    "<object type=\"NUMANode\" os_index=\"" id "\"" SETS(cpus, nodes) more "/>\n"
#define GIB " local_memory=\"1073741824\""
#define CPU(id, cpus) "<object type=\"PU\" os_index=\"" id "\"" SETS(cpus, "0x1") "/>\n"
#define PCI(id, type, inside)                                                                      \
    "<object type=\"PCIDev\" gp_index=\"1" id "\" pci_busid=\"0000:" id ":00.0\" pci_type=\"" type \
    " [0000:0000] 00\">" inside "</object>\n"
#define DEVICE(id, name, inside)                                                                   \
    "<object type=\"OSDev\" gp_index=\"2" id "\" name=\"" name "\" osdev_type=\"1\">" inside       \
    "</object>"
#define NVIDIA(id) PCI(id, "0302 [10de:0001]", DEVICE(id, "nvml" id, ""))
#define SWITCH(id)                                                                                 \
    "<object type=\"PCIDev\" subtype=\"NVSwitch\" gp_index=\"1" id "\" pci_busid=\"0000:" id       \
    ":00.0\" pci_type=\"0680 [10de:1ac2] [0000:0000] 00\"/>\n"
#define WITHOUT_CPUS(id, nodes)                                                                    \
    "<object type=\"Group\"" SETS("0x0", nodes) ">" NUMA(id, "0x0", nodes, GIB) "</object>\n"
#define AMD(id, hive) PCI(id, "0380 [1002:0001]", DEVICE(id, "rsmi" id, INFO("XGMIHiveID", hive)))
#define INFO(name, value) "<info name=\"" name "\" value=\"" value "\"/>"
#define KIND(cpus, infos) "<cpukind cpuset=\"" cpus "\">" infos "</cpukind>\n"
#define ONE_NUMA_NODE NUMA("0", "0x3", "0x1", GIB)

/* Two CPUs, with objects beside them and tables after. */
static const struct node *node_with(const char *nodes, const char *objects, const char *tables)
{
    char *xml = alloc_printf(
        "<topology version=\"2.0\">\n<object type=\"Machine\"" SETS(
            "0x3", "%s") " allowed_cpuset=\"0x3\" allowed_nodeset=\"%s\">\n%s" CPU("0", "0x1")
            CPU("1", "0x2") "</object>\n%s</topology>\n",
        nodes, nodes, nodes, objects, tables);
    write_file("node.xml", xml);
    free(xml);
    const struct plan *plan = RUN(.topology = "node.xml", .step.ranks = 1);
    assert_non_null(plan);
    return plan_node(plan, 0);
}

static const struct gpu *linked_gpus(const char *objects, const char *matrix, int count,
                                     const char *indexes, const char *values)
{
    char *table = alloc_printf(
        "<distances2hetero nbobjs=\"%d\" kind=\"25\" name=\"%s\">\n"
        "<indexes length=\"%zu\">%s</indexes>\n<u64values length=\"%zu\">%s</u64values>\n"
        "</distances2hetero>\n",
        count, matrix, strlen(indexes), indexes, strlen(values), values);
    const struct node *node = node_with("0x1", objects, table);
    free(table);
    return node->machine->gpus.list;
}

TEST(gpus_on_different_nvswitches_are_one_group)
{
    const struct gpu *gpus = linked_gpus(
        ONE_NUMA_NODE NVIDIA("10") NVIDIA("20") SWITCH("30") SWITCH("40"), "NVLinkBandwidth", 4,
        "OSDev:210 OSDev:220 PCIDev:130 PCIDev:140 ", "0 0 9 0 0 0 0 9 9 0 0 0 0 9 0 0 ");
    assert_true(gpus[0].fabric > 0 && gpus[0].fabric == gpus[1].fabric);
}

TEST(intels_cards_are_linked_through_their_tiles)
{
    const struct gpu *gpus = linked_gpus(
        ONE_NUMA_NODE PCI("10", "0380 [8086:0001]",
                          DEVICE("10", "ze0", DEVICE("11", "ze0.0", "") DEVICE("12", "ze0.1", "")))
            PCI("20", "0380 [8086:0001]", DEVICE("20", "ze1", "")),
        "XeLinkBandwidth", 2, "OSDev:212 OSDev:220 ", "0 9 9 0 ");
    assert_true(gpus[0].fabric > 0 && gpus[0].fabric == gpus[1].fabric);
    assert_int_equal(gpus[0].tiles, 2);
}

TEST(amds_gpus_of_one_hive_are_linked_without_a_matrix)
{
    const struct gpu *gpus =
        node_with("0x1",
                  ONE_NUMA_NODE AMD("10", "a1") AMD("20", "0") AMD("30", "a1") AMD("40", "0"), "")
            ->machine->gpus.list;
    assert_true(gpus[0].fabric > 0 && gpus[0].fabric == gpus[2].fabric);
    assert_int_equal(gpus[1].fabric + gpus[3].fabric, 0);
}

TEST(a_console_is_no_gpu_but_a_virtual_machines_card_on_bus_0_is)
{
    const struct gpus *gpus = &node_with("0x1",
                                         ONE_NUMA_NODE PCI("00", "0380 [8086:0bda]", "")
                                             PCI("10", "0300 [1002:515e]", ""),
                                         "")
                                   ->machine->gpus;
    assert_int_equal(gpus->count, 1);
    assert_int_equal(gpus->list[0].vendor, GPU_INTEL);
}

TEST(memory_whose_cpus_were_left_out_of_the_export_is_no_gpus)
{
    const struct node *node = node_with(
        "0x80000000,,,,,,,0x3",
        ONE_NUMA_NODE WITHOUT_CPUS("1", "0x2") WITHOUT_CPUS("255", "0x80000000,,,,,,,0x0"), "");
    assert_int_equal(memory_node(&node->memory, 1)->kind, MEMORY_MAIN);
    assert_int_equal(memory_node(&node->memory, 255)->kind, MEMORY_GPU);
}

TEST(memory_beside_cpus_that_have_none_is_their_main_memory)
{
    const struct node *node =
        node_with("0x7",
                  NUMA("0", "0x3", "0x1", "") NUMA("1", "0x3", "0x2", GIB " subtype=\"NVM\"")
                      NUMA("2", "0x3", "0x4", GIB),
                  "");
    assert_int_equal(memory_node(&node->memory, 1)->kind, MEMORY_EXPANSION);
    assert_int_equal(node->domains[0].memory, 2);
}

TEST(kinds_of_core_are_compared_by_one_measure)
{
    const struct node *node =
        node_with("0x1", ONE_NUMA_NODE,
                  KIND("0x1", INFO("CoreType", "Big") INFO("FrequencyMaxMHz", "3000"))
                      KIND("0x2", INFO("LinuxCapacity", "1024") INFO("FrequencyMaxMHz", "2000")));
    assert_true(node->cores[0].performance && !node->cores[1].performance);
}

TEST(a_file_from_a_later_hwloc_is_refused_for_its_version)
{
    write_file("node.xml", "<?xml version=\"1.0\"?>\n<topology version=\"4.0\">\n</topology>\n");
    assert_refused(RUN(.topology = "node.xml"), "XML version 4");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gpus_on_different_nvswitches_are_one_group),
        cmocka_unit_test(intels_cards_are_linked_through_their_tiles),
        cmocka_unit_test(amds_gpus_of_one_hive_are_linked_without_a_matrix),
        cmocka_unit_test(a_console_is_no_gpu_but_a_virtual_machines_card_on_bus_0_is),
        cmocka_unit_test(memory_whose_cpus_were_left_out_of_the_export_is_no_gpus),
        cmocka_unit_test(memory_beside_cpus_that_have_none_is_their_main_memory),
        cmocka_unit_test(kinds_of_core_are_compared_by_one_measure),
        cmocka_unit_test(a_file_from_a_later_hwloc_is_refused_for_its_version),
    };
    return RUN_TESTS(tests);
}
