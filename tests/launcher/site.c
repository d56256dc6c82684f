#include "launcher/hosts/site.h"

#include <stdlib.h>

#include "tests/planning.h"

static const struct plan *with_site(const char *text, const char *options)
{
    write_file("site.conf", text);
    return try_plan("srun %s", options);
}

TEST(a_node_section_overrides_the_top_of_the_file)
{
    const char *site =
        "CoreSpecCount=1\n[node n[2-3],x]\nCpuSpecList=0\n[node gpu-09-gpu-10]\nCoreSpecCount=0\n";
    assert_string_equal(
        cpus_of(with_site(site, TWO_BY_FOUR "--hosts n1,n3.site.org,gpu-10,gpu-11")),
        "0-6 1-7 0-7 0-6");
}

TEST(hosts_may_have_different_topologies)
{
    const char *site = "Topology=core:2\u00a0pu:1\u00a0\n[node b]\nTopology=\"core:4 pu:1\"\n";
    assert_string_equal(hosts_of(with_site(site, "--hosts a,b -n 6")), "a a b b b b");
}

TEST(a_launch_host_without_ranks_need_not_fit_the_settings)
{
    const char *site = "Topology=core:2 pu:1\nCoreSpecCount=3\n[node n1]\nTopology=core:8 pu:1\n";
    assert_string_equal(cpus_of(with_site(site, "")), "0-4");
}

TEST(a_file_reads_the_same_however_it_was_typed)
{
    const char *site = "\xEF\xBB\xBF; note\r\nmemspeclimit = 1G # why\r\n\r\n  [ NODE  n1 ] # rack "
                       "[1]\r\n\tcorespeccount\t=\t2";
    const struct plan *plan = with_site(site, TWO_BY_FOUR);
    assert_string_equal(cpus_of(plan), "0-2,4-6");
    assert_int_equal(plan_node(plan, 0)->usable_mib, 1024);
}

TEST(a_setting_may_be_long)
{
    char *site = alloc_printf("CpuSpecList=%0300d", 1);
    assert_string_equal(cpus_of(with_site(site, TWO_BY_FOUR)), "0,2-7");
    free(site);
}

TEST(settings_for_gpu_requests_do_not_stop_other_jobs)
{
    const char *site = "LSB_GPU_REQ=\"num=1:mode=shared\"\n[queue urgent]\nPRIORITY=80\n[node "
                       "n1]\nCoreSpecCount=1\n";
    assert_string_equal(cpus_of(with_site(site, TWO_BY_FOUR)), "0-6");
}

static void assert_words(const struct words *words, const char *expected)
{
    char *line = words_join(words);
    assert_string_equal(line, expected);
    free(line);
}

TEST(the_variable_names_the_file_and_moab_has_its_own_section)
{
    write_file("named.conf",
               "RemoteShell=ssh -o 'A B'\n[node a1-a2,b]\n[ MOAB ]\nnodes=n[1-2]\n"
               "Nodes=gpu1-gpu2\nGrace=0\nProcessors=Threads\n[node c]\nMemSpecLimit=1");
    setenv(SITE_FILE_VARIABLE, "named.conf", 1);
    struct site site;
    struct error error;
    struct words hosts = {0};
    int status = site_read(&site, NULL, NULL, &error);
    unsetenv(SITE_FILE_VARIABLE);
    assert_int_equal(status, 0);

    site_list_hosts(&site, &hosts);
    assert_words(&hosts, "a1 a2 b c");
    assert_words(&site.moab.nodes, "n1 n2 gpu1 gpu2");
    assert_words(&site.remote_shell, "ssh -o 'A B'");
    assert_int_equal(site.moab.grace, 0);
    assert_true(site.moab.threads_are_processors);
    assert_false(site.moab.allow_root);
    words_clear(&hosts);
    site_clear(&site);
}

TEST(mistakes_are_refused_at_their_line)
{
    static const char *const mistakes[][2] = {
        {"\nCoreSpecCout=2", "site.conf:2:1: CoreSpecCout: no such key"},
        {"CoreSpecCount=two", "site.conf:1:1: CoreSpecCount: expected a whole number"},
        {"CoreSpecCount=1 CpuSpecList=0", "expected a whole number"},
        {"CoreSpecCount=1\nCpuSpecList=0",
         "site.conf:2:1: CpuSpecList: CoreSpecCount and CpuSpecList"},
        {"Topology=", "site.conf:1:1: Topology: expected an hwloc"},
        {"CoreSpecCount 2", "site.conf:1:1: expected KEY=VALUE"},
        {"[node n1] CoreSpecCount=2", "a heading by itself"},
        {"[nodes n1]", "site.conf:1:1: expected a heading"},
        {"[node n1]\nConstrainCores=no", "above the first heading"},
        {"[moab]\nRemoteShell=rsh", "site.conf:2:1: RemoteShell: [moab] takes Nodes"},
        {"[moab]\nNodeTimeout=0", "from 1 up"},
        {"[moab]\nJobFolder=tmp", "a path from /"},
        {"RemoteShell=ssh 'x", "site.conf:1:1: RemoteShell: expected a command"},
        {"CpuSpecList=8", "the node's CPUs are 0-7"},
        {"MemSpecLimit=2048", "leaves none"},
    };
    for (int i = 0; i < LENGTH(mistakes); i++)
        assert_refused(with_site(mistakes[i][0], TWO_BY_FOUR), mistakes[i][1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_node_section_overrides_the_top_of_the_file),
        cmocka_unit_test(hosts_may_have_different_topologies),
        cmocka_unit_test(a_launch_host_without_ranks_need_not_fit_the_settings),
        cmocka_unit_test(a_file_reads_the_same_however_it_was_typed),
        cmocka_unit_test(a_setting_may_be_long),
        cmocka_unit_test(settings_for_gpu_requests_do_not_stop_other_jobs),
        cmocka_unit_test(the_variable_names_the_file_and_moab_has_its_own_section),
        cmocka_unit_test(mistakes_are_refused_at_their_line),
    };
    return RUN_TESTS(tests);
}
