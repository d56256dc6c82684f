#include "launcher/backends/engine/remote_job.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/bounds.h"
#include "base/complain.h"
#include "base/sets.h"
#include "launcher/backends/engine/backend.h"
#include "launcher/backends/engine/broadcast.h"
#include "launcher/backends/engine/ops.h"
#include "launcher/hosts/description.h"
#include "launcher/io/terminal.h"
#include "launcher/job/scratch.h"
#include "launcher/rank/programs.h"

struct remote_job {
    struct job_parts parts;
    const struct job_options *options;
    const struct engine *engine;
    struct engine_backend backend;
    struct scratch scratch;
    struct broadcast broadcast;
    struct engine_command command;
};

static int input_rank(const struct remote_job *job)
{
    return plan_size(job->parts.launch->plan) == 1 ? 0 : job->options->streams.input_rank;
}

static int check_request(const struct remote_job *job, struct error *error)
{
    const struct plan *plan = job->parts.launch->plan;
    const struct gpu_request *gpus = &plan_request(plan)->gpus;
    const struct stream_options *streams = &job->options->streams;
    if (gpus->mps || gpus->exclusive_process)
        return error_set(error,
                         "mps and mode=exclusive_process work only on this machine, not through %s",
                         engine_name(job->engine));
    if (streams->input && streams->input_rank < 0 && strchr(streams->input, '%'))
        return error_set(
            error,
            "through %s all ranks read the same input, so its name cannot have %% fields: %s",
            engine_name(job->engine), streams->input);
    return programs_check_named(plan, error);
}

static bool apps_have_folders(const struct plan *plan)
{
    for (int app = 0; app < plan_app_count(plan); app++)
        if (plan_app_setting(plan, app)->folder)
            return true;
    return false;
}

static struct words agent_arguments(const struct remote_job *job)
{
    const struct job_options *options = job->options;
    const struct stream_options *streams = &options->streams;
    bool own_streams = !streams->output && !streams->error && !streams->file_per_rank;
    const char *words[] = {
        "agent",
        engine_name(job->engine),
        job->broadcast.destination,
        options->rank.no_shim ? "no-shim" : NULL,
        options->strict ? "strict" : NULL,
        options->rank.folder || apps_have_folders(job->parts.launch->plan) ? NULL : "any-folder",
        streams->unbuffered || (own_streams && isatty(STDOUT_FILENO)) ? "stdout-terminal" : NULL,
        streams->unbuffered || (own_streams && isatty(STDERR_FILENO)) ? "stderr-terminal" : NULL};
    struct words arguments = {0};
    for (int i = 0; i < LENGTH(words); i++)
        if (words[i])
            words_add(&arguments, alloc_string(words[i]));
    if (streams->pty) {
        struct winsize size = terminal_size(STDIN_FILENO);
        words_add(&arguments, alloc_printf("pty=%dx%d", size.ws_row, size.ws_col));
    }
    return arguments;
}

static int write_command(struct remote_job *job, struct error *error)
{
    const struct launch *launch = job->parts.launch;
    if (scratch_create(&job->scratch, error) < 0 ||
        broadcast_pack(&job->broadcast, launch, job->engine, job->scratch.path, error) < 0)
        return -1;
    int size = plan_size(launch->plan), *hosts = NEW(int, size);
    for (int rank = 0; rank < size; rank++)
        hosts[rank] = plan_seat(launch->plan, rank)->host;
    struct engine_task task = {plan_cluster(launch->plan),
                               hosts,
                               size,
                               launch,
                               .input_rank = input_rank(job),
                               .arguments = agent_arguments(job),
                               .variables = job->broadcast.variables,
                               .folder = job->scratch.path};
    int status = engine_prepare(job->engine, &task, &job->command, error);
    words_clear(&task.arguments);
    free(hosts);
    return status;
}

static int start_engine(struct remote_job *job, struct error *error)
{
    int reader = job->options->streams.input_rank, output[2];
    int input = streams_open_input(job->parts.streams, reader < 0 ? 0 : reader, error);
    if (input < 0)
        return -1;
    if (pipe2(output, O_CLOEXEC) < 0) {
        close(input);
        return error_set(error, "cannot pass output on: %s", strerror(errno));
    }
    job->backend.engine = job->engine;
    job->backend.dispatch = dispatch_create(output[0], plan_size(job->parts.launch->plan),
                                            job->parts.relay, job->parts.streams, error);
    job->backend.pid = job->backend.dispatch
                           ? engine_start(job->engine, &job->command, input, output[1], error)
                           : -1;
    close(input);
    close(output[1]);
    return job->backend.pid > 0 ? 0 : -1;
}

static int check_host(const struct plan *plan, int host, const char *description,
                      struct error *error)
{
    const char *name = cluster_name(plan_cluster(plan), host);
    struct machine *machine = description_read(description, error);
    if (!machine)
        return error_prefix(error, "%s", name);
    hwloc_const_cpuset_t planned = cluster_node(plan_cluster(plan), host)->cpus;
    int status =
        hwloc_bitmap_isincluded(planned, machine->allowed_cpus)
            ? 0
            : error_set(
                  error,
                  "%s does not match the plan: it allows CPUs %s, but the plan was made for %s",
                  name, set_brief(machine->allowed_cpus).text, set_brief(planned).text);
    machine_destroy(machine);
    return status;
}

/* An engine that refuses the layout does not say which host it does not fit. */
static void find_unfit_host(const struct remote_job *job)
{
    const struct plan *plan = job->parts.launch->plan;
    int *hosts = NULL, count = 0;
    for (int host = 0; host < cluster_host_count(plan_cluster(plan)); host++)
        if (plan_ranks_on(plan, host) > 0)
            APPEND(hosts, count, host);
    struct topology_query fresh = {0};
    struct error error;
    int status = topology_query_run(&fresh, job->engine, plan_cluster(plan), hosts, count,
                                    MACHINE_WITHOUT_GPUS, &error);
    for (int i = 0; i < count && status == 0; i++)
        status = check_host(
            plan, hosts[i],
            topology_query_answer(&fresh, cluster_name(plan_cluster(plan), hosts[i])), &error);
    if (status < 0)
        complain(stderr, &error);
    topology_query_clear(&fresh);
    free(hosts);
}

static void clear(struct remote_job *job)
{
    engine_command_clear(&job->command);
    broadcast_clear(&job->broadcast);
    scratch_remove(&job->scratch);
}

int remote_job_run(const struct launch *launch, const struct engine *engine,
                   const struct topology_query *topology_query)
{
    struct remote_job job = {.parts.launch = launch,
                             .options = launch->options,
                             .engine = engine,
                             .backend = engine_backend_create(plan_size(launch->plan))};
    job.parts.backend = &job.backend.backend;
    struct error error;
    struct outcome outcome = {EXIT_REFUSED};
    if (check_request(&job, &error) == 0 && write_command(&job, &error) == 0 &&
        broadcast_deliver(&job.broadcast, engine, launch->plan, &error) == 0 &&
        job_begin(&job.parts, &error) == 0 &&
        job_open_streams(&job.parts, job.broadcast.seat_map, environ, &error) == 0 &&
        start_engine(&job, &error) == 0)
        outcome = supervise(&job.parts);
    else
        complain(stderr, &error);

    bool refused = job.backend.output_ended && !job.backend.step && !job.backend.muted &&
                   engine->ops->checks_layout;
    if (job.backend.mismatched || refused)
        cache_forget(&topology_query->answers);
    if (!job.backend.host_lost)
        broadcast_recall(&job.broadcast, engine, launch->plan);
    if (job.backend.dispatch)
        dispatch_stop(job.backend.dispatch);
    clear(&job);
    int status = job_end(&job.parts, outcome);
    if (refused)
        find_unfit_host(&job);
    /* If the output was abandoned, its thread still runs and uses this. */
    if (!job.parts.relay && job.backend.dispatch)
        dispatch_destroy(job.backend.dispatch);
    engine_backend_clear(&job.backend);
    return status;
}

static size_t count_variable_bytes(const struct seat_map *seat_map, seat_map_ref variables)
{
    const struct seat_map_list *list = seat_map_at(seat_map, variables);
    size_t bytes = 0;
    for (uint32_t i = 0; i < list->count; i++)
        bytes += strlen(seat_map_at(seat_map, list->texts[i]));
    return bytes;
}

int remote_job_describe(const struct launch *launch, const struct engine *engine, FILE *out,
                        struct error *error)
{
    struct remote_job job = {.parts.launch = launch, .options = launch->options, .engine = engine};
    struct stat layout = {0};
    int status = write_command(&job, error);
    if (status == 0) {
        const struct seat_map *seat_map = job.broadcast.seat_map;
        char *line = words_join(&job.command.words);
        stat(job.command.layout_file, &layout);
        fprintf(out, "rankseat: a launch would run %s\n", line);
        fprintf(out,
                "rankseat: the plan travels as %s of %u bytes, %s reads a file of %lld bytes, and "
                "rank 0 gets %zu bytes of variables for its seat\n",
                job.broadcast.file ? "a file" : "a variable", seat_map->bytes, engine_name(engine),
                (long long)layout.st_size,
                count_variable_bytes(seat_map, seat_map_host(seat_map, 0)->variables) +
                    count_variable_bytes(seat_map, seat_map_place(seat_map, 0)->variables));
        free(line);
    }
    clear(&job);
    return status;
}
