/* The files are spelled as in the kernel's cgroup-v2.rst and sched-bwc.rst. */
#include "launcher/hosts/cpu_quota.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "tests/planning.h"

static void put(const char *path, const char *text)
{
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        char *folder = alloc_printf("%.*s", (int)(slash - path), path);
        mkdir(folder, 0700);
        free(folder);
    }
    write_file(path, text);
}

static void assert_quota(const char *root, int hundredths, const char *expected_folder)
{
    char *folder;
    assert_int_equal((int)(cpu_quota_read(root, &folder) * 100), hundredths);
    assert_string_equal(folder ? folder : "none", expected_folder);
    free(folder);
}

static void the_tightest_quota_of_any_ancestor_counts(void **state)
{
    (void)state;
    put("v2/proc/self/cgroup", "0::/pods/pod:1/job\n");
    put("v2/sys/fs/cgroup/pods/pod:1/job/cpu.max", "max 100000\n");
    assert_quota("v2", 0, "none");
    put("v2/sys/fs/cgroup/pods/cpu.max", "75000 50000\n");
    put("v2/sys/fs/cgroup/pods/pod:1/cpu.max", "400000 100000\n");
    assert_quota("v2", 150, "v2/sys/fs/cgroup/pods");
    put("v2/sys/fs/cgroup/pods/pod:1/job/cpu.max", "50000 100000\n");
    assert_quota("v2", 50, "v2/sys/fs/cgroup/pods/pod:1/job");
}

static void v1_is_read_where_it_has_the_cpu_controller(void **state)
{
    (void)state;
    put("v1/proc/self/cgroup", "5:cpuset:/other\n4:cpu,cpuacct:/user/job\n0::/other\n");
    put("v1/sys/fs/cgroup/cpu/user/job/cpu.cfs_quota_us", "-1\n");
    put("v1/sys/fs/cgroup/cpu/user/job/cpu.cfs_period_us", "100000\n");
    assert_quota("v1", 0, "none");
    put("v1/sys/fs/cgroup/cpu/user/cpu.cfs_quota_us", "600000\n");
    put("v1/sys/fs/cgroup/cpu/user/cpu.cfs_period_us", "200000\n");
    assert_quota("v1", 300, "v1/sys/fs/cgroup/cpu/user");
}

static void a_container_has_its_quota_at_the_top(void **state)
{
    (void)state;
    put("box/sys/fs/cgroup/cpu.max", "200000 100000\n");
    assert_quota("box", 0, "none");
    put("box/proc/self/cgroup", "0::/\n");
    assert_quota("box", 200, "box/sys/fs/cgroup");
    put("box/proc/self/cgroup", "0::/docker/4f2a\n");
    assert_quota("box", 200, "box/sys/fs/cgroup");
    put("box/proc/self/cgroup", "0::/../sibling\n");
    assert_quota("box", 0, "none");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_tightest_quota_of_any_ancestor_counts),
        cmocka_unit_test(v1_is_read_where_it_has_the_cpu_controller),
        cmocka_unit_test(a_container_has_its_quota_at_the_top),
    };
    return RUN_TESTS(tests);
}
