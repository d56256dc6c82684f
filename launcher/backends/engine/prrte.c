/* prterun, or Open MPI 4's mpirun, gets a rank file, so that the MPI library sees true locality. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/complain.h"
#include "base/sets.h"
#include "launcher/backends/engine/engine.h"
#include "launcher/backends/engine/signals.h"

enum { KNOWN_SLOTS = 1024 };

/* PRRTE counts the hardware threads of the node's cpuset, in topology order. */
static char *list_slots(const struct plan *plan, int rank)
{
    const struct machine *machine = plan_node(plan, rank)->machine;
    hwloc_const_cpuset_t counted = hwloc_topology_get_allowed_cpuset(machine->topology);
    hwloc_bitmap_t slots = set_new();
    int slot = 0;
    FOR_EACH_OBJECT (cpu, machine, HWLOC_OBJ_PU) {
        if (hwloc_bitmap_isset(plan_seat(plan, rank)->binding->cpus, cpu->os_index))
            hwloc_bitmap_set(slots, slot);
        slot += hwloc_bitmap_isset(counted, cpu->os_index);
    }
    char *list = set_list(slots);
    hwloc_bitmap_free(slots);
    return list;
}

/* Like hosts have the same seat at a local rank, so the last one's slots are kept. */
struct known_slots {
    const struct node *node;
    hwloc_const_cpuset_t cpus;
    char *list;
};

static const char *slots_of(const struct plan *plan, int rank, struct known_slots *by_local_rank)
{
    const struct seat *seat = plan_seat(plan, rank);
    struct known_slots *known = &by_local_rank[seat->local_rank % KNOWN_SLOTS];
    if (known->node != plan_node(plan, rank) || known->cpus != seat->binding->cpus) {
        free(known->list);
        *known = (struct known_slots){plan_node(plan, rank), seat->binding->cpus,
                                      list_slots(plan, rank)};
    }
    return known->list;
}

static int write_rank_file(const struct engine_task *task, const char *path, struct error *error)
{
    FILE *file = fopen(path, "we");
    if (!file)
        return error_set(error, "cannot write %s: %s", path, strerror(errno));
    struct known_slots known[KNOWN_SLOTS] = {0};
    for (int rank = 0; rank < task->size; rank++)
        fprintf(file, "rank %d=%s slot=%s\n", rank, cluster_name(task->cluster, task->hosts[rank]),
                task->plan ? slots_of(task->plan, rank, known) : "0");
    for (int i = 0; i < KNOWN_SLOTS; i++)
        free(known[i].list);
    return close_written(file, path, error);
}

static int write_host_file(const struct engine_task *task, const char *path, struct error *error)
{
    FILE *file = fopen(path, "we");
    if (!file)
        return error_set(error, "cannot write %s: %s", path, strerror(errno));
    int host_count = cluster_host_count(task->cluster), *ranks = NEW(int, host_count);
    for (int rank = 0; rank < task->size; rank++)
        ranks[task->hosts[rank]]++;
    for (int host = 0; host < host_count; host++)
        if (ranks[host] > 0)
            fprintf(file, "%s slots=%d\n", cluster_name(task->cluster, host), ranks[host]);
    free(ranks);
    return close_written(file, path, error);
}

static void add_option(struct words *words, const char *name, char *value)
{
    words_add(words, alloc_string(name));
    words_add(words, value);
}

static void add_setting(const struct engine *engine, struct words *words, const char *name,
                        char *value)
{
    words_add(words, alloc_string(engine->program == ENGINE_PRTERUN ? "--prtemca" : "--mca"));
    add_option(words, name, value);
}

static void add_layout(const struct engine *engine, const char *rank_file, struct words *words)
{
    if (engine->program == ENGINE_PRTERUN) {
        add_option(words, "--map-by",
                   alloc_printf("rankfile:file=%s:hwtcpus:oversubscribe", rank_file));
        words_split(words, "--bind-to hwthread:overload-allowed", ' ');
    } else {
        add_option(words, "--rankfile", alloc_string(rank_file));
        words_split(words, "--use-hwthread-cpus --oversubscribe", ' ');
    }
}

int prrte_prepare(const struct engine *engine, const struct engine_task *task,
                  struct engine_command *command, struct error *error)
{
    struct words *words = &command->words;
    char *host_file = alloc_printf("%s/hosts", task->folder);
    int status = write_host_file(task, host_file, error) < 0
                     ? -1
                     : write_rank_file(task, command->layout_file, error);
    words_add(words, alloc_string("--allow-run-as-root"));
    add_option(words, "--hostfile", host_file);
    add_layout(engine, command->layout_file, words);
    add_setting(engine, words, "ess_base_forward_signals", alloc_string(SIGNAL_CARRIERS));
    if (engine->site->remote_shell.count > 0)
        add_setting(engine, words,
                    engine->program == ENGINE_PRTERUN ? "plm_ssh_agent" : "plm_rsh_agent",
                    words_join(&engine->site->remote_shell));

    add_option(words, "--stdin",
               task->input_rank >= 0
                   ? alloc_printf("%d", task->input_rank)
                   : alloc_string(task->input_rank == INPUT_TO_ALL ? "all" : "none"));
    if (task->variable)
        add_option(words, "-x",
                   alloc_printf("%.*s", (int)strcspn(task->variable, "="), task->variable));
    words_split(words, "--wdir /", ' ');
    add_option(words, "-n", alloc_printf("%d", task->size));
    return status;
}
