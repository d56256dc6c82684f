#include <errno.h>
#include <fcntl.h>
#include <resolv.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/bounds.h"
#include "launcher/backends/engine/agent.h"
#include "launcher/backends/engine/on_node.h"
#include "launcher/io/terminal.h"
#include "launcher/job/launch.h"
#include "launcher/job/programs.h"
#include "launcher/rank/edits.h"
#include "launcher/rank/seat_map_writer.h"
#include "launcher/rank/start.h"
#include "launcher/report/listener.h"
#include "placement/model/hostlist.h"
#include "pmix-server/export.h"
#include "pmix-server/open_mpi.h"
#include "shim/kernel_file.h"
#include "shim/masks.h"
#include "shim/seat.h"

static bool has_flag(const struct agent *agent, const char *flag)
{
    for (char **word = agent->argv + 3; *word; word++)
        if (strcmp(*word, flag) == 0)
            return true;
    return false;
}

/* For the caller to free. */
static char *unpack_seat_map(struct error *error)
{
    const char *text = getenv(SEAT_MAP_TEXT_VARIABLE);
    size_t room = sizeof(struct seat_map) + (text ? strlen(text) : 0);
    struct seat_map *seat_map = alloc_zeroed(1, room);
    bool whole = text && b64_pton(text, (unsigned char *)seat_map, room) == (int)seat_map->bytes;
    char *path = whole ? seat_map_keep_open(seat_map, error) : NULL;
    unsetenv(SEAT_MAP_TEXT_VARIABLE);
    free(seat_map);
    return path;
}

/* Through a descriptor, so that the file can be removed under a running job. */
static const struct seat_map *receive_seat_map(const struct agent *agent, struct error *error)
{
    const char *file = agent->argv[2];
    error_set(error, "the plan has not arrived, or is that of another version of rankseat");
    char *path = strcmp(file, "-") == 0
                     ? unpack_seat_map(error)
                     : alloc_printf("/proc/%d/fd/%d", getpid(), open(file, O_RDONLY | O_CLOEXEC));
    const struct seat_map *seat_map = path ? seat_map_open(path) : NULL;
    export_owned(SEAT_MAP_VARIABLE, path);
    return seat_map_place(seat_map, agent->rank) ? seat_map : NULL;
}

static int check_identity(const struct agent *agent, const struct seat_map *seat_map,
                          struct error *error)
{
    const struct seat_map_host *host = seat_map_host(seat_map, agent->rank);
    const char *actual = agent->engine->host_variable ? getenv(agent->engine->host_variable) : NULL,
               *planned = seat_map_at(seat_map, host->online_cpus);
    if (actual && !host_name_same(actual, seat_map_at(seat_map, host->name)))
        return error_set(error, "%s has started the rank on %s", agent->engine->program, actual);
    char *online = planned ? kernel_file_line("/sys/devices/system/cpu/online") : NULL;
    int status =
        online && strcmp(online, planned) != 0
            ? error_set(error, "it has CPUs %s, but the plan was made for %s", online, planned)
            : 0;
    free(online);
    return status;
}

/* A kernel that refuses all masks is no mismatch, but drift. */
static int check_seat(struct error *error)
{
    struct own_seat seat;
    if (!own_seat_load(&seat))
        return 0;
    struct mask *allowed = mask_for_cpus(), *memory = mask_for_nodes();
    mask_get_allowed_nodes(memory);
    mask_fill(allowed);
    bool known = mask_set_affinity(0, allowed) == 0;
    known &= mask_get_affinity(0, allowed) >= 0;
    char *cpus = mask_list(allowed), *nodes = mask_list(memory);
    int status = 0;
    if (known && (mask_weight(seat.cpus) == 0 || !mask_within(seat.cpus, allowed)))
        status = error_set(error, "the plan has CPUs %s, but the job is allowed %s there",
                           getenv(SEAT_CPUS), cpus);
    else if (seat.policy && mask_weight(memory) > 0 && !mask_within(seat.memory, memory))
        status = error_set(error, "the plan has NUMA nodes %s, but the job is allowed %s there",
                           getenv(SEAT_NUMA_NODES), nodes);
    free(cpus);
    free(nodes);
    free(allowed);
    free(memory);
    own_seat_clear(&seat);
    return status;
}

/* As a launch on one host sets them, whatever the engine does. */
static void export_for_open_mpi(const struct agent *agent, const struct seat_map *seat_map)
{
    const struct seat_map_share *host =
        &seat_map_place(seat_map, agent->rank)->shares[RANKSEAT_NODE];
    open_mpi_export_place(agent->rank, (int)seat_map->size, (int)host->index, (int)host->count);
}

/* Without a shared file system, the launcher's folder need not be there. */
static void enter_folder(const struct agent *agent, const struct seat_map *seat_map)
{
    const char *folder = seat_map_at(seat_map, seat_map_place(seat_map, agent->rank)->folder),
               *home = getenv("HOME");
    if (!has_flag(agent, "any-folder") || !folder || chdir(folder) == 0) {
        rank_enter_folder(seat_map, agent->rank);
        return;
    }
    const char *instead = home && chdir(home) == 0 ? home : "/";
    export_text("PWD", instead);
    if (seat_map_place(seat_map, agent->rank)->shares[RANKSEAT_NODE].index == 0)
        fprintf(stderr, "rankseat: warning: %s has no %s; its ranks start in %s\n",
                (const char *)seat_map_at(seat_map, seat_map_host(seat_map, agent->rank)->name),
                folder, instead);
}

/* What the rank is told beside its seat map. */
struct briefing {
    const struct seat_map *seat_map;
    char *shim; /* or NULL */
    char socket[UNIQUE_NAME_SIZE];
};

/* The variables change in the rank alone: the agent needs the engine's, as for scancel. */
static _Noreturn void become_rank(const struct agent *agent, const struct briefing *briefing,
                                  const int ends[2], pid_t parent)
{
    const struct seat_map *seat_map = briefing->seat_map;
    /* PRRTE's signals are for the agent; Slurm may know a step by its group alone. */
    if (agent->engine->signal_for_rank)
        setpgid(0, 0);
    rank_tie_to_parent(parent);
    edits_apply(seat_map, seat_map->variables, agent->rank);
    rank_set_variables(seat_map, agent->rank, briefing->shim);
    export_text(OBSERVATION_SOCKET, briefing->socket);
    export_for_open_mpi(agent, seat_map);
    struct error error;
    if (check_seat(&error) < 0) {
        frame_send_text(agent->rank, FRAME_MISMATCH, error.text);
        _exit(EXIT_REFUSED);
    }
    dup2(ends[0], STDOUT_FILENO);
    dup2(ends[1], STDERR_FILENO);
    rank_reset_signals();

    struct observation observation = {0};
    rank_take_seat(&observation);
    if (has_flag(agent, "strict") && observation.verdict == VERDICT_DRIFT)
        _exit(EXIT_REFUSED);
    enter_folder(agent, seat_map);
    rank_run(seat_map, agent->rank, NULL);
}

static int fork_rank(struct agent *agent, const struct briefing *briefing, struct error *error)
{
    static const char *const terminal_flags[] = {"stdout-terminal", "stderr-terminal"};
    int rank_ends[2];
    for (int i = 0; i < 2; i++) {
        int ends[2];
        if (!(has_flag(agent, terminal_flags[i]) && terminal_open_output(ends) == 0) &&
            pipe2(ends, O_CLOEXEC) < 0)
            return error_set(error, "cannot open its output: %s", strerror(errno));
        fcntl(ends[0], F_SETFL, O_NONBLOCK);
        agent->outputs[i] = ends[0];
        rank_ends[i] = ends[1];
    }
    pid_t parent = getpid(), child = fork();
    if (child == 0)
        become_rank(agent, briefing, rank_ends, parent);
    if (child < 0)
        return error_set(error, "%s", strerror(errno));
    if (agent->engine->signal_for_rank)
        setpgid(child, child);
    agent->child = child;
    close(rank_ends[0]);
    close(rank_ends[1]);
    return 0;
}

/* There it disturbs no other rank. */
static void sit_beside_rank(const struct seat_map *seat_map, int rank)
{
    struct mask *cpus = mask_for_cpus();
    mask_add_list(cpus, seat_map_at(seat_map, seat_map_place(seat_map, rank)->cpus));
    mask_set_affinity(0, cpus);
    free(cpus);
}

enum frame_kind agent_start_rank(struct agent *agent, struct error *error)
{
    struct briefing briefing = {receive_seat_map(agent, error)};
    if (!briefing.seat_map)
        return FRAME_REFUSED;
    if (check_identity(agent, briefing.seat_map, error) < 0)
        return FRAME_MISMATCH;
    sit_beside_rank(briefing.seat_map, agent->rank);
    bool started = launch_unique_name(briefing.socket, error) == 0 &&
                   (agent->listener = listener_open(briefing.socket, error)) >= 0 &&
                   (has_flag(agent, "no-shim") || (briefing.shim = programs_find_shim(error))) &&
                   fork_rank(agent, &briefing, error) == 0;
    free(briefing.shim);
    return started ? FRAME_STARTED : FRAME_REFUSED;
}
