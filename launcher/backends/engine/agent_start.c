#include <errno.h>
#include <fcntl.h>
#include <resolv.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/bounds.h"
#include "base/text.h"
#include "launcher/backends/engine/agent.h"
#include "launcher/backends/engine/on_node.h"
#include "launcher/io/terminal.h"
#include "launcher/job/launch.h"
#include "launcher/rank/command.h"
#include "launcher/rank/programs.h"
#include "launcher/rank/seat_map_writer.h"
#include "launcher/report/listener.h"
#include "placement/model/hostlist.h"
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
static char *unpack_seat_map(struct environment *environment, struct error *error)
{
    struct text joined;
    FILE *out = text_open(&joined);
    for (int piece = 0, more = true; more; piece++) {
        char *name = seat_map_piece_name(piece);
        const char *value = environment_get(environment, name);
        more = value != NULL;
        fputs(value ? value : "", out);
        environment_set(environment, name, NULL);
        free(name);
    }
    char *text = text_close(&joined);
    size_t room = sizeof(struct seat_map) + strlen(text);
    struct seat_map *seat_map = alloc_zeroed(1, room);
    bool whole = *text && b64_pton(text, (unsigned char *)seat_map, room) == (int)seat_map->bytes;
    char *path = whole ? seat_map_keep_open(seat_map, error) : NULL;
    free(seat_map);
    free(text);
    return path;
}

/* Through a descriptor, so that the file can be removed under a running job. */
static const struct seat_map *receive_seat_map(const struct agent *agent,
                                               struct environment *environment, struct error *error)
{
    const char *file = agent->argv[2];
    error_set(error, "the plan has not arrived, or another version of rankseat wrote it; install "
                     "one version on all hosts");
    char *path = strcmp(file, "-") == 0
                     ? unpack_seat_map(environment, error)
                     : alloc_printf("/proc/%d/fd/%d", getpid(), open(file, O_RDONLY | O_CLOEXEC));
    const struct seat_map *seat_map = path ? seat_map_open(path) : NULL;
    environment_set(environment, SEAT_MAP_VARIABLE, path);
    free(path);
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
static int check_seat(const struct rank_command *command, struct error *error)
{
    const struct own_seat seat = command->seat;
    struct mask *allowed = mask_for_cpus(), *memory = mask_for_nodes();
    mask_get_allowed_nodes(memory);
    mask_fill(allowed);
    bool known = mask_set_affinity(0, allowed) == 0;
    known &= mask_get_affinity(0, allowed) >= 0;
    char *cpus = mask_list(allowed), *nodes = mask_list(memory);
    int status = 0;
    if (known && (mask_weight(seat.cpus) == 0 || !mask_within(seat.cpus, allowed)))
        status = error_set(error, "the plan has CPUs %s, but the job is allowed %s there",
                           environment_get(&command->environment, SEAT_CPUS), cpus);
    else if (seat.policy && mask_weight(memory) > 0 && !mask_within(seat.memory, memory))
        status = error_set(error, "the plan has NUMA nodes %s, but the job is allowed %s there",
                           environment_get(&command->environment, SEAT_NUMA_NODES), nodes);
    free(cpus);
    free(nodes);
    free(allowed);
    free(memory);
    return status;
}

/* Without a shared file system, the launcher's folder need not be there. Returns another, or NULL.
 */
static const char *replace_folder(const struct agent *agent, const struct seat_map *seat_map,
                                  int messages)
{
    const struct seat_map_place *place = seat_map_place(seat_map, agent->rank);
    const char *folder = seat_map_at(seat_map, place->folder), *home = getenv("HOME");
    if (!has_flag(agent, "any-folder") || !folder || access(folder, X_OK) == 0)
        return NULL;
    const char *instead = home && access(home, X_OK) == 0 ? home : "/";
    if (place->shares[RANKSEAT_NODE].index == 0)
        dprintf(messages, "rankseat: warning: %s has no %s; its ranks start in %s\n",
                (const char *)seat_map_at(seat_map, seat_map_host(seat_map, agent->rank)->name),
                folder, instead);
    return instead;
}

/* The flag pty=ROWSxCOLUMNS. */
static bool find_window(const struct agent *agent, struct winsize *size)
{
    for (char **word = agent->argv + 3, *rest; *word; word++) {
        if (strncmp(*word, "pty=", strlen("pty=")) != 0)
            continue;
        size->ws_row = strtoul(*word + strlen("pty="), &rest, 10);
        size->ws_col = strtoul(rest + (*rest == 'x'), NULL, 10);
        return true;
    }
    return false;
}

static int open_terminal(struct agent *agent, struct winsize size, int streams[3],
                         struct error *error)
{
    int ends[2];
    if (terminal_open_controlling(ends, size) < 0)
        return error_set(error, "--pty: cannot open a pseudo-terminal: %s", strerror(errno));
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    agent->outputs[0] = ends[0];
    streams[STDIN_FILENO] = streams[STDOUT_FILENO] = ends[1];
    streams[STDERR_FILENO] = fcntl(ends[1], F_DUPFD_CLOEXEC, 0);
    return 0;
}

static int open_outputs(struct agent *agent, int streams[3], struct error *error)
{
    static const char *const terminal_flags[] = {"stdout-terminal", "stderr-terminal"};
    for (int i = 0; i < 2; i++) {
        int ends[2];
        if (!(has_flag(agent, terminal_flags[i]) && terminal_open_output(ends) == 0) &&
            pipe2(ends, O_CLOEXEC) < 0)
            return error_set(error, "cannot open its output: %s", strerror(errno));
        fcntl(ends[0], F_SETFL, O_NONBLOCK);
        agent->outputs[i] = ends[0];
        streams[STDOUT_FILENO + i] = ends[1];
    }
    return 0;
}

static enum frame_kind start_rank(struct agent *agent, struct rank_terms terms, struct error *error)
{
    /* PRRTE's signals are for the agent; Slurm may know a step by its group alone. */
    struct rank_child child = {{STDIN_FILENO}, .own_group = agent->engine->signal_for_rank};
    struct winsize window = {0};
    terms.pty = agent->rank == 0 && find_window(agent, &window);
    if ((terms.pty ? open_terminal(agent, window, child.streams, error)
                   : open_outputs(agent, child.streams, error)) < 0)
        return FRAME_REFUSED;
    terms.folder = replace_folder(agent, terms.seat_map, child.streams[STDERR_FILENO]);
    struct rank_command command = rank_command_create(&terms, agent->rank);
    enum frame_kind result = check_seat(&command, error) < 0 ? FRAME_MISMATCH : FRAME_STARTED;

    /* On its own rank's CPUs, the agent disturbs no other rank. */
    mask_set_affinity(0, command.seat.cpus);
    if (result == FRAME_STARTED &&
        (agent->child = sampler_start_rank(&agent->sampler, &command, &child)) < 0) {
        error_set(error, "%s", strerror(errno));
        result = FRAME_REFUSED;
    }
    rank_command_clear(&command);
    close(child.streams[STDOUT_FILENO]);
    close(child.streams[STDERR_FILENO]);
    return result;
}

enum frame_kind agent_start_rank(struct agent *agent, struct error *error)
{
    struct environment environment = environment_copy(environ);
    const struct seat_map *seat_map = receive_seat_map(agent, &environment, error);
    char socket[UNIQUE_NAME_SIZE], *shim = NULL;
    enum frame_kind result = FRAME_REFUSED;
    if (seat_map && check_identity(agent, seat_map, error) < 0) {
        result = FRAME_MISMATCH;
    } else if (seat_map && launch_unique_name(socket, error) == 0 &&
               (agent->listener = listener_open(socket, error)) >= 0 &&
               (has_flag(agent, "no-shim") || (shim = programs_find_shim(error)))) {
        /* Last, since the seat map may forward that of an enclosing launch. */
        char *variables[] = {alloc_printf(OBSERVATION_SOCKET "=%s", socket), NULL};
        result = start_rank(agent,
                            (struct rank_terms){seat_map, &environment, variables, shim,
                                                .strict = has_flag(agent, "strict")},
                            error);
        free(variables[0]);
    }
    environment_clear(&environment);
    free(shim);
    return result;
}
