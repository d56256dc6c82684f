#include "launcher/backends/engine/broadcast.h"

#include <fcntl.h>
#include <resolv.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/process.h"
#include "launcher/backends/engine/on_node.h"
#include "launcher/backends/engine/port_query.h"
#include "launcher/rank/edits.h"
#include "launcher/rank/seat_map_writer.h"
#include "launcher/rank/variables.h"
#include "shim/gpu_visibility.h"
#include "shim/seat.h"

/* In base 64, a piece stays below the kernel's limit of 128 KiB for a variable, and all of them
 * below half of its usual limit for a command. A piece of whole triples needs no padding. */
enum { PIECE = (64 << 10) + 2, MOST_PIECES = 12 };

/* The engine or the node has its own value for these. */
static bool belongs_to_node(const char *variable)
{
    static const char *const names[] = {"PRTE_*",          "HOSTNAME",          "SSH_*",  "DISPLAY",
                                        "XDG_RUNTIME_DIR", "XDG_SESSION_*",     "TMPDIR", "PWD",
                                        SEAT_MAP_VARIABLE, "I_MPI_PMI_LIBRARY", NULL};
    return environment_names(names, variable) || environment_names(gpu_list_variables, variable) ||
           variable_is_outer_launchers(variable);
}

/* Ranks get the launcher's variables, as on one host. An engine may pass most of them itself. */
static void forward_variables(const struct job_options *options, const struct engine *engine,
                              struct words *edits)
{
    static const char *const yielding[] = {"SLURM*", "OMPI_*", "PMIX_*", NULL};
    for (char **variable = environ; *variable; variable++) {
        bool path = strncmp(*variable, "PATH=", strlen("PATH=")) == 0;
        char *name = alloc_checked(strndup(*variable, strcspn(*variable, "=")));
        if (belongs_to_node(*variable) || !strchr(*variable, '='))
            ;
        else if (!variable_is_inherited(&options->rank, *variable))
            edits_set(edits, name, NULL);
        else if (!engine->ops->passes_environment || path || engine_withholds(engine, *variable))
            edits_add(edits, environment_names(yielding, *variable) ? EDIT_DEFAULT : EDIT_SET, name,
                      *variable + strlen(name) + 1);
        free(name);
    }
    for (int i = 0; i < options->rank.variables.count; i++)
        edits_assign(edits, options->rank.variables.list[i]);
}

static struct seat_map *draw(const struct launch *launch, const struct engine *engine, int port,
                             struct error *error)
{
    const struct job_options *options = launch->options;
    struct words edits = {0};
    for (const char *const *edit = engine->ops->rank_variables; edit && *edit; edit++)
        edits_assign(&edits, *edit);
    forward_variables(options, engine, &edits);
    char *folder =
        options->rank.folder ? absolute_path(options->rank.folder) : get_current_dir_name();
    struct seat_map_terms terms = {&options->rank,
                                   launch->plan,
                                   .edits = &edits,
                                   .folder = folder,
                                   .shim_flags = SHIM_REPORT_STAGES | SHIM_WAIT_ON_ABORT |
                                                 launch_shim_flags(launch),
                                   .port = port,
                                   .real_slurm_step = engine->ops->choice == ENGINE_SLURM,
                                   .checks_cpus = !launch->topology_given};
    struct seat_map *seat_map = seat_map_create(&terms, error);
    words_clear(&edits);
    free(folder);
    return seat_map;
}

int broadcast_pack(struct broadcast *broadcast, const struct launch *launch,
                   const struct engine *engine, const char *scratch, struct error *error)
{
    int port = launch->options->rank.framework && !engine->dry_run
                   ? port_query_run(engine, launch->plan, scratch, error)
                   : 0;
    *broadcast =
        (struct broadcast){.seat_map = port < 0 ? NULL : draw(launch, engine, port, error)};
    if (!broadcast->seat_map)
        return -1;
    size_t size = broadcast->seat_map->bytes;
    if (engine->ops->feeds_first_alone && size > (size_t)PIECE * MOST_PIECES)
        return error_set(error,
                         "the plan and the ranks' variables take %zu KiB, and %s can carry %d; "
                         "start fewer ranks, or use --engine slurm",
                         size >> 10, engine_name(engine), PIECE * MOST_PIECES >> 10);
    if (size <= PIECE || engine->ops->feeds_first_alone) {
        for (size_t done = 0; done < size; done += PIECE) {
            char text[2 * PIECE], *name = seat_map_piece_name(broadcast->variables.count);
            b64_ntop((unsigned char *)broadcast->seat_map + done, MIN(size - done, PIECE), text,
                     sizeof text);
            words_add(&broadcast->variables, alloc_printf("%s=%s", name, text));
            free(name);
        }
        broadcast->destination = alloc_string("-");
        return 0;
    }
    char name[UNIQUE_NAME_SIZE];
    if (launch_unique_name(name, error) < 0)
        return -1;
    broadcast->file = alloc_printf("%s/%s" BROADCAST_SUFFIX, scratch, name);
    broadcast->destination = alloc_printf(BROADCAST_FOLDER "/%s" BROADCAST_SUFFIX, name);
    broadcast->scratch = scratch;
    return seat_map_save(broadcast->seat_map, broadcast->file, error);
}

/* A short job that writes `input` to the destination on each host, or with -1 removes it. An
 * engine's own copy_file has reached all hosts, also those without ranks. The job's output is shown
 * only after a failure, because PRRTE 3.0 logs an error for each piece of input for all. */
static bool run_on_hosts(const struct broadcast *broadcast, const struct engine *engine,
                         const struct plan *plan, int input)
{
    struct engine_task task = {plan_cluster(plan),
                               .input_rank = input < 0 ? INPUT_TO_NONE : INPUT_TO_ALL,
                               .folder = alloc_printf("%s/broadcast", broadcast->scratch)};
    int *hosts = NULL;
    for (int host = 0; host < cluster_host_count(task.cluster); host++)
        if (plan_ranks_on(plan, host) > 0 ||
            (engine->ops->copy_file && host < cluster_compute_count(task.cluster)))
            APPEND(hosts, task.size, host);
    task.hosts = hosts;
    words_add_copies(&task.arguments, (char *[]){"broadcast", input < 0 ? "remove" : "receive",
                                                 broadcast->destination, broadcast->file, NULL});
    mkdir(task.folder, 0700);

    struct engine_command command;
    struct error ignored;
    bool done = engine_prepare(engine, &task, &command, &ignored) == 0 &&
                engine_capture_succeeds(engine_capture(engine, &command, input),
                                        input >= 0 ? stderr : NULL);
    engine_command_clear(&command);
    words_clear(&task.arguments);
    free((char *)task.folder);
    free(hosts);
    return done;
}

int broadcast_deliver(struct broadcast *broadcast, const struct engine *engine,
                      const struct plan *plan, struct error *error)
{
    if (!broadcast->file)
        return 0;
    broadcast->sent = true;
    int file = open(broadcast->file, O_RDONLY | O_CLOEXEC);
    bool delivered =
        file >= 0 && (engine->ops->copy_file
                          ? engine->ops->copy_file(engine, broadcast->file, broadcast->destination)
                          : run_on_hosts(broadcast, engine, plan, file));
    close(file);
    return delivered ? 0
                     : error_set(error, "cannot copy the plan to %s on the nodes",
                                 broadcast->destination);
}

void broadcast_recall(const struct broadcast *broadcast, const struct engine *engine,
                      const struct plan *plan)
{
    if (broadcast->sent)
        run_on_hosts(broadcast, engine, plan, -1);
}

void broadcast_clear(struct broadcast *broadcast)
{
    free(broadcast->seat_map);
    words_clear(&broadcast->variables);
    free(broadcast->file);
    free(broadcast->destination);
}
