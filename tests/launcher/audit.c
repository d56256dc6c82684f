/* Each fault is shown, and its fix is then typed as the sentence says. */
#include <stdlib.h>
#include <string.h>

#include "launcher/commands/advice.h"
#include "placement/planner.h"
#include "tests/planning.h"

/* Two NUMA nodes in one socket, each with two caches of four cores, and one GPU next to each cache.
 */
#define MACHINE "pack:1 numa:2 l3:2 core:4 pu:1"
#define SITE                                                                                       \
    "GPU0=vendor=amd cpus=8-11\nGPU1=vendor=amd cpus=12-15\n"                                      \
    "GPU2=vendor=amd cpus=0-3\nGPU3=vendor=amd cpus=4-7\n"

static struct {
    const char *machine, *hosts;
    double quota; /* of the first host */
    struct faults faults;
    int ranks, warnings;
} last;

static int start_test(void **state)
{
    (void)state;
    clearenv();
    setenv("HWLOC_PLUGINS_PATH", ".", 1);
    write_file("site.conf", SITE);
    last.machine = MACHINE;
    last.hosts = "n1";
    last.quota = 0;
    return 0;
}

static int end_test(void **state)
{
    (void)state;
    faults_clear(&last.faults);
    return 0;
}

static void audit(const char *line)
{
    struct words words = {0};
    words_split(&words, line, ' ');
    words_add_copies(&words, (char *[]){"--dry-run", "--config", "site.conf", "--topology",
                                        (char *)last.machine, "--hosts", (char *)last.hosts, NULL});
    struct command command = {0};
    if (command_parse(&command, dialect_find(words.list[0]), words.list) != PARSED ||
        command_discover(&command, MACHINE_WITH_GPUS) < 0)
        fail_msg("%s: %s", line, command.error.text);
    struct cluster *cluster = cluster_copy(allocation_cluster(command.allocation));
    struct allotment allotment = cluster_allotment(cluster, 0);
    allotment.cpu_quota = last.quota;
    cluster_allot(cluster, 0, allotment);

    struct plan *plan =
        plan_create(&command.invocation.request, cluster, &command.warnings, &command.error);
    if (!plan)
        fail_msg("%s: %s", line, command.error.text);
    advice_on_plan(&command, &(struct advice_terms){plan, plan, command.warnings.count});
    faults_clear(&last.faults);
    last.faults = command.faults;
    command.faults = (struct faults){0};
    last.ranks = plan_size(plan);
    last.warnings = command.warnings.count;
    plan_destroy(plan);
    cluster_destroy(cluster);
    command_clear(&command);
    words_clear(&words);
}

static void assert_fault(const char *line, enum fault_kind kind, const char *fact)
{
    audit(line);
    const char *found = last.faults.of_kind[kind].fact;
    if (!found || !strstr(found, fact))
        fail_msg("%s: expected \"%s\", got \"%s\"", line, fact, found ? found : "no fault");
}

static void assert_no_fault(const char *line, enum fault_kind kind)
{
    audit(line);
    if (last.faults.of_kind[kind].fact)
        fail_msg("%s: %s", line, last.faults.of_kind[kind].fact);
}

static void assert_good(const char *line)
{
    audit(line);
    for (int kind = 0; kind < FAULT_KINDS; kind++)
        if (last.faults.of_kind[kind].fact)
            fail_msg("%s: %s", line, last.faults.of_kind[kind].fact);
}

/* Removes the option, with its value. */
static void remove_option(struct words *line, const char *option)
{
    struct words kept = {0};
    size_t length = strcspn(option, ",");
    for (int i = 0; i < line->count && line->list[i]; i++) {
        const char *word = line->list[i];
        if (strcspn(word, "=") != length || strncmp(word, option, length) != 0)
            words_add(&kept, alloc_string(word));
        else if (!word[length] && line->list[i + 1] && *line->list[i + 1] != '-')
            i++;
    }
    assert_true(kept.count < line->count);
    words_clear(line);
    *line = kept;
}

/* The line as a user would change it, for the caller to free. */
static char *follow(const char *line, const char *fix)
{
    struct words changed = {0}, sentence = {0}, added = {0};
    words_split(&changed, line, ' ');
    words_split(&sentence, fix, ' ');
    bool removing = false;
    for (int i = 0; i < sentence.count; i++) {
        const char *word = sentence.list[i];
        bool is_value = i > 0 && *sentence.list[i - 1] == '-' && !strchr(sentence.list[i - 1], '=');
        removing |= strcmp(word, "leaving") == 0 || strcmp(word, "place") == 0;
        if (strncmp(word, "OMP_NUM_THREADS=", 16) == 0)
            setenv("OMP_NUM_THREADS", word + 16, 1);
        else if (removing && *word == '-')
            remove_option(&changed, word);
        else if (!removing && (*word == '-' || is_value))
            words_add(&added, alloc_string(word));
    }
    words_add_copies(&changed, added.list);
    char *text = words_join(&changed);
    words_clear(&changed);
    words_clear(&sentence);
    words_clear(&added);
    return text;
}

/* `fix` is how the sentence starts. */
static void assert_cured(const char *line, enum fault_kind kind, const char *fact, const char *fix)
{
    assert_fault(line, kind, fact);
    const char *given = last.faults.of_kind[kind].fix;
    if (strncmp(given, fix, strlen(fix)) != 0)
        fail_msg("%s: expected \"%s\", got \"%s\"", line, fix, given);
    char *changed = follow(line, given);
    assert_no_fault(changed, kind);
    assert_int_equal(last.warnings, 0);
    free(changed);
}

TEST(threads_get_cpus_in_each_dialect)
{
    static const char *const cases[][3] = {
        {"openmpi", "run -n 4 -c 1", "-c 4 "},
        {"openmpi", "srun -n 4 --cpu-bind=map_cpu:0,1,2,3", "-c 4 in place of your --cpu-bind"},
        {"openmpi", "jsrun -n 4", "-c 4 -b packed:4 "},
        {"openmpi", "jsrun -n 4 -c 4", "-b packed:4 "},
        {"openmpi", "mpirun -n 4", "--map-by slot:PE=4 "},
        {"openmpi", "mpirun -n 4 --map-by core", "--map-by slot:PE=4 in place of your --map-by"},
        {"hydra", "mpirun -n 4 --bind-to core", "-bind-to core:4 "},
        {"intel", "mpirun -n 4 -genv I_MPI_PIN_DOMAIN=core", "-genv I_MPI_PIN_DOMAIN=4 "},
        {"pals", "mpirun -n 4 --cpu-bind depth -d 1", "--cpu-bind depth -d 4 "},
    };
    setenv("OMP_NUM_THREADS", "4", 1);
    for (int i = 0; i < LENGTH(cases); i++) {
        setenv("RANKSEAT_MPIRUN_PERSONALITY", cases[i][0], 1);
        assert_cured(cases[i][1], FAULT_THREADS, "ranks 0-3: more threads than CPUs, up to 4 on 1",
                     cases[i][2]);
    }
}

TEST(threads_that_cannot_have_cpus_are_made_fewer)
{
    setenv("OMP_NUM_THREADS", "8", 1);
    assert_cured("run -n 8", FAULT_THREADS, "8 on 2 CPUs", "OMP_NUM_THREADS=2 ");
    setenv("OMP_NUM_THREADS", "8,2", 1);
    assert_cured("srun -n 4", FAULT_THREADS, "32 on 16 CPUs", "OMP_NUM_THREADS=4 ");
}

TEST(threads_are_counted_as_the_ranks_will_have_them)
{
    assert_fault("run -n 16 -x OMP_NUM_THREADS=2", FAULT_THREADS, "2 on 1 CPU");
    assert_non_null(
        strstr(last.faults.of_kind[FAULT_THREADS].fix, "in place of your OMP_NUM_THREADS=2"));
    setenv("OMP_NUM_THREADS", "2", 1);
    assert_no_fault("run -n 16 -x OMP_NUM_THREADS=1", FAULT_THREADS);
    assert_no_fault("srun -n 16 --export=NONE", FAULT_THREADS);
    assert_no_fault("jsrun -n 16 -D OMP_NUM_THREADS", FAULT_THREADS);
    setenv("OMP_NUM_THREADS", "many", 1);
    assert_no_fault("run -n 16", FAULT_THREADS);
    write_file("apps", "-n 2 a\n-n 1 -x OMP_NUM_THREADS=3 b\n");
    assert_fault("mpirun --app apps", FAULT_THREADS, "rank 2: ");
}

TEST(ranks_that_overload_cpus_warn_unless_that_is_meant)
{
    assert_cured("run -n 2 --cpu-bind=map_cpu:0,0", FAULT_SHARED_CORE, "too few", "leaving out");
    static const char *const overloaded[] = {"run -n 2 --cpu-bind=map_cpu:0,0",
                                             "srun -n 17 -m plane=3",
                                             "run -n 3 --cpu-bind=mask_cpu:0x3,0x1,0x2",
                                             "mpirun -n 17",
                                             "jsrun -n 1 -a 2",
                                             "mpirun -n 2 -bind-to user:0,0",
                                             "mpirun -n 17 -bind-to rr",
                                             "mpirun -n 2 --cpu-bind list:0:0"};
    for (int i = 0; i < LENGTH(overloaded); i++) {
        assert_fault(overloaded[i], FAULT_SHARED_CORE, "they share");
        assert_int_equal(last.warnings, 1);
    }
    setenv("OMP_NUM_THREADS", "2", 1);
    static const char *const meant[] = {"run -n 17 -O", "srun -n 17 -m plane=3 -O",
                                        "mpirun -n 17 --oversubscribe"};
    for (int i = 0; i < LENGTH(meant); i++) {
        assert_fault(meant[i], FAULT_THREADS, "more threads");
        assert_int_equal(last.warnings, 0);
    }
}

TEST(slurms_order_may_put_wide_ranks_on_the_same_cpus)
{
    last.machine = "pack:2 [numa] core:4 pu:2";
    assert_fault("srun -n 2 -c 2 -m block:fcyclic --cpu-bind=cores", FAULT_SHARED_CORE, "share");
    assert_int_equal(last.warnings, 1);
}

TEST(lesser_faults_are_no_warnings)
{
    assert_cured("srun -n 4", FAULT_SHARED_CORE, "ranks 0-3: they share", "-c 4 ");
    assert_cured("run -n 2 -c 1", FAULT_IDLE_CORES, "14 of 16 cores are idle", "leaving out -c");
    assert_cured("jsrun -n 4 -c 4", FAULT_IDLE_CORES, "12 of 16", "-b packed:4 ");
    assert_cured("srun -n 4 -c 3", FAULT_ACROSS_NUMA, "rank 2: ", "-c 4 ");
    assert_cured("srun -n 4 -c 3", FAULT_ACROSS_CACHES, "rank 1: ", "-c 4 ");
    assert_cured("mpirun -n 2 --map-by slot:PE=3", FAULT_ACROSS_CACHES,
                 "rank 1: ", "--map-by l3cache:PE=3 ");
    audit("srun -n 4 -c 3");
    assert_int_equal(last.warnings, 0);
}

TEST(what_cannot_be_avoided_is_no_fault)
{
    /* Five seats of three cores do not go into four caches of four. */
    assert_no_fault("srun -n 5 -c 3", FAULT_ACROSS_CACHES);
    assert_no_fault("srun -n 5 -c 3", FAULT_IDLE_CORES);
    assert_good("run -n 1");
    assert_good("run -n 1 --universe 4 --gpus-per-node=4");
    assert_good("run -n 1 --gpus-per-task=1");
    assert_no_fault("run -n 6 --gpus-per-node=4", FAULT_UNEVEN_GPUS);
    /* The job's one GPU is GPU 0, on the second NUMA node. */
    assert_no_fault("srun -n 1 -c 1 --gpus=1", FAULT_FAR_GPU);
    assert_no_fault("run -n 2 -c 1 --gpu-bind=map_gpu:2,3", FAULT_IDLE_GPUS);
    last.hosts = "n1:2";
    assert_no_fault("run -c 1", FAULT_IDLE_CORES);
}

TEST(gpus_that_were_asked_for_are_used_evenly)
{
    assert_cured("srun -n 8 -c 1 --ntasks-per-gpu=2 --gpu-bind=closest", FAULT_IDLE_GPUS,
                 "2 of the job's 4 GPUs are idle: no rank has GPUs 0-1",
                 "-c 2 --gpu-bind=closest ");
    assert_cured("mpirun -n 2 --gpus-per-node=4 --gpu-bind=map_gpu:2,3", FAULT_IDLE_GPUS,
                 "GPUs 0-1", "leaving out --gpu-bind");
    assert_cured("run -n 4 --gpus-per-node=2 --gpu-bind=map_gpu:0,0,0,1", FAULT_UNEVEN_GPUS,
                 "GPU 0 has 3 ranks, and GPU 1 has 1", "");
}

TEST(a_gpu_is_far_when_another_of_the_jobs_is_nearer)
{
    assert_cured("srun -n 4 -c 4 --gpus-per-task=1", FAULT_FAR_GPU,
                 "ranks 0-3: the GPU is on another NUMA node", "--gpu-bind=closest ");
    assert_cured("jsrun -n 4 -c 4 -b rs -g 1", FAULT_FAR_GPU, "ranks 0-3", "-l gpu-cpu ");
    /* Rank 0 could have GPU 2 if rank 1, which reaches both NUMA nodes, took GPU 0. */
    assert_fault("run -n 2 --cpu-bind=mask_cpu:0x1,0x180 --gpus-per-node=3 --gpu-bind=map_gpu:0,2",
                 FAULT_FAR_GPU, "rank 0: ");
    write_file("job.erf", "1 : {host: 1; cpu: {0}; gpu: {0}}\n1 : {host: 1; cpu: {8}; gpu: {2}}\n");
    assert_fault("run --erf job.erf", FAULT_FAR_GPU, "ranks 0-1");
}

TEST(a_gpu_on_another_socket_is_always_far)
{
    last.machine = "pack:2 [numa] core:8 pu:1";
    assert_fault("run -n 10 --gpus-per-node=1", FAULT_FAR_GPU, "the GPU is on another socket");
    assert_int_equal(last.warnings, 1);
}

TEST(a_quota_below_ranks_times_threads_is_a_fault)
{
    last.quota = 4.5;
    assert_cured("run -n 8", FAULT_CPU_QUOTA, "quota of 4.5 CPUs", "-n 4 ");
    assert_cured("mpirun -n 8", FAULT_CPU_QUOTA, "8 ranks", "-n 4 ");
    assert_cured("jsrun -n 8", FAULT_CPU_QUOTA, "8 ranks", "-n 4 ");
    assert_no_fault("run -n 4", FAULT_CPU_QUOTA);
    assert_cured("run -n 2 --omp", FAULT_CPU_QUOTA, "16 threads", "OMP_NUM_THREADS=2 ");
    setenv("OMP_NUM_THREADS", "4", 1);
    assert_cured("srun -n 2 -c 4", FAULT_CPU_QUOTA, "8 threads", "OMP_NUM_THREADS=2 ");
}

TEST(a_job_without_a_count_stays_within_the_quota)
{
    static const struct {
        double quota;
        const char *threads, *line;
        int ranks;
    } cases[] = {{4.5, "", "run", 4},    {4.5, "", "mpirun", 4},
                 {0.5, "", "run", 1},    {40, "", "run", 16},
                 {6, "", "run -c 2", 3}, {6, "", "mpirun --map-by slot:PE=2", 3},
                 {6, "3", "run", 2}};
    for (int i = 0; i < LENGTH(cases); i++) {
        last.quota = cases[i].quota;
        setenv("OMP_NUM_THREADS", cases[i].threads, 1);
        audit(cases[i].line);
        assert_int_equal(last.ranks, cases[i].ranks);
        assert_int_equal(last.warnings, 0);
    }
    unsetenv("OMP_NUM_THREADS");
    last.hosts = "n1,n2";
    audit("run");
    assert_int_equal(last.ranks, 6 + 16);
    audit("mpirun");
    assert_int_equal(last.ranks, 6 + 16);
    setenv("RANKSEAT_MPIRUN_PERSONALITY", "intel", 1);
    audit("mpirun");
    assert_int_equal(last.ranks, 6 + 16);
}

TEST(a_fault_of_many_hosts_is_told_once)
{
    last.hosts = "n[1-5]";
    setenv("OMP_NUM_THREADS", "2", 1);
    assert_fault("run -n 40 -c 1 -m cyclic", FAULT_THREADS, "on n1, ranks 0,5,10,");
    assert_non_null(strstr(last.faults.of_kind[FAULT_THREADS].fact, "on 4 more hosts"));
    assert_int_equal(last.warnings, 1);
    assert_cured("mpirun -N 4 --bind-to core", FAULT_THREADS, "", "--map-by ppr:4:node:PE=2 ");
    assert_int_equal(last.ranks, 20);
    write_file("job.erf", "1 : {host: 1; cpu: {0-1}}\n1 : {host: 3; cpu: {0}}\n");
    assert_fault("run --erf job.erf", FAULT_THREADS, "on n3, rank 1: ");
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, start_test, end_test)

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(threads_get_cpus_in_each_dialect),
        CASE(threads_that_cannot_have_cpus_are_made_fewer),
        CASE(threads_are_counted_as_the_ranks_will_have_them),
        CASE(ranks_that_overload_cpus_warn_unless_that_is_meant),
        CASE(slurms_order_may_put_wide_ranks_on_the_same_cpus),
        CASE(lesser_faults_are_no_warnings),
        CASE(what_cannot_be_avoided_is_no_fault),
        CASE(gpus_that_were_asked_for_are_used_evenly),
        CASE(a_gpu_is_far_when_another_of_the_jobs_is_nearer),
        CASE(a_gpu_on_another_socket_is_always_far),
        CASE(a_quota_below_ranks_times_threads_is_a_fault),
        CASE(a_job_without_a_count_stays_within_the_quota),
        CASE(a_fault_of_many_hosts_is_told_once),
    };
    return RUN_TESTS(tests);
}
