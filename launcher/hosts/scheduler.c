#include "launcher/hosts/scheduler.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/bounds.h"
#include "base/numbers.h"
#include "placement/model/host_slots.h"
#include "placement/model/hostlist.h"

/* NULL for one that is empty, too. */
static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

/* salloc describes a heterogeneous job by component alone. */
#define SLURM_VARIABLE(name) (variable(name) ? variable(name) : variable(name "_HET_GROUP_0"))

static const char *slurm_node_list(void)
{
    const char *list = SLURM_VARIABLE("SLURM_JOB_NODELIST");
    return list ? list : variable("SLURM_NODELIST");
}

enum scheduler hosts_scheduler(void)
{
    if (variable("RANKSEAT_RANK"))
        return SCHEDULER_NONE;
    if (slurm_node_list())
        return SCHEDULER_SLURM;
    /* Flux clears the variables of a Slurm job around it, but not those of the others. */
    if (variable("FLUX_URI"))
        return SCHEDULER_NONE;
    if (variable("LSB_DJOB_HOSTFILE") || variable("LSB_MCPU_HOSTS"))
        return SCHEDULER_LSF;
    if (variable("PBS_NODEFILE"))
        return SCHEDULER_PBS;
    return variable("PE_HOSTFILE") ? SCHEDULER_GRID_ENGINE : SCHEDULER_NONE;
}

bool scheduler_is_flux(void)
{
    return variable("FLUX_URI") && !variable("FLUX_TASK_RANK") && !variable("RANKSEAT_RANK") &&
           !slurm_node_list();
}

bool scheduler_is_rankseat(void)
{
    const char *seats = variable("RANKSEAT_SEATS"), *nodes = variable("PBS_NODEFILE");
    /* Both are in the job's own folder. */
    return seats && nodes && strncmp(seats, nodes, basename(nodes) - nodes) == 0 &&
           strcmp(seats + (basename(nodes) - nodes), "seats") == 0;
}

/* "4(x2),8" as 4, 4, 8, for the caller to free. NULL unless that is one count for each host. */
static int *expand_counts(const char *at, int host_count)
{
    int *counts = NEW(int, host_count);
    for (int filled = 0; at;) {
        long long count = number_scan(&at), repeats = 1;
        if (strncmp(at, "(x", 2) == 0) {
            at += 2;
            repeats = number_scan(&at);
            if (*at++ != ')')
                break;
        }
        if (count < 1 || count > MAX_RANKS || repeats < 1 || repeats > host_count - filled)
            break;
        while (repeats--)
            counts[filled++] = (int)count;
        if (!*at && filled == host_count)
            return counts;
        at = *at == ',' ? at + 1 : NULL;
    }
    free(counts);
    return NULL;
}

static int allot_slurm_hosts(struct cluster *cluster, struct error *error)
{
    int count = cluster_compute_count(cluster);
    const char *cpu_list = SLURM_VARIABLE("SLURM_JOB_CPUS_PER_NODE");
    int *cpus = expand_counts(cpu_list, count);
    if (cpu_list && !cpus)
        return error_set(error,
                         "SLURM_JOB_CPUS_PER_NODE: expected counts such as 4(x2),8 for the job's "
                         "%d host%s, not \"%.80s\"",
                         count, plural(count), cpu_list);

    /* Within a step these are the step's, and may be for fewer hosts than the job's. */
    int *tasks = expand_counts(SLURM_VARIABLE("SLURM_TASKS_PER_NODE"), count);
    for (int host = 0; host < count && (cpus || tasks); host++)
        cluster_allot(cluster, host,
                      (struct allotment){.slots = tasks ? tasks[host] : cpus[host],
                                         .cpus = cpus ? cpus[host] : 0,
                                         .slots_yield = cpus != NULL});
    free(cpus);
    free(tasks);
    return 0;
}

static struct cluster *slurm_hosts(const char *own_name, struct warnings *warnings,
                                   struct error *error)
{
    if (variable("SLURM_JOB_NODELIST_HET_GROUP_1"))
        error_set(warnings_add(warnings),
                  "the Slurm job is heterogeneous; only its first component's hosts are used");
    const char *node_name = variable("SLURMD_NODENAME");
    struct words names = {0};
    struct cluster *cluster = NULL;
    if (hostlist_expand(slurm_node_list(), &names, error) < 0)
        error_prefix(error, "SLURM_JOB_NODELIST");
    else
        cluster = cluster_create(&names, node_name ? node_name : own_name);
    words_clear(&names);
    if (!cluster || allot_slurm_hosts(cluster, error) == 0)
        return cluster;
    cluster_destroy(cluster);
    return NULL;
}

/* A scheduler's file has a line for each slot, also where no host has two. */
static int read_slot_lines(const char *name, struct words *entries, struct error *error)
{
    if (host_slots_read(variable(name), entries, error) < 0)
        return error->located ? error_add(error, "%s names this file", name)
                              : error_prefix(error, "%s", name);
    host_slots_count_mentions(entries, 0);
    return 0;
}

static struct cluster *pbs_hosts(const char *own_name, struct error *error)
{
    struct words entries = {0};
    bool read = read_slot_lines("PBS_NODEFILE", &entries, error) == 0;
    struct cluster *cluster = read ? cluster_create(&entries, own_name) : NULL;
    words_clear(&entries);
    return cluster;
}

/* A line reads "HOST SLOTS QUEUE CORES". A host has a line for each queue that it serves. */
static int read_grid_engine_line(const struct source *source, const char *line,
                                 struct words *entries, struct error *error)
{
    const char *name = source_skip_blanks(line), *end = source_word_end(name, ":"),
               *count = source_skip_blanks(end), *rest = count;
    if (source_at_end(name))
        return 0;
    long long slots = number_scan(&rest);
    if (slots < 1 || slots > MAX_RANKS || rest != source_word_end(count, ""))
        return source_error(source, count, error,
                            "expected a host and its slots, as in \"n1 4 all.q@n1 UNDEFINED\"");
    char *entry = alloc_printf("%.*s:%lld", (int)(end - name), name, slots);
    int status = host_slots_expand(entry, entries, error);
    free(entry);
    return status < 0 ? source_locate(source, name, error) : 0;
}

static struct cluster *grid_engine_hosts(const char *own_name, struct error *error)
{
    struct source source = {0};
    struct words entries = {0};
    int status = source_read(&source, variable("PE_HOSTFILE"), error);
    for (const char *line = source.text; status == 0 && *line; line = source_next_line(line))
        status = read_grid_engine_line(&source, line, &entries, error);
    if (status == 0 && entries.count == 0)
        status = error_set(error, "%s names no host", source.name);
    if (status < 0)
        error_add(error, "PE_HOSTFILE names this file");
    struct cluster *cluster = status == 0 ? cluster_create(&entries, own_name) : NULL;
    words_clear(&entries);
    source_clear(&source);
    return cluster;
}

/* The file is gone, or on another host, where a job's environment has been carried elsewhere. */
static int read_lsf_entries(struct words *entries, struct error *error)
{
    const char *pairs = variable("LSB_MCPU_HOSTS"), *path = variable("LSB_DJOB_HOSTFILE");
    if (!pairs || (path && access(path, R_OK) == 0))
        return read_slot_lines("LSB_DJOB_HOSTFILE", entries, error);
    if (host_slots_expand(pairs, entries, error) < 0)
        return error_prefix(error, "LSB_MCPU_HOSTS");
    return 0;
}

/* Where jsrun is at home, a job is one slot on a launch node and then whole compute nodes. */
static bool starts_with_launch_node(const struct cluster *cluster)
{
    int count = cluster_compute_count(cluster);
    for (int host = 1; host < count; host++)
        if (cluster_slots(cluster, host) == 1)
            return false;
    return count > 1 && cluster_slots(cluster, 0) == 1;
}

static struct cluster *lsf_hosts(struct error *error)
{
    struct words entries = {0};
    struct cluster *cluster = NULL;
    if (read_lsf_entries(&entries, error) == 0) {
        /* LSF runs the job's script on the first host. */
        char *first = host_entry_parse(entries.list[0]).name;
        cluster = cluster_create(&entries, first);
        if (starts_with_launch_node(cluster)) {
            cluster_destroy(cluster);
            cluster = cluster_create(&(struct words){entries.list + 1, entries.count - 1}, first);
            cluster_allot(cluster, cluster_launch_host(cluster), (struct allotment){.slots = 1});
        }
        free(first);
    }
    words_clear(&entries);
    return cluster;
}

bool scheduler_is_this_machine(const char *host)
{
    const char *slurm_name = variable("SLURMD_NODENAME");
    char own_name[HOST_NAME_MAX + 1] = "";
    gethostname(own_name, sizeof own_name - 1);
    return host_name_same(host, own_name) ||
           (slurm_name && host_name_same(host, slurm_name) && hosts_scheduler() == SCHEDULER_SLURM);
}

struct cluster *scheduler_hosts(enum scheduler scheduler, const char *own_name,
                                struct warnings *warnings, struct error *error)
{
    if (scheduler == SCHEDULER_SLURM)
        return slurm_hosts(own_name, warnings, error);
    if (scheduler == SCHEDULER_GRID_ENGINE)
        return grid_engine_hosts(own_name, error);
    return scheduler == SCHEDULER_LSF ? lsf_hosts(error) : pbs_hosts(own_name, error);
}
