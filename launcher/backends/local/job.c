/* Sets a job up on this machine, and takes it down. */
#include <stdlib.h>
#include <unistd.h>

#include "base/bounds.h"
#include "base/complain.h"
#include "base/sets.h"
#include "launcher/backends/local/backend.h"
#include "launcher/backends/local/compute_modes.h"
#include "launcher/backends/local/confinement.h"
#include "launcher/backends/local/spawns.h"
#include "launcher/job/scratch.h"
#include "launcher/rank/framework.h"
#include "launcher/rank/programs.h"
#include "launcher/rank/variables.h"
#include "launcher/report/listener.h"

struct job {
    struct job_parts parts;
    const struct job_options *options;
    struct local_backend local;
    char name[UNIQUE_NAME_SIZE];
    struct environment environment; /* that all ranks start from */
    struct seat_map *seat_map;
    char *shim;      /* or NULL */
    int port_holder; /* a socket on the framework's port; or -1 */
    char *work_folder;
    struct scratch scratch;
    struct server_job served;
    struct confinement confinement;
    struct compute_modes compute_modes;
    hwloc_cpuset_t launchers_cpus; /* if it has left them */
};

static void clean_up(void *context)
{
    struct job *job = context;
    if (job->scratch.path)
        mps_stop(&job->local.mps);
    compute_modes_restore(&job->compute_modes);
    confinement_remove(&job->confinement);
    scratch_remove(&job->scratch);
}

int local_check_size(const struct job_options *options, int size, struct error *error)
{
    enum { OWN = 96, PER_RANK = 2 + SERVER_FDS_PER_RANK, PER_RANK_FILES = 2 };
    const struct stream_options *streams = &options->streams;
    int each = PER_RANK +
               (streams->output || streams->error || streams->file_per_rank ? PER_RANK_FILES : 0) +
               (streams->input_rank < 0 && !streams->input);
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    rlim_t needed = OWN + (rlim_t)size * each;
    if (size > MAX_LOCAL_RANKS)
        return error_set(error, "%d ranks on one host are past PMIx's limit of %d", size,
                         MAX_LOCAL_RANKS);
    if (needed > limit.rlim_max)
        return error_set(error,
                         "%d rank%s %llu open files, but the hard limit is %llu; raise it (ulimit "
                         "-Hn), or start fewer ranks",
                         size, size == 1 ? " needs" : "s need", (unsigned long long)needed,
                         (unsigned long long)limit.rlim_max);
    return 0;
}

static int write_seat_map(struct job *job, struct error *error)
{
    const struct job_options *options = job->options;
    struct seat_map_terms terms = {
        &options->rank, job->parts.launch->plan, .folder = options->rank.folder,
        .shim_flags = SHIM_LOCAL_JOB | launch_shim_flags(job->parts.launch)};
    if (options->rank.framework &&
        (job->port_holder = framework_reserve_port(&terms.port, error)) < 0)
        return -1;
    job->local.own.seat_map_file = alloc_printf("%s/seat-map", job->scratch.path);
    environment_set(&job->environment, SEAT_MAP_VARIABLE, job->local.own.seat_map_file);
    job->seat_map = seat_map_create(&terms, error);
    return job->seat_map ? seat_map_save(job->seat_map, job->local.own.seat_map_file, error) : -1;
}

/* Keeps the ranks off what is reserved, and moves the launcher there. */
static void respect_reservations(struct job *job)
{
    const struct launch *launch = job->parts.launch;
    const struct node *node = plan_node(launch->plan, 0);
    hwloc_cpuset_t usable = set_common(node->cpus, launch->machine->allowed_cpus);
    hwloc_cpuset_t reserved = set_common(node->reserved, launch->machine->allowed_cpus);
    if (launch->may_use_cgroup)
        confinement_create(&job->confinement, hwloc_bitmap_iszero(node->reserved) ? NULL : usable,
                           plan_memory_limit(launch->plan));
    report_note_cgroup(job->parts.report, job->confinement.cpus_confined,
                       job->confinement.memory_confined);
    /* A refusal leaves the launcher where it was, which harms no seat. */
    if (!hwloc_bitmap_iszero(reserved)) {
        job->launchers_cpus = set_new();
        hwloc_get_cpubind(launch->machine->topology, job->launchers_cpus, HWLOC_CPUBIND_THREAD);
        hwloc_set_cpubind(launch->machine->topology, reserved, HWLOC_CPUBIND_PROCESS);
    }
    hwloc_bitmap_free(usable);
    hwloc_bitmap_free(reserved);
}

/* Settles all that the ranks share, before the reaper is forked. */
static int prepare(struct job *job, struct error *error)
{
    const struct launch *launch = job->parts.launch;
    const struct rank_options *ranks = &job->options->rank;
    if (launch_unique_name(job->name, error) < 0 ||
        local_check_size(job->options, plan_size(launch->plan), error) < 0 ||
        (job->local.own.listener = listener_open(job->name, error)) < 0 ||
        job_begin(&job->parts, error) < 0 || scratch_create(&job->scratch, error) < 0)
        return -1;
    job->local.mps =
        (struct mps){plan_universe(launch->plan), job->scratch.path, &job->environment};
    if ((!ranks->no_shim && !(job->shim = programs_find_shim(error))) ||
        write_seat_map(job, error) < 0)
        return -1;
    environment_set(&job->environment, OBSERVATION_SOCKET, job->name);
    job->work_folder = ranks->folder ? realpath(ranks->folder, NULL) : get_current_dir_name();
    const struct linked *linked = &job->options->linked;
    job->served = (struct server_job){.plan = launch->plan,
                                      .topology = launch->machine->topology,
                                      .name = job->name,
                                      .folder = job->scratch.path,
                                      .work_folder = job->work_folder ? job->work_folder : ".",
                                      .programs = &job->local.own.programs,
                                      .linked = linked->open_mpi || linked->mpich ? linked : NULL,
                                      .environment = &job->environment,
                                      .tune = !job->options->no_tuning,
                                      .no_shim = ranks->no_shim,
                                      .settings_log = job->options->verbose ? stderr : NULL};
    job->local.spawns = spawns_create(&job->local, launch, &job->served);
    job->served.universe_size = spawns_universe_size(job->local.spawns);
    if (!ranks->no_pmix)
        server_prepare_job(&job->served);
    respect_reservations(job);

    struct warnings warnings = {0};
    compute_modes_set(&job->compute_modes, plan_universe(launch->plan), &warnings);
    complain_of_warnings(&warnings);
    return 0;
}

static int start(struct job *job, struct error *error)
{
    struct local_backend *local = &job->local;
    char *cgroup =
        job->confinement.ranks ? alloc_printf("%s/cgroup.procs", job->confinement.ranks) : NULL;
    struct reaper_terms terms = {{.environment = &job->environment,
                                  .shim = job->shim,
                                  .cgroup = cgroup,
                                  .strict = job->options->strict,
                                  .pty = job->options->streams.pty},
                                 &job->parts.before,
                                 clean_up,
                                 job};
    int status = reaper_start(&local->reaper, &terms, error);
    free(cgroup);
    if (status < 0 || mps_start(&local->mps, error) < 0)
        return -1;

    struct server_owner owner = {job->parts.base, relay_messages(job->parts.relay),
                                 local_backend_notify, local};
    if (!job->options->rank.no_pmix &&
        (!(local->server = server_start(&owner, &job->served, error)) ||
         !(local->own.nspace = server_add_nspace(local->server, &job->served, error))))
        return -1;
    if (job->options->singleton_port) {
        local->singleton = getppid();
        if (server_adopt_singleton(local->own.nspace, job->options->singleton_port, error) < 0)
            return -1;
    }
    return job_open_streams(&job->parts, job->seat_map, job->environment.variables.list, error);
}

static void stop(struct job *job)
{
    spawns_stop(job->local.spawns);
    server_stop(job->local.server);
    spawns_destroy(job->local.spawns);
    if (!reaper_stop(&job->local.reaper))
        clean_up(job);
    else if (job->scratch.path)
        close(job->scratch.lock);
    if (job->launchers_cpus)
        hwloc_set_cpubind(job->parts.launch->machine->topology, job->launchers_cpus,
                          HWLOC_CPUBIND_PROCESS);
    hwloc_bitmap_free(job->launchers_cpus);
    confinement_clear(&job->confinement);
    compute_modes_clear(&job->compute_modes);
    mps_clear(&job->local.mps);
    environment_clear(&job->environment);
    words_clear(&job->local.own.programs);
    close(job->local.own.listener);
    close(job->port_holder);
    free(job->scratch.path);
    free(job->local.own.seat_map_file);
    free(job->seat_map);
    free(job->work_folder);
    free(job->shim);
}

int job_run(const struct launch *launch)
{
    struct job job = {.parts = {launch, &job.local.backend},
                      .options = launch->options,
                      .local = local_backend_create(),
                      .port_holder = -1,
                      .environment = variables_inherit(&launch->options->rank)};
    job.local.own.plan = launch->plan;
    struct error error;
    int status =
        programs_find_all(launch->plan, &job.options->rank, &job.local.own.programs, &error);
    struct outcome outcome = {status ? status : EXIT_REFUSED};
    if (status == 0 && prepare(&job, &error) == 0 && start(&job, &error) == 0)
        outcome = supervise(&job.parts);
    else
        complain(stderr, &error);
    stop(&job);
    return job_end(&job.parts, outcome);
}
