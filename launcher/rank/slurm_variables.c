/* What srun tells the tasks of a step. */
#include <stdlib.h>
#include <unistd.h>

#include "base/sets.h"
#include "base/text.h"
#include "launcher/rank/variables.h"

/* The kernel refuses to exec with a variable of 128 KiB. */
enum { LONGEST_LIST = 100000 };

/* NULL for a list that is too long. */
static char *close_list(struct text *built)
{
    char *list = text_close(built);
    if (built->length < LONGEST_LIST)
        return list;
    free(list);
    return NULL;
}

enum item { ITEM_RANK, ITEM_CPU_MASK, ITEM_MEMORY_MASK };

static char *list_items(const struct host_ranks *host, enum item item)
{
    struct text built;
    FILE *out = text_open(&built);
    for (int i = 0; i < host->count; i++) {
        const struct binding *binding = host_seat(host, i)->binding;
        char *text = NULL;
        if (item == ITEM_RANK)
            text = alloc_printf("%d", host->ranks[i]);
        else
            hwloc_bitmap_taskset_asprintf(&text,
                                          item == ITEM_CPU_MASK ? binding->cpus : binding->memory);
        fprintf(out, i ? ",%s" : "%s", (char *)alloc_checked(text));
        free(text);
    }
    return close_list(&built);
}

/* The hosts that have ranks, and their counts such as "4(x2),3". */
struct host_tally {
    int host_count;
    char *hosts, *counts;
};

static void write_run(FILE *out, int ranks, int hosts)
{
    if (hosts > 0)
        fprintf(out, hosts > 1 ? "%s%d(x%d)" : "%s%d", ftell(out) > 0 ? "," : "", ranks, hosts);
}

static struct host_tally tally_hosts(const struct plan *plan)
{
    struct host_tally tally = {0};
    struct text hosts, counts;
    text_open(&hosts);
    text_open(&counts);
    int run_ranks = 0, run_hosts = 0;
    for (int host = 0; host < cluster_host_count(plan_cluster(plan)); host++) {
        int ranks = plan_ranks_on(plan, host);
        if (ranks == 0)
            continue;
        fprintf(hosts.out, tally.host_count++ ? ",%s" : "%s",
                cluster_name(plan_cluster(plan), host));
        if (ranks != run_ranks) {
            write_run(counts.out, run_ranks, run_hosts);
            run_ranks = ranks;
            run_hosts = 0;
        }
        run_hosts++;
    }
    write_run(counts.out, run_ranks, run_hosts);
    tally.hosts = close_list(&hosts);
    tally.counts = close_list(&counts);
    return tally;
}

/* Outside a Slurm job, the launch stands for one. */
static void add_identity(const struct host_tally *tally, struct words *edits)
{
    const char *job_id = getenv("SLURM_JOB_ID");
    char *own_id = alloc_printf("%d", getpid()),
         *host_count = alloc_printf("%d", tally->host_count);
    edits_set(edits, "SLURM_STEP_ID", job_id ? own_id : "0");
    edits_set(edits, "SLURM_STEPID", job_id ? own_id : "0");
    edits_add(edits, EDIT_DEFAULT, "SLURM_JOB_ID", job_id ? job_id : own_id);
    edits_add(edits, EDIT_DEFAULT, "SLURM_JOBID", job_id ? job_id : own_id);
    edits_add(edits, EDIT_DEFAULT, "SLURM_JOB_NUM_NODES", host_count);
    edits_add(edits, EDIT_DEFAULT, "SLURM_JOB_NODELIST", tally->hosts);
    edits_add(edits, EDIT_DEFAULT, "SLURM_NODELIST", tally->hosts);
    edits_set(edits, "SLURM_STEP_NODELIST", tally->hosts);
    edits_set(edits, "SLURM_STEP_TASKS_PER_NODE", tally->counts);
    free(own_id);
    free(host_count);
}

void slurm_variables_of_bare_step(const struct plan *plan, struct words *edits)
{
    struct host_tally tally = tally_hosts(plan);
    char *own_id = alloc_printf("%d", getpid()), *size = alloc_printf("%d", plan_size(plan));
    edits_add(edits, EDIT_SEAT_DEFAULT, "SLURM_JOB_ID", own_id);
    edits_add(edits, EDIT_SEAT, "SLURM_STEP_NODELIST", tally.hosts);
    edits_add(edits, EDIT_SEAT, "SLURM_NTASKS", size);
    free(own_id);
    free(size);
    free(tally.hosts);
    free(tally.counts);
}

static void add_layout(const struct request *request, struct words *edits)
{
    const struct step *step = &request->step;
    static const char *const distributions[] = {[HOSTS_BLOCK] = "block",
                                                [HOSTS_CYCLIC] = "cyclic",
                                                [HOSTS_PLANE] = "plane",
                                                [HOSTS_ARBITRARY] = "arbitrary"};
    if (step->cpus_per_rank)
        edits_number(edits, "SLURM_CPUS_PER_TASK", step->cpus_per_rank);
    if (step->ranks_per_host)
        edits_number(edits, "SLURM_NTASKS_PER_NODE", step->ranks_per_host);
    if (request->oversubscribe)
        edits_set(edits, "SLURM_OVERCOMMIT", "1");
    if (step->distribution.hosts == HOSTS_PLANE)
        edits_number(edits, "SLURM_DIST_PLANESIZE", step->distribution.plane_size);
    edits_add(edits, EDIT_SEAT, "SLURM_DISTRIBUTION", distributions[step->distribution.hosts]);
    edits_set(edits, "SLURM_CPU_BIND_TYPE", "mask_cpu:");
    edits_set(edits, "SLURM_CPU_BIND_VERBOSE", "quiet");
}

void slurm_variables_of_job(const struct seat_map_terms *terms, struct words *edits)
{
    const struct rank_options *options = terms->options;
    const struct plan *plan = terms->plan;
    struct host_tally tally = tally_hosts(plan);
    if (!terms->real_slurm_step)
        add_identity(&tally, edits);
    if (options->name)
        edits_set(edits, "SLURM_JOB_NAME", options->name);
    add_layout(plan_request(plan), edits);
    if (!options->keep_slurm_counts) {
        edits_number(edits, "SLURM_NTASKS", plan_size(plan));
        edits_number(edits, "SLURM_NPROCS", plan_size(plan));
        edits_set(edits, "SLURM_TASKS_PER_NODE", tally.counts);
        edits_number(edits, "SLURM_NNODES", tally.host_count);
    }
    edits_number(edits, "SLURM_STEP_NUM_TASKS", plan_size(plan));
    edits_number(edits, "SLURM_STEP_NUM_NODES", tally.host_count);
    free(tally.hosts);
    free(tally.counts);
}

static int count_used_cpus(const struct host_ranks *host)
{
    hwloc_cpuset_t used = set_new();
    for (int i = 0; i < host->count; i++)
        hwloc_bitmap_or(used, used, host_seat(host, i)->binding->cpus);
    int count = hwloc_bitmap_weight(used);
    hwloc_bitmap_free(used);
    return count;
}

static void add_masks(const struct host_ranks *host, struct words *edits)
{
    char *masks = list_items(host, ITEM_CPU_MASK),
         *option = masks ? alloc_printf("quiet,mask_cpu:%s", masks) : NULL;
    edits_add(edits, option ? EDIT_SEAT : EDIT_REMOVE, "SLURM_CPU_BIND", option);
    edits_take(edits, "SLURM_CPU_BIND_LIST", masks);
    free(option);

    const struct memory_binding *memory = &plan_request(host->plan)->memory;
    if (memory->target != TARGET_NONE) {
        edits_set(edits, "SLURM_MEM_BIND_TYPE",
                  memory->target == TARGET_LOCAL ? "local" : "mask_mem:");
        edits_take(edits, "SLURM_MEM_BIND_LIST", list_items(host, ITEM_MEMORY_MASK));
    }
}

void slurm_variables_of_host(const struct host_ranks *host, struct words *edits)
{
    const struct plan *plan = host->plan;
    const struct step *step = &plan_request(host->plan)->step;
    edits_set(edits, "SLURMD_NODENAME", plan_host_name(plan, host->ranks[0]));
    edits_number(edits, "SLURM_NODEID", host->ordinal);
    edits_take(edits, "SLURM_GTIDS", list_items(host, ITEM_RANK));
    edits_number(edits, "SLURM_CPUS_ON_NODE",
                 step->exact || step->cpus_per_rank ? count_used_cpus(host)
                                                    : plan_node(plan, host->ranks[0])->cpu_count);
    add_masks(host, edits);

    hwloc_const_bitmap_t gpus = plan_gpus_on(plan, host_seat(host, 0)->host);
    if (gpus) {
        edits_number(edits, "SLURM_GPUS_ON_NODE", hwloc_bitmap_weight(gpus));
        edits_take(edits, "SLURM_STEP_GPUS", set_spell_out(gpus));
    }
}

void slurm_variables_of_rank(const struct host_ranks *host, int local_rank, struct words *edits)
{
    (void)host;
    edits_add(edits, EDIT_RANK, "SLURM_PROCID", NULL);
    edits_number(edits, "SLURM_LOCALID", local_rank);
    edits_set(edits, "SLURM_TASK_PID", RANK_PID);
}
