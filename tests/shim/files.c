/* What the shim and librankseat make of the kernel's files. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "launcher/job/scratch.h"
#include "shim/masks.h"
#include "shim/network.h"
#include "shim/pages.h"
#include "tests/planning.h"

static void put(const char *folder, const char *name, const char *text)
{
    char *path = alloc_printf("sys/%s/%s", folder, name);
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, 0700);
    }
    write_file(path, text);
    free(path);
}

static void add_device(const char *folder, const char *state, const char *cpus)
{
    put(folder, strstr(folder, "infiniband") ? "ports/1/state" : "operstate", state);
    if (cpus) {
        put(folder, "device/uevent", "DRIVER=any\n");
        put(folder, "device/local_cpulist", cpus);
    }
}

static void assert_nearest(const char *cpus, int turn, const char *expected)
{
    char *name = network_nearest("sys", (const char *[]){cpus, cpus, cpus}, 3, turn);
    assert_string_equal(name ? name : "none", expected);
    free(name);
}

TEST(the_nearest_network_device_is_real_up_and_shared_in_turn)
{
    add_device("class/net/lo", "unknown\n", NULL);
    add_device("class/net/bridge", "up\n", NULL);
    assert_nearest("0", 0, "none");
    add_device("class/net/eth0", "up\n", "0-7\n");
    assert_nearest("0", 0, "eth0");

    put("devices/system/cpu/cpu4/topology", "core_siblings_list", "4-7\n");
    add_device("class/infiniband/mlx5_0", "1: DOWN\n", "6-7\n");
    add_device("class/infiniband/mlx5_1", "4: ACTIVE\n", "0-3\n");
    add_device("class/infiniband/mlx5_2", "4: ACTIVE\n", "4-5\n");
    add_device("class/infiniband/mlx5_10", "4: ACTIVE\n", "0-3\n");
    assert_nearest("0-1", 0, "mlx5_1");
    assert_nearest("2-3", 1, "mlx5_10");
    assert_nearest("2-3", 2, "mlx5_1");
    assert_nearest("6-7", 0, "mlx5_2");
    scratch_remove_tree("sys");
}

static int share_on_node_1(const char *maps)
{
    struct mask *nodes = mask_for_nodes();
    mask_add_list(nodes, "1");
    FILE *file = fmemopen((char *)maps, strlen(maps), "r");
    int share = pages_share_on(file, nodes);
    fclose(file);
    free(nodes);
    return share;
}

TEST(private_pages_count_by_their_size_and_those_of_files_do_not)
{
    assert_int_equal(
        share_on_node_1(
            "1000 default heap anon=512 dirty=512 N0=256 N1=256 kernelpagesize_kB=4\n"
            "2000 default file=/lib/a\\040N1=9 anon=1 mapped=900 N0=900 kernelpagesize_kB=4\n"
            "3000 bind:1 file=/anon_hugepage huge anon=1 dirty=1 N1=1 kernelpagesize_kB=2048\n"
            "4000 default\n"),
        750);
    assert_int_equal(share_on_node_1("4000 default\n"), -1);
}

TEST(cards_that_cannot_reach_the_fabric_are_left_out)
{
    static const char *const folders[] = {"class/infiniband/iwp0", "class/infiniband/roce0",
                                          "class/infiniband/slow0", "class/infiniband/two_ports"};
    for (int i = 0; i < LENGTH(folders); i++) {
        add_device(folders[i], "4: ACTIVE\n", "0-3\n");
        put(folders[i], "ports/1/rate", "200 Gb/sec (4X HDR)\n");
    }
    put(folders[0], "node_type", "4: RNIC\n");
    put(folders[1], "ports/1/link_layer", "Ethernet\n");
    put(folders[2], "ports/1/rate", "10 Gb/sec (4X SDR)\n");
    put(folders[3], "ports/1/state", "1: DOWN\n");
    put(folders[3], "ports/2/state", "4: ACTIVE\n");
    put(folders[3], "ports/2/rate", "200 Gb/sec (4X HDR)\n");

    int count;
    struct network_card *cards = network_read_cards("sys", &count);
    assert_int_equal(count, 1);
    assert_string_equal(cards[0].name, "two_ports");
    assert_int_equal(cards[0].port, 2);
    network_cards_free(cards, count);
    scratch_remove_tree("sys");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_nearest_network_device_is_real_up_and_shared_in_turn),
        cmocka_unit_test(private_pages_count_by_their_size_and_those_of_files_do_not),
        cmocka_unit_test(cards_that_cannot_reach_the_fabric_are_left_out),
    };
    return RUN_TESTS(tests);
}
