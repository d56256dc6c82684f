#include "pmix-server/pmix/job_data.h"

#include <pmix_server.h>
#include <stdlib.h>

#include "base/sets.h"
#include "base/text.h"
#include "pmix-server/pmix/info_list.h"
#include "pmix-server/pmix/queries.h"

/* libpmix 4.2.2 finds a host's keys only under the wildcard rank. Repeated for each rank, the list
 * of peers costs the cube of the job's size, as each client gets all ranks' keys. */
enum { MOST_RANKS_TO_REPEAT_PEERS = 128 };

struct app_tally {
    int size, leader;
};

/* PMIx wants every rank spelled out. */
static char *list_ranks(int size)
{
    struct text built;
    FILE *stream = text_open(&built);
    for (int rank = 0; rank < size; rank++)
        fprintf(stream, rank ? ",%d" : "%d", rank);
    return text_close(&built);
}

static void add_map(struct info_list *list, const char *key,
                    pmix_status_t (*encode)(const char *, char **), const char *plain)
{
    char *encoded = NULL;
    if (list->status == PMIX_SUCCESS)
        list->status = encode(plain, &encoded);
    info_add(list, key, encoded, PMIX_REGEX);
    free(encoded);
}

static void describe_job(struct info_list *list, const struct server_job *job, const char *ranks)
{
    int size = plan_size(job->plan);
    info_add_string(list, PMIX_JOBID, job->name);
    info_add_u32(list, PMIX_JOB_SIZE, size);
    info_add_u32(list, PMIX_UNIV_SIZE, job->universe_size);
    info_add_u32(list, PMIX_MAX_PROCS, job->universe_size);
    info_add_u32(list, PMIX_JOB_NUM_APPS, plan_app_count(job->plan));
    info_add_u32(list, PMIX_NUM_NODES, 1);
    info_add_rank(list, PMIX_NPROC_OFFSET, 0);
    add_map(list, PMIX_NODE_MAP, PMIx_generate_regex, plan_host_name(job->plan, 0));
    add_map(list, PMIX_PROC_MAP, PMIx_generate_ppn, ranks);
    info_add_string(list, PMIX_TMPDIR, job->folder);
    info_add_string(list, PMIX_NSDIR, job->folder);
    info_add_flag(list, PMIX_TDIR_RMCLEAN, true);
}

static void describe_host(struct info_list *list, const struct server_job *job, const char *ranks)
{
    const struct plan *plan = job->plan;
    struct info_list host = info_list_start();
    info_add_u32(&host, PMIX_NODEID, 0);
    info_add_string(&host, PMIX_HOSTNAME, plan_host_name(plan, 0));
    info_add_u32(&host, PMIX_LOCAL_SIZE, plan_size(plan));
    info_add_u32(&host, PMIX_NODE_SIZE, plan_size(plan));
    info_add_rank(&host, PMIX_LOCALLDR, 0);
    info_add_string(&host, PMIX_LOCAL_PEERS, ranks);
    /* Open MPI 5 takes the key for true whatever its value, and yields in every wait. */
    if (job->crowded)
        info_add_flag(&host, PMIX_NODE_OVERSUBSCRIBED, true);
    info_take_list(list, PMIX_NODE_INFO_ARRAY, &host);
}

static void describe_app(struct info_list *list, const struct server_job *job, int number,
                         struct app_tally tally)
{
    struct info_list app = info_list_start();
    info_add_u32(&app, PMIX_APPNUM, number);
    info_add_u32(&app, PMIX_APP_SIZE, tally.size);
    info_add_rank(&app, PMIX_APPLDR, tally.leader);
    info_take_string(&app, PMIX_APP_ARGV, words_join(plan_app(job->plan, number)));
    const char *own = plan_app_setting(job->plan, number)->folder;
    char *path = own ? alloc_printf("%s/%s", *own == '/' ? "" : job->work_folder, own) : NULL,
         *folder = path ? realpath(path, NULL) : alloc_string(job->work_folder);
    if (folder)
        info_take_string(&app, PMIX_WDIR, folder);
    free(path);
    info_take_list(list, PMIX_APP_INFO_ARRAY, &app);
}

static void describe_distances(struct info_list *list, hwloc_topology_t topology,
                               pmix_cpuset_t *cpuset)
{
    pmix_data_array_t distances = {.type = PMIX_DEVICE_DIST};
    if (hwloc_get_next_osdev(topology, NULL) &&
        PMIx_Compute_distances(&(pmix_topology_t){"hwloc", topology}, cpuset, NULL, 0,
                               (pmix_device_distance_t **)&distances.array,
                               &distances.size) == PMIX_SUCCESS) {
        info_add(list, PMIX_DEVICE_DISTANCES, &distances, PMIX_DATA_ARRAY);
        PMIx_Data_array_destruct(&distances);
    }
}

static void describe_binding(struct info_list *list, hwloc_topology_t topology,
                             hwloc_const_cpuset_t cpus)
{
    pmix_cpuset_t cpuset = {.source = "hwloc", .bitmap = (void *)cpus};
    char *text = NULL;
    if (PMIx_server_generate_cpuset_string(&cpuset, &text) == PMIX_SUCCESS && text)
        info_take_string(list, PMIX_CPUSET, text);
    text = NULL;
    if (PMIx_server_generate_locality_string(&cpuset, &text) == PMIX_SUCCESS && text)
        info_take_string(list, PMIX_LOCALITY_STRING, text);
    describe_distances(list, topology, &cpuset);
}

/* Not under the older key PMIX_PSET_NAME: Open MPI 5.0 takes that string's length for a count of
 * ranks, and writes past its group. */
static void describe_sets(struct info_list *list, int app)
{
    char *name = queries_set_name(app);
    info_add(list, PMIX_PSET_NAMES, &(pmix_data_array_t){PMIX_STRING, 1, &name}, PMIX_DATA_ARRAY);
    free(name);
}

/* Counts the rank into its app and its package. */
static void describe_rank(struct info_list *list, const struct server_job *job,
                          hwloc_topology_t topology, int rank, const char *peers,
                          struct app_tally *app, int *package_sizes)
{
    const struct seat *seat = plan_seat(job->plan, rank);
    hwloc_obj_t first_cpu =
        hwloc_get_pu_obj_by_os_index(topology, hwloc_bitmap_first(seat->binding->cpus));
    if (app->size == 0)
        app->leader = rank;

    struct info_list process = info_list_start();
    info_add_rank(&process, PMIX_RANK, rank);
    info_add_rank(&process, PMIX_GLOBAL_RANK, rank);
    info_add_u32(&process, PMIX_APPNUM, seat->app);
    info_add_rank(&process, PMIX_APP_RANK, app->size++);
    info_add_u16(&process, PMIX_LOCAL_RANK, seat->local_rank);
    info_add_u16(&process, PMIX_NODE_RANK, seat->local_rank);
    info_add_u16(&process, PMIX_PACKAGE_RANK,
                 package_sizes[machine_package_of(first_cpu)->logical_index]++);
    info_add_u32(&process, PMIX_NODEID, 0);
    info_add_string(&process, PMIX_HOSTNAME, plan_host_name(job->plan, 0));
    if (plan_size(job->plan) <= MOST_RANKS_TO_REPEAT_PEERS)
        info_add_string(&process, PMIX_LOCAL_PEERS, peers);
    info_add_u32(&process, PMIX_REINCARNATION, 0);
    if (job->parent) {
        pmix_proc_t parent = process_name(job->parent, job->parent_rank);
        info_add_flag(&process, PMIX_SPAWNED, true);
        info_add(&process, PMIX_PARENT_ID, &parent, PMIX_PROC);
    }
    describe_sets(&process, seat->app);
    describe_binding(&process, topology, seat->binding->cpus);
    info_take_string(&process, "rankseat.cpus", set_list(seat->binding->cpus));
    info_take_string(&process, "rankseat.gpus", set_spell_out(seat->binding->gpus));
    info_take_string(&process, "rankseat.numa_nodes", plan_numa_nodes(job->plan, rank));
    info_take_list(list, PMIX_PROC_INFO_ARRAY, &process);
}

pmix_status_t job_data_describe(const struct server_job *job, hwloc_topology_t topology,
                                pmix_data_array_t *array)
{
    const struct plan *plan = job->plan;
    struct info_list list = info_list_start();
    char *ranks = list_ranks(plan_size(plan));
    describe_job(&list, job, ranks);
    describe_host(&list, job, ranks);

    struct app_tally *apps = NEW(struct app_tally, plan_app_count(plan));
    int *package_sizes = NEW(int, hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_PACKAGE));
    for (int rank = 0; rank < plan_size(plan); rank++)
        describe_rank(&list, job, topology, rank, ranks, &apps[plan_seat(plan, rank)->app],
                      package_sizes);
    for (int app = 0; app < plan_app_count(plan); app++)
        describe_app(&list, job, app, apps[app]);
    free(ranks);
    free(apps);
    free(package_sizes);
    return info_list_finish(&list, array);
}
