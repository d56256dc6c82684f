/* srun as Slurm 24.11 has it. Layouts on TWO_SOCKETS are what Slurm 24.11.5 did on such a node. */
#include <stdlib.h>
#include <sys/stat.h>

#include "launcher/hosts/slurm_conf.h"
#include "tests/planning.h"

#define TWO_SOCKETS TWO_BY_FOUR_SMT
#define FOUR_CACHES " --topology 'pack:1 numa:2 l3:2 core:2 pu:1' "
#define GPUS "GPU0-1=vendor=nvidia model=V100 cpus=0-7\nGPU2-3=vendor=nvidia model=V100 cpus=8-15\n"

static int start_test(void **state)
{
    (void)state;
    clearenv();
    setenv("HWLOC_PLUGINS_PATH", ".", 1);
    write_file("site.conf", GPUS);
    return 0;
}

static void enter_job(void)
{
    setenv("SLURM_JOB_NODELIST", "n1", 1);
    setenv("SLURM_JOB_CPUS_PER_NODE", "16", 1);
}

static void assert_layout(const char *options, const char *cpus, const char *gpus)
{
    const struct plan *plan = try_plan("srun %s" TWO_SOCKETS, options);
    assert_string_equal(cpus_of(plan), cpus);
    assert_string_equal(gpus_of(plan), gpus);
}

TEST(a_step_gets_the_lowest_gpus_and_the_cores_near_them)
{
    assert_layout("-n2 -c2 --gpus-per-task=1", "0-1 2-3", "0 1");
    assert_layout("-n3 -c4 --gpus-per-task=1", "0-3 8-11 4-7", "0 2 1");
    assert_layout("-n2 -c2 --gpus=4 --hosts n1,n2", "0-1 0-1", "0-2 0");
}

TEST(tasks_choose_gpus_in_order)
{
    assert_layout("-n2 -c8 --gpus-per-task=1 --gpu-bind=closest", "0-7 8-15", "0-1 0");
    assert_layout("-n6 -c2 --gpus-per-node=4 --tres-bind=gres/gpu:single:1",
                  "0-1 8-9 2-3 10-11 4-5 12-13", "0 2 1 3 0 1");
    assert_layout("-n2 -c2 --gpus-per-node=4 --gpu-bind=mask:0x3,0xc", "0-1 8-9", "0-1 2-3");
}

TEST(cpus_per_gpu_are_shared_out_among_a_hosts_tasks)
{
    assert_layout("-n2 --gpus-per-node=4 --cpus-per-gpu=2", "0-3 8-11", "0-3 0-3");
    assert_refused(try_plan("srun -n2 --gpus-per-node=4 --cpus-per-gpu=5" TWO_SOCKETS),
                   "--cpus-per-gpu=5: 2 ranks of 10 CPUs do not fit");
    assert_refused(try_plan("srun -c2 --cpus-per-gpu=2" TWO_SOCKETS), "exclude each other");
}

TEST(a_step_holds_no_more_cores_than_its_cpus_need)
{
    assert_string_equal(cpus_of(try_plan("srun -n2 -c3" TWO_SOCKETS)), "0-2 3,8-9");
    assert_string_equal(cpus_of(try_plan("srun -n4 -c1" TWO_SOCKETS)), "0 8 1 9");
    assert_string_equal(cpus_of(try_plan("srun -n4 -c1 --ntasks-per-core=1" TWO_SOCKETS)),
                        "0-1 8-9 2-3 10-11");
}

TEST(a_bare_srun_takes_the_batch_header_and_options_outrank_it)
{
    enter_job();
    setenv("SLURM_NTASKS", "4", 1);
    setenv("SLURM_TRES_PER_TASK", "cpu=4,gres/gpu:volta=1", 1);
    setenv("SLURM_TRES_BIND", "gres/gpu:per_task:1", 1);
    assert_layout("", "0-3 8-11 4-7 12-15", "0 2 1 3");
    assert_layout("--gres=craynetwork:0", "0-3 8-11 4-7 12-15", "0 2 1 3");
    assert_mentions("craynetwork:0 is left to Slurm");
    assert_layout("-c2 --gpu-bind=none", "0-1 8-9 2-3 10-11", "0-3 0-3 0-3 0-3");
    assert_layout("--cpus-per-gpu=2", "0-1 8-9 2-3 10-11", "0 2 1 3");
    setenv("SLURM_CPUS_PER_TASK", "4", 1);
    assert_layout("-n2 --tres-per-task=cpu=2,gres/gpu=1", "0-1 2-3", "0 1");
    assert_refused(try_plan("srun -c2 --tres-per-task=cpu=2" TWO_SOCKETS), "keep one");
    setenv("SLURM_TRES_PER_TASK", "gres/gpu=x", 1);
    assert_refused(try_plan("srun" TWO_SOCKETS), "the variable SLURM_TRES_PER_TASK");
}

TEST(a_gpu_type_is_refused_only_outside_a_job)
{
    assert_refused(try_plan("srun --gres=gpu:volta:1" TWO_SOCKETS), "of the model volta");
    enter_job();
    assert_string_equal(gpus_of(try_plan("srun --gres=nvme:9,gpu:volta:2" TWO_SOCKETS)), "0-1");
    assert_string_equal(gpus_of(try_plan("srun --gres=gpu:a:1,gpu:b:2" TWO_SOCKETS)), "0-2");
}

TEST(a_refusal_names_the_resource_that_is_short)
{
    assert_refused(try_plan("srun -n5 -c2 --gpus-per-task=1" TWO_SOCKETS), "cannot give 5 GPUs");
    assert_refused(try_plan("srun -n4 -c5 --gpus-per-task=1" TWO_SOCKETS), "of 5 CPUs do not fit");
    assert_refused(try_plan("srun -n2 -c8 --gpus=1 --gres-flags=enforce-binding" TWO_SOCKETS),
                   "need 8 cores");
    enter_job();
    setenv("SLURM_TASKS_PER_NODE", "4", 1);
    assert_refused(try_plan("srun -n5 --gpus-per-task=1" TWO_SOCKETS), "cannot give 5 GPUs");
}

TEST(the_site_says_what_a_socket_is)
{
    write_file("site.conf", "SlurmdParameters=l3cache_as_socket\n");
    assert_string_equal(cpus_of(try_plan("srun -n4 -c1" FOUR_CACHES)), "0 2 4 6");
    assert_string_equal(cpus_of(try_plan("srun -S4" FOUR_CACHES)), "0,2,4,6");
    write_file("site.conf", "slurmdparameters=NUMA_node_as_socket\n");
    assert_string_equal(cpus_of(try_plan("srun -n4 -c1" FOUR_CACHES)), "0 4 1 5");
    write_file("site.conf", "SelectTypeParameters=CR_CORE_DEFAULT_DIST_BLOCK\n");
    assert_string_equal(cpus_of(try_plan("srun -n2 --cpu-bind=cores" TWO_BY_FOUR)), "0 1");
    assert_string_equal(cpus_of(try_plan("srun -n2 -c2" TWO_BY_FOUR_SMT)), "0-1 8-9");
    assert_string_equal(cpus_of(try_plan("srun -n2 --cpu-bind=cores -m *:cyclic" TWO_BY_FOUR)),
                        "0 4");
}

TEST(slurm_conf_fills_in_what_the_site_file_lacks)
{
    mkdir("etc", 0700);
    write_file("etc/slurm.conf", "#SchedulerParameters=spec_cores_first\r\n"
                                 "SelectTypeParameters=CR_Core\r\n"
                                 "PartitionName=p SelectTypeParameters=CR_Socket\r\n"
                                 "include more.conf\r\n"
                                 "PartitionName=q \\\r\n  SelectTypeParameters=CR_Socket\r\n"
                                 "SlurmdParameters=config_overrides,\\ # more\nl3cache_as_socket");
    write_file("etc/more.conf", "A=b SelectTypeParameters=CR_Core,CR_CORE_DEFAULT_DIST_BLOCK\n");
    setenv("SLURM_CONF", "etc/slurm.conf", 1);
    struct slurm_settings learned = {0}, stated = {0};
    struct warnings warnings = {0};
    slurm_settings_learn(&learned, &warnings);
    assert_true(learned.socket_unit == SOCKET_L3 && learned.fills_sockets && !learned.first_cores);

    struct words unused = {0};
    slurm_settings_read(&stated, "SlurmdParameters", "numa_node_as_socket", &unused);
    slurm_settings_learn(&stated, &warnings);
    assert_true(stated.socket_unit == SOCKET_NUMA_NODE && stated.fills_sockets);
}

TEST(scontrol_is_asked_where_slurm_conf_cannot_be_read)
{
    write_file("scontrol", "#!/bin/sh\necho 'SchedulerParameters     = (null)'\n"
                           "echo 'SlurmdParameters        = numa_node_as_socket'\n");
    chmod("scontrol", 0700);
    setenv("PATH", ".", 1);
    setenv("SLURM_CONF", "elsewhere.conf", 1);
    struct slurm_settings learned = {0};
    struct warnings warnings = {0};
    slurm_settings_learn(&learned, &warnings);
    assert_int_equal(learned.socket_unit, SOCKET_NUMA_NODE);

    write_file("scontrol", "#!/bin/sh\nexit 1\n");
    slurm_settings_learn(&learned, &warnings);
    assert_int_equal(warnings.count, 1);
    warnings_clear(&warnings);
}

TEST(options_for_slurm_go_to_its_srun)
{
    assert_refused(try_plan("srun --cpu-freq=high" TWO_SOCKETS), "--cpu-freq: not supported");
    enter_job();
    assert_non_null(try_plan("srun -v -J x --jobid=7 --stepmgr --cpu-freq high" TWO_SOCKETS));
    char *words = words_join(&last_invocation()->job.srun_arguments);
    assert_string_equal(words, "--job-name=x --stepmgr --cpu-freq=high");
    free(words);
    assert_int_equal(last_invocation()->job.engine, ENGINE_SLURM);
    assert_refused(try_plan("srun --engine local -W 9" TWO_SOCKETS), "only Slurm can carry out");
    assert_refused(try_plan("srun --container-image=x" TWO_SOCKETS), "--container-image");
}

#define SRUN_TEST(name) cmocka_unit_test_setup(name, start_test)

int main(void)
{
    const struct CMUnitTest tests[] = {
        SRUN_TEST(a_step_gets_the_lowest_gpus_and_the_cores_near_them),
        SRUN_TEST(tasks_choose_gpus_in_order),
        SRUN_TEST(cpus_per_gpu_are_shared_out_among_a_hosts_tasks),
        SRUN_TEST(a_step_holds_no_more_cores_than_its_cpus_need),
        SRUN_TEST(a_bare_srun_takes_the_batch_header_and_options_outrank_it),
        SRUN_TEST(a_gpu_type_is_refused_only_outside_a_job),
        SRUN_TEST(a_refusal_names_the_resource_that_is_short),
        SRUN_TEST(the_site_says_what_a_socket_is),
        SRUN_TEST(slurm_conf_fills_in_what_the_site_file_lacks),
        SRUN_TEST(scontrol_is_asked_where_slurm_conf_cannot_be_read),
        SRUN_TEST(options_for_slurm_go_to_its_srun),
    };
    return RUN_TESTS(tests);
}
