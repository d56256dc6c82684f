#include "pmix-server/job_data.h"

#include <pmix_server.h>
#include <stdlib.h>
#include <unistd.h>

#include "placement/base/sets.h"
#include "placement/base/text.h"
#include "pmix-server/info_list.h"
#include "pmix-server/open_mpi.h"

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
    info_add_u32(list, PMIX_UNIV_SIZE, size);
    info_add_u32(list, PMIX_MAX_PROCS, size);
    info_add_u32(list, PMIX_JOB_NUM_APPS, plan_app_count(job->plan));
    info_add_u32(list, PMIX_NUM_NODES, 1);
    info_add_rank(list, PMIX_NPROC_OFFSET, 0);
    add_map(list, PMIX_NODE_MAP, PMIx_generate_regex, plan_host_name(job->plan, 0));
    add_map(list, PMIX_PROC_MAP, PMIx_generate_ppn, ranks);
    info_add_string(list, PMIX_TMPDIR, job->folder);
    info_add_string(list, PMIX_NSDIR, job->folder);
    info_add_flag(list, PMIX_TDIR_RMCLEAN, true);
}

static void describe_host(struct info_list *list, const struct plan *plan, const char *ranks)
{
    struct info_list host = info_list_start();
    info_add_u32(&host, PMIX_NODEID, 0);
    info_add_string(&host, PMIX_HOSTNAME, plan_host_name(plan, 0));
    info_add_u32(&host, PMIX_LOCAL_SIZE, plan_size(plan));
    info_add_u32(&host, PMIX_NODE_SIZE, plan_size(plan));
    info_add_rank(&host, PMIX_LOCALLDR, 0);
    info_add_string(&host, PMIX_LOCAL_PEERS, ranks);
    info_add_flag(&host, PMIX_NODE_OVERSUBSCRIBED, open_mpi_should_yield(plan));
    info_take_list(list, PMIX_NODE_INFO_ARRAY, &host);
}

static void describe_app(struct info_list *list, const struct plan *plan, int number,
                         struct app_tally tally)
{
    struct info_list app = info_list_start();
    info_add_u32(&app, PMIX_APPNUM, number);
    info_add_u32(&app, PMIX_APP_SIZE, tally.size);
    info_add_rank(&app, PMIX_APPLDR, tally.leader);
    info_take_string(&app, PMIX_APP_ARGV, words_join(plan_app(plan, number)));
    char *folder = get_current_dir_name();
    if (folder)
        info_take_string(&app, PMIX_WDIR, folder);
    info_take_list(list, PMIX_APP_INFO_ARRAY, &app);
}

static void describe_place(struct info_list *list, hwloc_const_cpuset_t cpus)
{
    pmix_cpuset_t cpuset = {.source = "hwloc", .bitmap = (void *)cpus};
    char *text = NULL;
    if (PMIx_server_generate_cpuset_string(&cpuset, &text) == PMIX_SUCCESS && text)
        info_take_string(list, PMIX_CPUSET, text);
    text = NULL;
    if (PMIx_server_generate_locality_string(&cpuset, &text) == PMIX_SUCCESS && text)
        info_take_string(list, PMIX_LOCALITY_STRING, text);
}

/* Counts the rank into its app and its package. */
static void describe_rank(struct info_list *list, const struct server_job *job, int rank,
                          struct app_tally *app, int *package_sizes)
{
    const struct seat *seat = plan_seat(job->plan, rank);
    hwloc_obj_t first_cpu =
        hwloc_get_pu_obj_by_os_index(job->topology, hwloc_bitmap_first(seat->binding->cpus));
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
    info_add_u32(&process, PMIX_REINCARNATION, 0);
    describe_place(&process, seat->binding->cpus);
    info_take_list(list, PMIX_PROC_INFO_ARRAY, &process);
}

pmix_status_t job_data_describe(const struct server_job *job, pmix_data_array_t *array)
{
    const struct plan *plan = job->plan;
    struct info_list list = info_list_start();
    char *ranks = list_ranks(plan_size(plan));
    describe_job(&list, job, ranks);
    describe_host(&list, plan, ranks);
    free(ranks);

    struct app_tally *apps = NEW(struct app_tally, plan_app_count(plan));
    int *package_sizes = NEW(int, hwloc_get_nbobjs_by_type(job->topology, HWLOC_OBJ_PACKAGE));
    for (int rank = 0; rank < plan_size(plan); rank++)
        describe_rank(&list, job, rank, &apps[plan_seat(plan, rank)->app], package_sizes);
    for (int app = 0; app < plan_app_count(plan); app++)
        describe_app(&list, plan, app, apps[app]);
    free(apps);
    free(package_sizes);
    return info_list_finish(&list, array);
}
