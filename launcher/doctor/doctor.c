/* Chooses the launches, and turns what they show into checks. */
#include "launcher/doctor/doctor.h"

#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "launcher/doctor/judges.h"
#include "launcher/doctor/launches.h"
#include "launcher/job/launch.h"
#include "launcher/rank/programs.h"
#include "placement/output/node_view.h"

#define FOR_EACH_NODE(node, host, cluster)                                                         \
    for (int host = 0; (host) < cluster_compute_count(cluster); (host)++)                          \
        for (const struct node *node = cluster_node(cluster, host); node; (node) = NULL)

static const char *const remedies[CHECK_COUNT] = {
    [CHECK_HOSTS] = "check the list of hosts and the site file, and that each host has this "
                    "rankseat at the same path",
    [CHECK_ENGINE] = "check that each host is listed under one name, has this rankseat at the "
                     "same path, and can be reached by srun or by ssh without a password",
    [CHECK_CPUS] = "let the job call sched_setaffinity, which a container's seccomp profile may "
                   "forbid, and look for a daemon or a preloaded library that moves processes",
    [CHECK_MEMORY] = "let the job call set_mempolicy and get_mempolicy, which in a container may "
                     "take CAP_SYS_NICE; until then, leave out --mem-bind",
    [CHECK_GPUS] = "compare \"rankseat topo\" with nvidia-smi or rocm-smi in the job, and correct "
                   "the driver or the site file's Topology; if they agree, report this as a bug",
    [CHECK_MPI] = "load the MPI library's module; under Slurm, set SLURM_MPI_TYPE to a type of "
                  "\"srun --mpi=list\" that the library speaks",
    [CHECK_SHIM] = "make librankseat-shim.so readable at the same path on each host, and look for "
                   "something that clears LD_PRELOAD or forbids binding",
    [CHECK_NETWORK] = "leave out --nic-bind here, or set UCX_NET_DEVICES and libfabric's variable "
                      "to cards that reach the other hosts",
};

/* Takes over fact. The first failure of a check stands. */
static void record(struct doctor *doctor, enum check_kind kind, struct check check)
{
    if (doctor->checks[kind].result == RESULT_FAILED) {
        free(check.fact);
        return;
    }
    free(doctor->checks[kind].fact);
    text_force_utf8(check.fact);
    doctor->checks[kind] = check;
}

static void hold(struct doctor *doctor, enum check_kind kind, char *fact)
{
    record(doctor, kind, (struct check){RESULT_HELD, fact});
}

static void leave_untried(struct doctor *doctor, enum check_kind kind, char *fact,
                          const char *remedy)
{
    record(doctor, kind, (struct check){RESULT_NOT_TRIED, fact, remedy});
}

static const json_t *ranks_of(const json_t *launch)
{
    return json_object_get(launch, "ranks");
}

static int size_of(const json_t *launch)
{
    return (int)json_array_size(ranks_of(launch));
}

static int status_of(const json_t *launch)
{
    return (int)json_integer_value(json_object_get(launch, "status"));
}

/* Fails the check unless the launch has succeeded and the judge finds nothing. */
static bool passes(struct doctor *doctor, enum check_kind kind, const json_t *launch,
                   judge *judge_rank)
{
    int status = status_of(launch);
    char *fault = status == EXIT_TIME_LIMIT ? alloc_string("the launch ran into its --time-limit")
                  : status != 0 || size_of(launch) == 0
                      ? alloc_printf("the launch ended with status %d", status)
                      : judge_ranks(ranks_of(launch), judge_rank);
    bool refused = size_of(launch) == 0 && kind != CHECK_ENGINE;
    const char *remedy = refused ? "mend what the launch's messages name" : remedies[kind];
    if (fault)
        record(doctor, kind, (struct check){RESULT_FAILED, fault, remedy, launch});
    return !fault;
}

/* With -O, since a check is about the hardware, however few slots the job has on it. */
static const json_t *launch_probe(struct doctor *doctor, int ranks_per_host, char *const *options,
                                  char *question, char *argument)
{
    struct words words = {0};
    words_add_copies(&words, doctor->run_options->list);
    words_add(&words, alloc_string("-O"));
    words_add(&words, alloc_printf("--ntasks-per-node=%d", ranks_per_host));
    words_add_copies(&words, options);
    json_t *launch = probe_launch(&words, (char *[]){doctor->probe, question, argument, NULL});
    json_array_append_new(doctor->launches, launch);
    words_clear(&words);
    return launch;
}

static int within_max_slots(const struct cluster *cluster, int ranks_per_host)
{
    for (int host = 0; host < cluster_compute_count(cluster); host++)
        ranks_per_host = MIN(ranks_per_host, cluster_rank_limit(cluster, host, 1, true));
    return ranks_per_host;
}

static void describe_hosts(struct doctor *doctor)
{
    int count = cluster_compute_count(doctor->cluster);
    const char *name = cluster_name(doctor->cluster, 0);
    char *summary = node_summary(cluster_node(doctor->cluster, 0));
    hold(doctor, CHECK_HOSTS,
         count == 1 ? alloc_printf("%s has %s", name, summary)
                    : alloc_printf("%d hosts, of which %s has %s", count, name, summary));
    free(summary);
}

static void check_engine(struct doctor *doctor, const json_t *launch)
{
    int hosts = cluster_compute_count(doctor->cluster);
    if (!doctor->engine)
        leave_untried(doctor, CHECK_ENGINE, alloc_string("ranks on this machine need no engine"),
                      "run this in an allocation of two nodes, or give --hosts");
    else if (passes(doctor, CHECK_ENGINE, launch, judge_host))
        hold(doctor, CHECK_ENGINE,
             alloc_printf("%s started %d rank%s on %d host%s, and their output came back",
                          doctor->engine, size_of(launch), plural(size_of(launch)), hosts,
                          plural(hosts)));
}

/* A rank on each NUMA node, and two at least, so that a seat is smaller than the host. Returns
 * whether ranks can be started at all. */
static bool check_seats(struct doctor *doctor)
{
    int ranks = 1;
    bool has_numa = false;
    FOR_EACH_NODE (node, host, doctor->cluster) {
        ranks = MAX(ranks, MIN(node->core_count, MAX(2, node->domain_count)));
        has_numa |= hwloc_bitmap_weight(node->default_memory) > 1;
    }
    ranks = within_max_slots(doctor->cluster, ranks);
    const json_t *launch = launch_probe(
        doctor, ranks, (char *[]){has_numa ? "--mem-bind=local" : NULL, NULL}, "seat", NULL);
    int size = size_of(launch);

    check_engine(doctor, launch);
    if (doctor->engine && status_of(launch) != 0)
        return false;
    passes(doctor, CHECK_CPUS, launch, judge_cpus);
    if (ranks == 1)
        leave_untried(doctor, CHECK_CPUS, alloc_string("a host has room for only one rank"),
                      "run this where the job has two cores or more on a host");
    else
        hold(doctor, CHECK_CPUS,
             alloc_printf("the kernel gives %d ranks their planned CPUs", size));
    if (status_of(launch) != 0)
        return false;

    if (!has_numa)
        leave_untried(doctor, CHECK_MEMORY, alloc_string("the job has only one NUMA node a host"),
                      NULL);
    else if (passes(doctor, CHECK_MEMORY, launch, judge_memory))
        hold(doctor, CHECK_MEMORY,
             alloc_printf("the pages of %d rank%s are on the planned NUMA nodes", size,
                          plural(size)));
    return true;
}

/* The hosts with this many GPUs, as an option of run. NULL when that is all of them. */
static char *choose_hosts(const struct cluster *cluster, int gpus, int *count)
{
    struct text option;
    FILE *out = text_open(&option);
    *count = 0;
    FOR_EACH_NODE (node, host, cluster)
        if (node->machine->gpus.count == gpus)
            fprintf(out, "%s%s", (*count)++ ? "," : "--nodelist=", cluster_name(cluster, host));
    char *text = text_close(&option);
    if (*count < cluster_compute_count(cluster))
        return text;
    free(text);
    return NULL;
}

/* A rank on each GPU, with a launch for each size of host. */
static void check_gpus(struct doctor *doctor)
{
    int most = 0, proven = 0;
    char *untried = NULL;
    FOR_EACH_NODE (node, host, doctor->cluster)
        most = MAX(most, node->machine->gpus.count);
    for (int gpus = 1, hosts; gpus <= most; gpus++) {
        char *options[] = {"--gpus-per-task=1", choose_hosts(doctor->cluster, gpus, &hosts), NULL};
        if (hosts > 0) {
            const json_t *launch =
                launch_probe(doctor, within_max_slots(doctor->cluster, gpus), options, "gpu", NULL);
            passes(doctor, CHECK_GPUS, launch, judge_gpu);
            untried = untried ? untried : judge_ranks(ranks_of(launch), judge_gpu_untried);
            proven += size_of(launch);
        }
        free(options[1]);
    }
    if (most == 0)
        leave_untried(doctor, CHECK_GPUS, alloc_string("the job has no GPU that rankseat can find"),
                      NULL);
    else if (untried)
        leave_untried(doctor, CHECK_GPUS, untried,
                      "this needs a GPU with a known bus id, and CUDA's driver or ROCm's libraries "
                      "on LD_LIBRARY_PATH");
    else
        hold(doctor, CHECK_GPUS,
             alloc_printf("the vendor's runtime opens the planned GPU in %d rank%s", proven,
                          plural(proven)));
}

/* A module that sets no LD_LIBRARY_PATH still puts its mpicc on the PATH. */
static void add_mpi_candidates(struct words *names)
{
    static const char *const folders[] = {"lib", "lib64", "lib/release"};
    char *compiler = NULL;
    if (programs_search(NULL, "mpicc", getenv("PATH"), &compiler) == 0) {
        const char *prefix = dirname(dirname(compiler));
        for (int i = 0; i < LENGTH(folders); i++)
            words_add(names, alloc_printf("%s/%s/libmpi.so", prefix, folders[i]));
    }
    free(compiler);
    words_add_copies(names, (char *[]){"libmpi.so", "libmpich.so", "libmpi.so.40", "libmpi.so.12",
                                       "libmpich.so.12", NULL});
}

/* Its path, for the caller to free. Without one, the check is settled. */
static char *find_mpi(struct doctor *doctor)
{
    struct words words = {0};
    words_add_copies(&words, (char *[]){doctor->probe, "find-mpi", NULL});
    if (doctor->mpi_library)
        words_add(&words, alloc_string(doctor->mpi_library));
    else
        add_mpi_candidates(&words);
    json_t *answers = probe_ask(words.list);
    const char *found = json_string_value(json_object_get(answers, "library")),
               *error = json_string_value(json_object_get(answers, "error"));
    char *path = found ? alloc_string(found) : NULL;
    if (!found && doctor->mpi_library)
        record(doctor, CHECK_MPI,
               (struct check){RESULT_FAILED, alloc_string(error ? error : "it does not load"),
                              "give --mpi-library the path of a libmpi.so"});
    else if (!found)
        leave_untried(doctor, CHECK_MPI, alloc_string("no MPI library was found"),
                      "load its module, or name it with --mpi-library");
    json_decref(answers);
    words_clear(&words);
    return path;
}

static void check_network(struct doctor *doctor, int ranks, char *library)
{
    bool has_cards = false;
    FOR_EACH_NODE (node, host, doctor->cluster)
        has_cards |= node->machine->network.count > 0;
    if (cluster_compute_count(doctor->cluster) == 1 || !has_cards) {
        leave_untried(doctor, CHECK_NETWORK, alloc_string("it takes two hosts with network cards"),
                      NULL);
        return;
    }
    const json_t *launch =
        launch_probe(doctor, ranks, (char *[]){"--nic-bind=closest", NULL}, "mpi", library);
    passes(doctor, CHECK_NETWORK, launch, judge_mpi);
    char *untried = judge_ranks(ranks_of(launch), judge_card_unset);
    if (untried)
        leave_untried(doctor, CHECK_NETWORK, untried, NULL);
    else
        hold(doctor, CHECK_NETWORK, alloc_string("MPI also works under --nic-bind closest"));
}

static void check_mpi(struct doctor *doctor)
{
    char *library = find_mpi(doctor);
    if (!library) {
        leave_untried(doctor, CHECK_SHIM, alloc_string("it takes an MPI library"), NULL);
        leave_untried(doctor, CHECK_NETWORK, alloc_string("it takes an MPI library"), NULL);
        return;
    }
    int ranks = within_max_slots(doctor->cluster, 2);
    const json_t *launch = launch_probe(doctor, ranks, (char *[]){NULL}, "mpi", library);
    int size = size_of(launch);
    if (passes(doctor, CHECK_MPI, launch, judge_mpi)) {
        hold(
            doctor, CHECK_MPI,
            alloc_printf("%d rank%s completed MPI_Allreduce with %s", size, plural(size), library));
        if (passes(doctor, CHECK_SHIM, launch, judge_shim))
            hold(doctor, CHECK_SHIM, alloc_string("each rank was in its seat after MPI_Init"));
        check_network(doctor, ranks, library);
    }
    free(library);
}

void doctor_examine(struct doctor *doctor, const struct error *failure)
{
    doctor->launches = json_array();
    if (!doctor->cluster) {
        record(doctor, CHECK_HOSTS,
               (struct check){RESULT_FAILED, alloc_string(failure->text), remedies[CHECK_HOSTS]});
        return;
    }
    describe_hosts(doctor);
    if (!check_seats(doctor))
        return;
    check_gpus(doctor);
    check_mpi(doctor);
}

int doctor_count(const struct doctor *doctor, enum check_result result)
{
    int count = 0;
    for (int kind = 0; kind < CHECK_COUNT; kind++)
        count += doctor->checks[kind].result == result;
    return count;
}

void doctor_clear(struct doctor *doctor)
{
    for (int kind = 0; kind < CHECK_COUNT; kind++)
        free(doctor->checks[kind].fact);
    json_decref(doctor->launches);
}
