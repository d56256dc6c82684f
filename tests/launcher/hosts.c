/* Host lists, host files and allocations. Slurm's variables are as Slurm 22.05 set them. */
#include <stdlib.h>
#include <string.h>

#include "launcher/hosts/hosts.h"
#include "placement/model/hostlist.h"
#include "tests/planning.h"

static void enter(const char *assignments)
{
    static const char *const names[] = {"SLURM_JOB_NODELIST",
                                        "SLURM_JOB_CPUS_PER_NODE",
                                        "SLURM_TASKS_PER_NODE",
                                        "SLURMD_NODENAME",
                                        "SLURM_JOB_NODELIST_HET_GROUP_0",
                                        "SLURM_JOB_NODELIST_HET_GROUP_1",
                                        "SLURM_JOB_CPUS_PER_NODE_HET_GROUP_0",
                                        "LSB_MCPU_HOSTS",
                                        "LSB_DJOB_HOSTFILE",
                                        "PBS_NODEFILE",
                                        "RANKSEAT_RANK"};
    for (int i = 0; i < LENGTH(names); i++)
        unsetenv(names[i]);
    struct words words = {0};
    words_split(&words, assignments, ';');
    for (int i = 0; i < words.count && *assignments; i++) {
        char *value = words.list[i];
        const char *name = strsep(&value, "=");
        setenv(name, value, 1);
    }
    words_clear(&words);
}

static int leave(void **state)
{
    (void)state;
    enter("");
    return 0;
}

#define HOSTS(line) hosts_of(try_plan(line TWO_BY_FOUR))
#define REFUSED(line, text) assert_refused(try_plan(line TWO_BY_FOUR), text)

static const char *hosts_from(const char *file)
{
    write_file("hosts", file);
    return HOSTS("run --hostfile hosts");
}

static void assert_file_refused(const char *file, const char *text)
{
    write_file("hosts", file);
    REFUSED("run --hostfile hosts", text);
}

TEST(run_starts_one_rank_a_slot)
{
    assert_string_equal(HOSTS("run --hosts a:2,b[1-2]:1,a:1"), "a a a b1 b2");
    assert_string_equal(cpus_of(try_plan("run --hosts a:2" TWO_BY_FOUR)), "0-3 4-7");
    assert_string_equal(HOSTS("run --hosts a:8,b:1 -c 4"), "a a b");
    assert_string_equal(HOSTS("run --hosts a:8 -S 6"), "a a");
    assert_string_equal(HOSTS("run --hosts a:1,b:8 --ntasks-per-socket=1"), "a b b");
    assert_string_equal(HOSTS("srun --hosts a:2,b:2"), "a b");
    REFUSED("run --hosts a:9", "add -O");
    assert_int_equal(plan_size(try_plan("run --hosts a:9 -O" TWO_BY_FOUR)), 9);
}

TEST(a_list_that_repeats_a_name_states_no_slots)
{
    assert_int_equal(plan_size(try_plan("run --hosts a,a" TWO_BY_FOUR)), 8);
}

TEST(slots_limit_a_step)
{
    assert_string_equal(HOSTS("run -n 5 --hosts a:1,b:4"), "a b b b b");
    assert_string_equal(HOSTS("srun -n 5 -m cyclic --hosts a:1,b:4"), "a b b b b");
    assert_string_equal(HOSTS("run -n 4 -m block,Pack --hosts a:3,b:4,c:4"), "a a a b");
    assert_string_equal(HOSTS("run -n 6 -m plane=2 --hosts a:2,b:4"), "a a b b b b");
    assert_string_equal(HOSTS("srun -N 2 -n 5 --hosts a:1,b:2,c:1,d:3"), "b b d d d");
    assert_string_equal(HOSTS("srun -N 2 -n 4 -w c --hosts a:1,b:2,c:1,d:3"), "c d d d");
    REFUSED("run -n 6 --hosts a:1,b:4", "2 ranks do not fit on a, which has 1 slot");
    assert_mentions("-n 5 would fit");
    REFUSED("run -n 7 -m plane=2 --hosts a:2,b:4", "which has 2 slots");
    REFUSED("run --ntasks-per-node=2 --hosts a:1,b:4", "which has 1 slot");
    REFUSED("srun -m arbitrary -w a,b,a --hosts a:1,b:4", "which has 1 slot");
}

TEST(overcommitting_passes_slots_but_not_max_slots)
{
    assert_string_equal(HOSTS("run -O -n 5 --hosts a:1,b:2"), "a a b b b");
    assert_int_equal(plan_ranks_on(try_plan("run -O -n 14 --hosts a:12,b:2" TWO_BY_FOUR), 1), 2);
    write_file("hosts", "a slots=1 max_slots=1\nb slots=1 max-slots=3\n");
    assert_string_equal(HOSTS("run -O -n 4 --hostfile hosts"), "a b b b");
    REFUSED("run -O -n 5 --hostfile hosts", "whose max_slots is 1");
}

TEST(slots_limit_an_erf_unless_it_lets_ranks_share_cpus)
{
    write_file("job.erf", "2 : {host: *; cpu: {0},{1}}\n1 : {host: 2; cpu: 2}\n");
    assert_string_equal(HOSTS("run --erf job.erf --hosts a:2,b:3"), "a a b b b");
    REFUSED("run --erf job.erf --hosts a:2,b:2", "job.erf:2:1: 3 ranks do not fit on b");
    assert_string_equal(HOSTS("run -O --erf job.erf --hosts a:2,b:2"), "a a b b b");
    write_file("job.erf", "oversubscribe-cpu: warn\n2 : {host: *; cpu: {0},{1}}\n");
    assert_string_equal(HOSTS("run --erf job.erf --hosts a:1"), "a a");
    assert_mentions("job.erf:2:1: warning: 2 ranks do not fit on a");
}

TEST(host_files_state_slots_in_each_launchers_spelling)
{
    assert_string_equal(hosts_from("a slots=2\nb slots=1 max_slots=4\nc max_slots=2\n"),
                        "a a b c c");
    assert_string_equal(hosts_from("a:2\nb:1 # Hydra\n"), "a a b");
    assert_string_equal(hosts_from("a 2\n10.0.0.1 1\n"), "a a 10.0.0.1");
    assert_string_equal(hosts_from("a\nb\nA\n"), "a a b");
    assert_string_equal(hosts_from("\xEF\xBB\xBF a\tSLOTS = 2\r\n\r\nb slots=0\r\nc : 1"), "a a c");
}

TEST(a_host_file_that_cannot_be_honoured_is_refused_at_the_place)
{
    assert_file_refused("a slots=two\n", "hosts:1:9: expected a count");
    assert_file_refused("a\nb:2.5\n", "hosts:2:3: expected a count");
    assert_file_refused("a:\n", "hosts:1:3: expected a count");
    assert_file_refused("a slots 2\n", "hosts:1:3: expected \"slots=\"");
    assert_file_refused("a:2 slots=2\n", "hosts:1:11: this host's slots are counted twice");
    assert_file_refused("a:2 binding=user:0,1\n", "hosts:1:5: \"binding\" is not supported");
    assert_file_refused("me@a\n", "hosts:1:1: a user name");
    assert_file_refused("slots=2\n", "hosts:1:1: expected a host name first");
    assert_file_refused("a slots=4 max_slots=2\n", "hosts:1:1: max_slots=2 is below");
    assert_file_refused("a:99999999999\n", "past the limit");
    assert_file_refused("a:0\n", "none has a slot");
}

TEST(slurm_gives_a_slot_for_each_cpu)
{
    enter("SLURM_JOB_NODELIST=n[08-09],gpu1;SLURM_JOB_CPUS_PER_NODE=1(x2),4");
    assert_int_equal(hosts_scheduler(), SCHEDULER_SLURM);
    assert_string_equal(HOSTS("run"), "n08 n09 gpu1 gpu1 gpu1 gpu1");
    assert_string_equal(HOSTS("srun"), "n08 n09 gpu1");
    assert_string_equal(HOSTS("run -c 2"), "gpu1 gpu1");
    REFUSED("run -n 7", "2 ranks of 1 CPU do not fit on n08, where the job has 1 CPU");
    REFUSED("run -N 3 -c 2", "1 rank of 2 CPUs does not fit on n08");
}

TEST(slurms_tasks_are_the_default_and_its_cpus_the_limit)
{
    /* salloc -N2 -n4 -c2 */
    enter("SLURM_JOB_NODELIST=n[1-2];SLURM_JOB_CPUS_PER_NODE=6,2;SLURM_TASKS_PER_NODE=3,1");
    assert_string_equal(HOSTS("run"), "n1 n1 n1 n2");
    assert_string_equal(HOSTS("run -n 8"), "n1 n1 n1 n1 n1 n1 n2 n2");
    REFUSED("run -n 5 -c 2", "-n 4 would fit");

    /* The same job, within srun -N1 -n1 */
    setenv("SLURM_TASKS_PER_NODE", "1", 1);
    assert_int_equal(plan_size(try_plan("run" TWO_BY_FOUR)), 8);
}

TEST(a_plane_wraps_in_a_slurm_job_that_has_whole_nodes)
{
    enter("SLURM_JOB_NODELIST=n1;SLURM_JOB_CPUS_PER_NODE=8");
    assert_int_equal(plan_size(try_plan("srun -n 9 -m plane=3" TWO_BY_FOUR)), 9);
}

TEST(a_heterogeneous_slurm_job_offers_its_first_component)
{
    enter("SLURM_JOB_NODELIST_HET_GROUP_0=n1;SLURM_JOB_CPUS_PER_NODE_HET_GROUP_0=2;"
          "SLURM_JOB_NODELIST_HET_GROUP_1=n[2-3]");
    assert_string_equal(HOSTS("run"), "n1 n1");
    assert_mentions("first component");
}

TEST(a_broken_allocation_is_refused_with_its_variable)
{
    static const char *const counts[] = {"4", "4(x3)", "4(x2", "4,4,", "0,4", "4(x2)x", "4(x"};
    enter("SLURM_JOB_NODELIST=n[1-2]");
    for (int i = 0; i < LENGTH(counts); i++) {
        setenv("SLURM_JOB_CPUS_PER_NODE", counts[i], 1);
        REFUSED("run", "SLURM_JOB_CPUS_PER_NODE: expected counts");
    }
    enter("SLURM_JOB_NODELIST=n[1-");
    REFUSED("run", "SLURM_JOB_NODELIST: ");
    enter("PBS_NODEFILE=gone");
    REFUSED("run", "PBS_NODEFILE: cannot read gone");
    enter("LSB_MCPU_HOSTS=a 1 2");
    REFUSED("run", "LSB_MCPU_HOSTS: ");
}

TEST(lsfs_launch_node_is_host_0_and_gets_no_rank_unasked)
{
    write_file("job.erf", "1 : {host: 0; cpu: 0}\n1 : {host: 2; cpu: 0}\n");
    write_file("slots", "batch1\na\na\nb\nb\n");
    static const char *const jobs[] = {"LSB_MCPU_HOSTS=batch1 1 a 2 b 1 b 1 ",
                                       "LSB_DJOB_HOSTFILE=slots",
                                       "LSB_DJOB_HOSTFILE=gone;LSB_MCPU_HOSTS=batch1 1 a 2 b 2"};
    for (int i = 0; i < LENGTH(jobs); i++) {
        enter(jobs[i]);
        assert_int_equal(hosts_scheduler(), SCHEDULER_LSF);
        assert_string_equal(HOSTS("run"), "a a b b");
        assert_string_equal(HOSTS("run --erf job.erf"), "batch1 b");
        assert_string_equal(HOSTS("run --hosts batch1,a"), "batch1 a a");
    }
}

TEST(lsfs_first_host_computes_where_it_is_like_the_others)
{
    enter("LSB_MCPU_HOSTS=a 1 b 1");
    assert_string_equal(HOSTS("run"), "a b");
    enter("LSB_MCPU_HOSTS=a 2 b 3");
    assert_string_equal(HOSTS("run"), "a a b b b");
}

TEST(a_pbs_node_file_has_a_line_for_each_slot)
{
    enter("PBS_NODEFILE=nodes");
    assert_int_equal(hosts_scheduler(), SCHEDULER_PBS);
    write_file("nodes", "a\nb\na\n");
    assert_string_equal(HOSTS("run"), "a a b");
    write_file("nodes", "a\nb\n");
    assert_string_equal(HOSTS("run -c 4"), "a b");
    REFUSED("run -n 3", "which has 1 slot");
}

TEST(grid_engines_file_has_a_line_for_each_host_and_queue)
{
    enter("PE_HOSTFILE=pe");
    write_file("pe", "b.site.org 1 all.q@b.site.org UNDEFINED\na 2 all.q@a 0,0:0,1\nb.site.org 1 "
                     "long.q@b <NULL>\n");
    assert_string_equal(HOSTS("run"), "b.site.org b.site.org a a");
    REFUSED("run --hosts c", "c is not in this job's allocation");
    write_file("pe", "a 2 all.q@a UNDEFINED\nb all.q@b UNDEFINED\n");
    REFUSED("run", "pe:2:3: expected a host and its slots");
    write_file("pe", "\n");
    REFUSED("run", "pe names no host");
}

TEST(a_flux_allocation_is_refused_unless_hosts_are_named)
{
    enter("FLUX_URI=local:///none;LSB_MCPU_HOSTS=outer 2");
    /* An argument of the program keeps try_plan from adding a host. */
    REFUSED("run app --host", "Flux allocation");
    assert_string_equal(HOSTS("run --hosts a:1,b:1"), "a b");
    enter("FLUX_URI=local:///none;SLURM_JOB_NODELIST=n1;SLURM_JOB_CPUS_PER_NODE=1");
    assert_string_equal(HOSTS("run"), "n1");
    enter("FLUX_URI=local:///none;FLUX_TASK_RANK=0");
    assert_false(scheduler_is_flux());
}

TEST(named_hosts_must_be_of_the_allocation)
{
    enter("SLURM_JOB_NODELIST=n[1-3];SLURM_JOB_CPUS_PER_NODE=2(x3);SLURMD_NODENAME=n2");
    assert_string_equal(HOSTS("run --hosts N3.site.org,localhost:1"), "n3 n3 n2");
    REFUSED("run --hosts n1,n4", "n4 is not in this job's allocation, which has n1 to n3");
    REFUSED("run --hosts n1:3", "n1 is given 3 slots, but this job's allocation has 2 there");
    REFUSED("run --hosts n1:1 -n 2", "which has 1 slot");
    REFUSED("run --hosts n1:2 -n 2 -c 2", "where the job has 2 CPUs");

    /* salloc's shell may be on a login node. */
    setenv("SLURMD_NODENAME", "login", 1);
    REFUSED("run --hosts localhost", "login is not in this job's allocation");
}

TEST(a_launch_inside_a_rank_does_not_take_the_allocation)
{
    enter("SLURM_JOB_NODELIST=n[1-3];SLURM_JOB_CPUS_PER_NODE=2(x3);RANKSEAT_RANK=0");
    assert_int_equal(hosts_scheduler(), SCHEDULER_NONE);
    struct error error;
    struct cluster *cluster =
        hosts_find(&(struct host_options){0}, false, "here", &(struct warnings){0}, &error);
    assert_int_equal(cluster_host_count(cluster), 1);
    assert_string_equal(cluster_name(cluster, 0), "here");
    assert_int_equal(cluster_slots(cluster, 0), 0);
    cluster_destroy(cluster);
}

TEST(hosts_that_another_launcher_has_chosen_are_taken_as_they_are)
{
    enter("SLURM_JOB_NODELIST=n1;SLURM_JOB_CPUS_PER_NODE=2");
    struct host_options options = {.list = {(char *[]){"other", NULL}, 1}, .list_is_final = true};
    struct cluster *cluster =
        hosts_find(&options, false, "other", &(struct warnings){0}, &(struct error){0});
    assert_string_equal(cluster_name(cluster, 0), "other");
    assert_int_equal(cluster_slots(cluster, 0), 0);
    cluster_destroy(cluster);
}

TEST(a_compressed_list_expands_to_the_same_names)
{
    static const char *const lists[] = {"n[08-11,3,5-6],gpu7,a,a,r1c[9-10],r2c1", "n[9,010,0]",
                                        "n,n1,n", "x1999999999[8-9]", "10.0.0.[1-2]"};
    for (int i = 0; i < LENGTH(lists); i++) {
        struct words names = {0}, again = {0};
        struct error error;
        assert_int_equal(hostlist_expand(lists[i], &names, &error), 0);
        char *list = hostlist_compress(&names);
        assert_int_equal(hostlist_expand(list, &again, &error), 0);
        assert_true(words_equal(&names, &again));
        if (i == 0)
            assert_string_equal(list, lists[i]);
        free(list);
        words_clear(&names);
        words_clear(&again);
    }
}

TEST(a_name_is_measured_with_the_numbers_of_its_ranges)
{
    assert_refused(try_plan("run --hosts n[%0300d]" TWO_BY_FOUR, 1), "longer than a host name");
    assert_int_equal(strlen(hosts_of(try_plan("srun --hosts n[%0254d]" TWO_BY_FOUR, 1))), 255);
}

TEST(a_copy_of_a_cluster_has_its_hosts_slots_and_nodes)
{
    const struct cluster *cluster =
        plan_cluster(try_plan("run --hosts a.x.org:2,a.y.org:3" TWO_BY_FOUR));
    struct cluster *copy = cluster_copy(cluster);
    assert_int_equal(cluster_find(copy, "A.Y.org"), 1);
    assert_int_equal(cluster_find(copy, "a.z.org"), -1);
    assert_int_equal(cluster_slots(copy, 1), 3);
    assert_ptr_equal(cluster_node(copy, 1), cluster_node(cluster, 1));
    assert_string_equal(cluster_name(copy, cluster_launch_host(copy)), "n0");
    assert_int_equal(cluster_compute_count(copy), 2);
    cluster_destroy(copy);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(run_starts_one_rank_a_slot, leave),
        cmocka_unit_test_teardown(a_list_that_repeats_a_name_states_no_slots, leave),
        cmocka_unit_test_teardown(slots_limit_a_step, leave),
        cmocka_unit_test_teardown(overcommitting_passes_slots_but_not_max_slots, leave),
        cmocka_unit_test_teardown(slots_limit_an_erf_unless_it_lets_ranks_share_cpus, leave),
        cmocka_unit_test_teardown(host_files_state_slots_in_each_launchers_spelling, leave),
        cmocka_unit_test_teardown(a_host_file_that_cannot_be_honoured_is_refused_at_the_place,
                                  leave),
        cmocka_unit_test_teardown(slurm_gives_a_slot_for_each_cpu, leave),
        cmocka_unit_test_teardown(slurms_tasks_are_the_default_and_its_cpus_the_limit, leave),
        cmocka_unit_test_teardown(a_plane_wraps_in_a_slurm_job_that_has_whole_nodes, leave),
        cmocka_unit_test_teardown(a_heterogeneous_slurm_job_offers_its_first_component, leave),
        cmocka_unit_test_teardown(a_broken_allocation_is_refused_with_its_variable, leave),
        cmocka_unit_test_teardown(lsfs_launch_node_is_host_0_and_gets_no_rank_unasked, leave),
        cmocka_unit_test_teardown(lsfs_first_host_computes_where_it_is_like_the_others, leave),
        cmocka_unit_test_teardown(a_pbs_node_file_has_a_line_for_each_slot, leave),
        cmocka_unit_test_teardown(grid_engines_file_has_a_line_for_each_host_and_queue, leave),
        cmocka_unit_test_teardown(a_flux_allocation_is_refused_unless_hosts_are_named, leave),
        cmocka_unit_test_teardown(named_hosts_must_be_of_the_allocation, leave),
        cmocka_unit_test_teardown(a_launch_inside_a_rank_does_not_take_the_allocation, leave),
        cmocka_unit_test_teardown(hosts_that_another_launcher_has_chosen_are_taken_as_they_are,
                                  leave),
        cmocka_unit_test_teardown(a_compressed_list_expands_to_the_same_names, leave),
        cmocka_unit_test_teardown(a_name_is_measured_with_the_numbers_of_its_ranges, leave),
        cmocka_unit_test_teardown(a_copy_of_a_cluster_has_its_hosts_slots_and_nodes, leave),
    };
    return RUN_TESTS(tests);
}
