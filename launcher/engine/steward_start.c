#include <errno.h>
#include <fcntl.h>
#include <resolv.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "launcher/engine/on_node.h"
#include "launcher/engine/stewardship.h"
#include "launcher/job/launch.h"
#include "launcher/job/programs.h"
#include "launcher/job/terminal.h"
#include "launcher/rank/charting.h"
#include "launcher/rank/edits.h"
#include "launcher/rank/start.h"
#include "launcher/report/listener.h"
#include "placement/base/bounds.h"
#include "placement/cluster/hostlist.h"
#include "pmix-server/export.h"
#include "pmix-server/open_mpi.h"
#include "shim/kernel_file.h"
#include "shim/masks.h"
#include "shim/seat.h"

static bool has_flag(const struct steward *steward, const char *flag)
{
    for (char **word = steward->argv + 3; *word; word++)
        if (strcmp(*word, flag) == 0)
            return true;
    return false;
}

/* For the caller to free. */
static char *unpack_chart(struct error *error)
{
    const char *text = getenv(CHART_TEXT_VARIABLE);
    size_t room = sizeof(struct chart) + (text ? strlen(text) : 0);
    struct chart *chart = alloc_zeroed(1, room);
    bool whole = text && b64_pton(text, (unsigned char *)chart, room) == (int)chart->bytes;
    char *path = whole ? chart_keep_open(chart, error) : NULL;
    unsetenv(CHART_TEXT_VARIABLE);
    free(chart);
    return path;
}

/* Through a descriptor, so that the file can be removed under a running job. */
static const struct chart *receive_chart(const struct steward *steward, struct error *error)
{
    const char *file = steward->argv[2];
    error_set(error, "the plan has not arrived, or is that of another version of rankseat");
    char *path = strcmp(file, "-") == 0
                     ? unpack_chart(error)
                     : alloc_printf("/proc/%d/fd/%d", getpid(), open(file, O_RDONLY | O_CLOEXEC));
    const struct chart *chart = path ? chart_map(path) : NULL;
    export_owned(CHART_VARIABLE, path);
    return chart_place(chart, steward->rank) ? chart : NULL;
}

static int check_identity(const struct steward *steward, const struct chart *chart,
                          struct error *error)
{
    const struct chart_host *host = chart_host(chart, steward->rank);
    const char *actual = steward->under_slurm ? getenv("SLURMD_NODENAME") : NULL,
               *planned = chart_at(chart, host->online_cpus);
    if (actual && !host_name_same(actual, chart_at(chart, host->name)))
        return error_set(error, "Slurm has started the rank on %s", actual);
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
static void export_for_open_mpi(const struct steward *steward, const struct chart *chart)
{
    const struct chart_share *host = &chart_place(chart, steward->rank)->shares[RANKSEAT_NODE];
    open_mpi_export_place(steward->rank, (int)chart->size, (int)host->index, (int)host->count);
    /* Open MPI 4 does not recognise PRRTE either. */
    if (strcmp(steward->argv[1], "prterun") == 0)
        export_text("OMPI_MCA_schizo", "ompi");
}

/* Without a shared file system, the launcher's folder need not be there. */
static void enter_folder(const struct steward *steward, const struct chart *chart)
{
    const char *folder = chart_at(chart, chart_place(chart, steward->rank)->folder),
               *home = getenv("HOME");
    if (!has_flag(steward, "any-folder") || !folder || chdir(folder) == 0) {
        rank_enter_folder(chart, steward->rank);
        return;
    }
    const char *instead = home && chdir(home) == 0 ? home : "/";
    export_text("PWD", instead);
    if (chart_place(chart, steward->rank)->shares[RANKSEAT_NODE].index == 0)
        fprintf(stderr, "rankseat: warning: %s has no %s; its ranks start in %s\n",
                (const char *)chart_at(chart, chart_host(chart, steward->rank)->name), folder,
                instead);
}

/* What the rank is told beside its chart. */
struct briefing {
    const struct chart *chart;
    char *shim; /* or NULL */
    char socket[UNIQUE_NAME_SIZE];
};

/* The variables change in the rank alone: the steward needs the engine's, as for scancel. */
static _Noreturn void become_rank(const struct steward *steward, const struct briefing *briefing,
                                  const int ends[2], pid_t parent)
{
    const struct chart *chart = briefing->chart;
    /* PRRTE's signals are for the steward; Slurm may know a step by its group alone. */
    if (!steward->under_slurm)
        setpgid(0, 0);
    rank_tie_to_parent(parent);
    edits_apply(chart, chart->variables, steward->rank);
    rank_set_variables(chart, steward->rank, briefing->shim);
    export_text(OBSERVATION_SOCKET, briefing->socket);
    export_for_open_mpi(steward, chart);
    struct error error;
    if (check_seat(&error) < 0) {
        frame_send_text(steward->rank, FRAME_MISMATCH, error.text);
        _exit(EXIT_REFUSED);
    }
    dup2(ends[0], STDOUT_FILENO);
    dup2(ends[1], STDERR_FILENO);
    rank_reset_signals();

    struct observation observation = {0};
    rank_take_seat(&observation);
    if (has_flag(steward, "strict") && observation.verdict == VERDICT_DRIFT)
        _exit(EXIT_REFUSED);
    enter_folder(steward, chart);
    rank_run(chart, steward->rank, NULL);
}

static int fork_rank(struct steward *steward, const struct briefing *briefing, struct error *error)
{
    static const char *const terminal_flags[] = {"stdout-terminal", "stderr-terminal"};
    int rank_ends[2];
    for (int i = 0; i < 2; i++) {
        int ends[2];
        if (!(has_flag(steward, terminal_flags[i]) && terminal_open_output(ends) == 0) &&
            pipe2(ends, O_CLOEXEC) < 0)
            return error_set(error, "cannot open its output: %s", strerror(errno));
        fcntl(ends[0], F_SETFL, O_NONBLOCK);
        steward->outputs[i] = ends[0];
        rank_ends[i] = ends[1];
    }
    pid_t parent = getpid(), child = fork();
    if (child == 0)
        become_rank(steward, briefing, rank_ends, parent);
    if (child < 0)
        return error_set(error, "%s", strerror(errno));
    if (!steward->under_slurm)
        setpgid(child, child);
    steward->child = child;
    close(rank_ends[0]);
    close(rank_ends[1]);
    return 0;
}

/* There it disturbs no other rank. */
static void sit_beside_rank(const struct chart *chart, int rank)
{
    struct mask *cpus = mask_for_cpus();
    mask_add_list(cpus, chart_at(chart, chart_place(chart, rank)->cpus));
    mask_set_affinity(0, cpus);
    free(cpus);
}

enum frame_kind steward_start_rank(struct steward *steward, struct error *error)
{
    struct briefing briefing = {receive_chart(steward, error)};
    if (!briefing.chart)
        return FRAME_REFUSED;
    if (check_identity(steward, briefing.chart, error) < 0)
        return FRAME_MISMATCH;
    sit_beside_rank(briefing.chart, steward->rank);
    bool started = launch_unique_name(briefing.socket, error) == 0 &&
                   (steward->listener = listener_open(briefing.socket, error)) >= 0 &&
                   (has_flag(steward, "no-shim") || (briefing.shim = programs_find_shim(error))) &&
                   fork_rank(steward, &briefing, error) == 0;
    free(briefing.shim);
    return started ? FRAME_STARTED : FRAME_REFUSED;
}
