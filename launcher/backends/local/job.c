#include "launcher/backends/local/job.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/bounds.h"
#include "base/complain.h"
#include "base/sets.h"
#include "launcher/backends/local/backend.h"
#include "launcher/job/environment.h"
#include "launcher/job/programs.h"
#include "launcher/job/scratch.h"
#include "launcher/ledger/compute_modes.h"
#include "launcher/ledger/mps.h"
#include "launcher/rank/edits.h"
#include "launcher/rank/seat_map_writer.h"
#include "launcher/rank/start.h"
#include "launcher/report/listener.h"
#include "pmix-server/export.h"

struct job {
    struct job_parts parts;
    const struct job_options *options;
    struct local_backend backend;
    char name[UNIQUE_NAME_SIZE];
    struct seat_map *seat_map;
    char *shim;            /* or NULL */
    struct words programs; /* by app */
    struct scratch scratch;
    struct server_job served;
    struct confinement confinement;
    struct compute_modes compute_modes;
};

static void take_seat(const struct job *job)
{
    struct observation observation = {0};
    if (confinement_enter(&job->confinement) < 0)
        observation_note(&observation, VERDICT_DRIFT, "the kernel refused the job's cgroup: %s",
                         strerror(errno));
    rank_take_seat(&observation);
    if (job->options->strict && observation.verdict == VERDICT_DRIFT)
        _exit(EXIT_REFUSED);
}

static void become_rank(void *context, int rank)
{
    const struct job *job = context;
    const struct plan *plan = job->parts.launch->plan;
    rank_set_variables(job->seat_map, rank, job->shim);
    if (!job->options->no_pmix)
        server_export_rank(&job->served, rank);
    mps_export_rank(plan, job->scratch.path, rank);
    take_seat(job);
    rank_enter_folder(job->seat_map, rank);
    rank_run(job->seat_map, rank, job->programs.list[plan_seat(plan, rank)->app]);
}

static void clean_up(void *context)
{
    struct job *job = context;
    if (job->scratch.path)
        mps_stop(job->parts.launch->plan, job->scratch.path);
    compute_modes_restore(&job->compute_modes);
    confinement_remove(&job->confinement);
    scratch_remove(&job->scratch);
}

static int check_size(const struct job *job, struct error *error)
{
    enum {
        OWN = 96,
        PER_RANK = 2 + SERVER_FDS_PER_RANK,
        PER_RANK_FILES = 2,
        MOST_LOCAL_RANKS = UINT16_MAX
    };
    const struct stream_options *streams = &job->options->streams;
    int size = plan_size(job->parts.launch->plan);
    int each = PER_RANK +
               (streams->output || streams->error || streams->file_per_rank ? PER_RANK_FILES : 0) +
               (streams->input_rank < 0 && !streams->input);
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    rlim_t needed = OWN + (rlim_t)size * each;
    if (size > MOST_LOCAL_RANKS)
        return error_set(error, "%d ranks on one host are past PMIx's limit of %d", size,
                         MOST_LOCAL_RANKS);
    if (needed > limit.rlim_max)
        return error_set(error,
                         "%d rank%s %llu open files, but the hard limit is %llu; raise it (ulimit "
                         "-Hn), or start fewer ranks",
                         size, size == 1 ? " needs" : "s need", (unsigned long long)needed,
                         (unsigned long long)limit.rlim_max);
    return 0;
}

static int enter_folder(const char *folder, struct error *error)
{
    if (!folder)
        return 0;
    if (chdir(folder) < 0)
        return error_set(error, "cannot start the ranks in %s: %s", folder, strerror(errno));
    export_owned("PWD", getcwd(NULL, 0));
    return 0;
}

static int seat_map_job(struct job *job, struct error *error)
{
    const struct launch *launch = job->parts.launch;
    job->seat_map = seat_map_create(&(struct seat_map_terms){launch->options, launch->plan}, error);
    if (!job->seat_map)
        return -1;
    edits_apply(job->seat_map, job->seat_map->variables, 0);
    export_owned(SEAT_MAP_VARIABLE, alloc_printf("%s/seat-map", job->scratch.path));
    return seat_map_save(job->seat_map, getenv(SEAT_MAP_VARIABLE), error);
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
    /* A refusal leaves the launcher where it was, which harms no seat. */
    if (!hwloc_bitmap_iszero(reserved))
        hwloc_set_cpubind(launch->machine->topology, reserved, HWLOC_CPUBIND_PROCESS);
    hwloc_bitmap_free(usable);
    hwloc_bitmap_free(reserved);
}

/* All that the ranks inherit is settled here, before the reaper is forked. */
static int prepare_inheritance(struct job *job, struct error *error)
{
    if (enter_folder(job->options->folder, error) < 0)
        return -1;
    environment_reset(job->options);
    if (scratch_create(&job->scratch, error) < 0 ||
        (!job->options->no_shim && !(job->shim = programs_find_shim(error))) ||
        seat_map_job(job, error) < 0)
        return -1;
    export_text(OBSERVATION_SOCKET, job->name);
    job->served = (struct server_job){.plan = job->parts.launch->plan,
                                      .topology = job->parts.launch->machine->topology,
                                      .name = job->name,
                                      .folder = job->scratch.path,
                                      .programs = &job->programs,
                                      .tune = !job->options->no_tuning,
                                      .settings_log = job->options->verbose ? stderr : NULL};
    if (!job->options->no_pmix)
        server_export_job(&job->served);
    respect_reservations(job);

    struct warnings warnings = {0};
    compute_modes_set(&job->compute_modes, job->parts.launch->plan, &warnings);
    complain_of_warnings(&warnings);
    return 0;
}

static int start_parts(struct job *job, struct error *error)
{
    struct job_parts *parts = &job->parts;
    const struct launch *launch = parts->launch;
    struct reaper_duties duties = {become_rank, clean_up, job};
    if (prepare_inheritance(job, error) < 0 ||
        reaper_start(&job->backend.reaper, &duties, error) < 0 ||
        mps_start(launch->plan, job->scratch.path, error) < 0)
        return -1;

    launch_raise_descriptor_limit();
    signal(SIGPIPE, SIG_IGN);
    if (!job->options->no_pmix && !(job->backend.server = server_start(&job->served, error)))
        return -1;
    parts->relay = relay_create(error);
    job->backend.streams =
        parts->relay ? streams_create(launch, AT_FDCWD, parts->relay, error) : NULL;
    return job->backend.streams ? 0 : -1;
}

static int prepare(struct job *job, struct error *error)
{
    const struct launch *launch = job->parts.launch;
    if (launch_unique_name(job->name, error) < 0 || check_size(job, error) < 0 ||
        (job->backend.listener = listener_open(job->name, error)) < 0)
        return -1;

    /* Its file is named from the folder that the user is in. */
    struct report_terms terms = {launch->plan, job->options->report_table,
                                 job->options->report_path, &job->confinement,
                                 plan_memory_limit(launch->plan) > 0};
    job->parts.report = report_create(&terms, error);
    return job->parts.report ? 0 : -1;
}

/* Returns 0, or the exit status that goes with the error. */
static int start(struct job *job, struct error *error)
{
    int status = programs_find_all(job->parts.launch->plan, job->options, &job->programs, error);
    if (status == 0 && (prepare(job, error) < 0 || start_parts(job, error) < 0))
        return EXIT_REFUSED;
    return status;
}

static void stop(struct job *job)
{
    server_stop(job->backend.server);
    if (!reaper_stop(&job->backend.reaper))
        clean_up(job);
    compute_modes_clear(&job->compute_modes);
    streams_destroy(job->backend.streams);
    words_clear(&job->programs);
    close(job->backend.listener);
    free(job->seat_map);
    free(job->shim);
}

int job_run(const struct launch *launch)
{
    struct job job = {
        .parts.launch = launch, .options = launch->options, .backend = local_backend_create()};
    job.parts.backend = &job.backend.backend;
    struct error error;
    int status = start(&job, &error);
    if (status == 0) {
        struct outcome outcome = supervise(&job.parts);
        stop(&job);
        status = supervisor_finish_output(&job.parts, outcome);
    } else {
        complain(stderr, &error);
        stop(&job);
        if (job.parts.relay)
            relay_finish(job.parts.relay, -1, &error);
    }
    report_destroy(job.parts.report);
    return status;
}
