/* Each test has a folder that stands for a machine: its devices, an Open MPI in /mpi, and /home. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/environment.h"
#include "launcher/job/scratch.h"
#include "shim/tuning/tuning.h"

#define TEST(name) static void name(__attribute__((unused)) void **state)
#define SITE "mpi/etc/openmpi-mca-params.conf"
#define USER "home/.openmpi/mca-params.conf"

static char root[64];
static struct environment tuned;

static void write_file(const char *name, const char *text)
{
    char *path = alloc_printf("%s/%s", root, name);
    for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
    free(path);
}

static int set_up(__attribute__((unused)) void **state)
{
    snprintf(root, sizeof root, "/tmp/rankseat-tuning-XXXXXX");
    assert_non_null(mkdtemp(root));
    write_file(SITE, "# nothing is chosen\n");
    write_file("mpi/lib/libopen-pal.so", "");
    char *home = alloc_printf("%s/home", root);
    clearenv();
    setenv("HOME", home, 1);
    free(home);
    return 0;
}

static int tear_down(__attribute__((unused)) void **state)
{
    scratch_remove_tree(root);
    return 0;
}

static void set_variable(void *environment, const char *name, const char *value)
{
    environment_set(environment, name, value);
}

static void tune_for(bool one_node)
{
    char *libraries = alloc_printf("%s/mpi/lib", root);
    environment_clear(&tuned);
    tuned = environment_copy(environ);
    struct tuning tuning = {cards_find(root), one_node, true, set_variable, &tuned};
    struct parameters of_open_mpi = parameters_of_open_mpi(libraries, environ),
                      of_ucx = parameters_of_ucx(libraries, root, environ);
    tuning_of_open_mpi(&tuning, &of_open_mpi);
    tuning_of_ucx(&tuning, &of_ucx);
    parameters_clear(&of_open_mpi);
    parameters_clear(&of_ucx);
    free(libraries);
}

static void tune(void)
{
    tune_for(true);
}

#define assert_variable(name, value)                                                               \
    assert_string_equal(environment_get(&tuned, name) ? environment_get(&tuned, name) : "unset",   \
                        value)

TEST(a_node_without_cards_is_spared_every_probe)
{
    tune();
    assert_variable("OMPI_MCA_mtl", "^psm,psm2,ofi");
    assert_variable("OMPI_MCA_btl", "^ofi,openib,usnic,uct");
    assert_variable("OMPI_MCA_pml", "^ucx");
    assert_variable("OMPI_MCA_btl_tcp_if_include", "lo");
    assert_variable("UCX_MEM_EVENTS", "no");
}

TEST(an_infiniband_card_keeps_all_that_could_drive_it)
{
    write_file("sys/class/infiniband/mlx5_0", "");
    tune();
    assert_variable("OMPI_MCA_mtl", "^psm,psm2");
    assert_variable("OMPI_MCA_btl", "unset");
    assert_variable("OMPI_MCA_pml", "unset");
    assert_variable("UCX_MEM_EVENTS", "unset");
}

TEST(an_omni_path_card_keeps_psm2)
{
    write_file("dev/hfi1_0", "");
    tune();
    assert_variable("OMPI_MCA_mtl", "^psm");
}

TEST(a_gpu_keeps_all_that_could_move_its_buffers)
{
    write_file("dev/nvidia0", "");
    tune();
    assert_variable("OMPI_MCA_mtl", "^psm,psm2");
    assert_variable("OMPI_MCA_btl", "^openib,usnic");
    assert_variable("OMPI_MCA_pml", "unset");
    assert_variable("OMPI_MCA_osc", "unset");
    assert_variable("UCX_MEM_EVENTS", "unset");
}

TEST(exclusions_in_files_survive_and_the_users_file_outranks_the_sites)
{
    write_file(SITE, "mtl = ^ofi\nosc = ^pt2pt\n");
    write_file(USER, "\xef\xbb\xbf"
                     "osc\t=\t^rdma  # slow here\r\n\r\npml=^ucx,cm");
    tune();
    assert_variable("OMPI_MCA_mtl", "^ofi,psm,psm2");
    assert_variable("OMPI_MCA_osc", "^rdma,ucx");
    assert_variable("OMPI_MCA_pml", "unset");
}

TEST(a_list_of_what_to_use_is_left_alone)
{
    write_file(SITE, "btl = self,tcp\nompi_mtl = psm2\n");
    tune();
    assert_variable("OMPI_MCA_btl", "unset");
    assert_variable("OMPI_MCA_mtl", "unset");
}

TEST(a_variable_and_the_override_file_are_left_alone)
{
    setenv("OMPI_MCA_mtl", "^ofi", 1);
    setenv("UCX_MEM_EVENTS", "yes", 1);
    write_file("mpi/etc/openmpi-mca-params-override.conf", "btl = ^ofi\n");
    tune();
    assert_variable("OMPI_MCA_mtl", "^ofi");
    assert_variable("OMPI_MCA_btl", "unset");
    assert_variable("UCX_MEM_EVENTS", "yes");
}

TEST(a_component_that_somebody_has_tuned_stays)
{
    write_file(SITE, "btl_usnic_if_include = usnic_0\nbtl_tcp_if_exclude = ib0\n");
    setenv("OMPI_MCA_mtl_ofi_provider_include", "shm", 1);
    write_file("mpi/etc/ucx/ucx.conf", "[any]\nUCX_MEM_MMAP_HOOK_MODE=reloc\n");
    tune();
    assert_variable("OMPI_MCA_btl", "^openib,uct");
    assert_variable("OMPI_MCA_btl_tcp_if_include", "unset");
    assert_variable("OMPI_MCA_mtl", "^psm,psm2");
    assert_variable("UCX_MEM_EVENTS", "unset");
}

TEST(another_pml_may_need_anything)
{
    write_file(USER, "pml = cm\n");
    tune();
    assert_variable("OMPI_MCA_mtl", "unset");
    assert_variable("OMPI_MCA_btl", "unset");
}

TEST(between_nodes_all_that_can_use_ethernet_stays)
{
    tune_for(false);
    assert_variable("OMPI_MCA_mtl", "^psm,psm2");
    assert_variable("OMPI_MCA_btl", "^openib,usnic");
    assert_variable("OMPI_MCA_pml", "unset");
    assert_variable("OMPI_MCA_osc", "unset");
    assert_variable("OMPI_MCA_btl_tcp_if_include", "unset");
    assert_variable("UCX_MEM_EVENTS", "no");
}

TEST(a_path_asks_for_no_component)
{
    setenv("OMPI_MCA_initial_wdir", "/home/sofia", 1);
    tune();
    assert_variable("OMPI_MCA_mtl", "^psm,psm2,ofi");
}

TEST(nothing_is_excluded_past_a_line_that_is_not_understood)
{
    const char *texts[] = {"--mca mtl psm2\n", "# old Mac\rmtl = psm2\r", "mtl\xc2\xa0= psm2\n"};
    for (int i = 0; i < LENGTH(texts); i++) {
        write_file(USER, texts[i]);
        tune();
        assert_variable("OMPI_MCA_mtl", "unset");
    }
}

TEST(nothing_is_excluded_when_other_files_are_named)
{
    setenv("OMPI_MCA_mca_base_param_files", "elsewhere.conf", 1);
    tune();
    assert_variable("OMPI_MCA_mtl", "unset");
}

TEST(nothing_is_excluded_when_the_sites_file_is_not_found)
{
    setenv("OPAL_SYSCONFDIR", "/nowhere", 1);
    tune();
    assert_variable("OMPI_MCA_mtl", "unset");
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_node_without_cards_is_spared_every_probe),
        CASE(an_infiniband_card_keeps_all_that_could_drive_it),
        CASE(an_omni_path_card_keeps_psm2),
        CASE(a_gpu_keeps_all_that_could_move_its_buffers),
        CASE(exclusions_in_files_survive_and_the_users_file_outranks_the_sites),
        CASE(a_list_of_what_to_use_is_left_alone),
        CASE(a_variable_and_the_override_file_are_left_alone),
        CASE(a_component_that_somebody_has_tuned_stays),
        CASE(another_pml_may_need_anything),
        CASE(between_nodes_all_that_can_use_ethernet_stays),
        CASE(a_path_asks_for_no_component),
        CASE(nothing_is_excluded_past_a_line_that_is_not_understood),
        CASE(nothing_is_excluded_when_other_files_are_named),
        CASE(nothing_is_excluded_when_the_sites_file_is_not_found),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
