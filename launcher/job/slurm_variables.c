/* What srun tells the tasks of a step on one host. */
#include <stdlib.h>
#include <unistd.h>

#include "launcher/job/environment.h"
#include "placement/base/sets.h"
#include "placement/base/text.h"
#include "pmix-server/export.h"

/* The kernel refuses to exec with a variable of 128 KiB. */
enum { LONGEST_LIST = 100000 };

static void write_rank(const struct plan *plan, int rank, FILE *out)
{
    (void)plan;
    fprintf(out, "%d", rank);
}

static void write_mask(hwloc_const_bitmap_t set, FILE *out)
{
    char *mask = NULL;
    hwloc_bitmap_taskset_asprintf(&mask, set);
    fputs(alloc_checked(mask), out);
    free(mask);
}

static void write_cpu_mask(const struct plan *plan, int rank, FILE *out)
{
    write_mask(plan_seat(plan, rank)->binding->cpus, out);
}

static void write_memory_mask(const struct plan *plan, int rank, FILE *out)
{
    write_mask(plan_seat(plan, rank)->binding->memory, out);
}

static void export_list(const char *name, const struct plan *plan,
                        void (*write_item)(const struct plan *, int, FILE *))
{
    struct text built;
    FILE *stream = text_open(&built);
    for (int rank = 0; rank < plan_size(plan); rank++) {
        fputs(rank ? "," : "", stream);
        write_item(plan, rank, stream);
    }
    char *list = text_close(&built);
    export_text(name, built.length < LONGEST_LIST ? list : NULL);
    free(list);
}

/* Outside a Slurm job, the launch stands for one. */
static void export_job_identity(const char *host, const struct job_options *options)
{
    const char *job_id = getenv("SLURM_JOB_ID");
    export_number("SLURM_STEP_ID", job_id ? getpid() : 0);
    export_text("SLURM_STEPID", getenv("SLURM_STEP_ID"));
    if (!job_id)
        export_number("SLURM_JOB_ID", getpid());
    export_default("SLURM_JOBID", getenv("SLURM_JOB_ID"));
    if (options->name)
        export_text("SLURM_JOB_NAME", options->name);
    export_default("SLURM_JOB_NUM_NODES", "1");
    export_default("SLURM_JOB_NODELIST", host);
    export_default("SLURM_NODELIST", host);
}

static void export_layout(const struct launch *launch)
{
    static const char *const distributions[] = {[HOSTS_BLOCK] = "block",
                                                [HOSTS_CYCLIC] = "cyclic",
                                                [HOSTS_PLANE] = "plane",
                                                [HOSTS_ARBITRARY] = "arbitrary"};
    const struct request *request = &launch->invocation->request;
    const struct step *step = &request->step;
    if (step->cpus_per_rank)
        export_number("SLURM_CPUS_PER_TASK", step->cpus_per_rank);
    if (step->ranks_per_host)
        export_number("SLURM_NTASKS_PER_NODE", step->ranks_per_host);
    if (step->overcommit)
        export_text("SLURM_OVERCOMMIT", "1");
    if (step->distribution.hosts == HOSTS_PLANE)
        export_number("SLURM_DIST_PLANESIZE", step->distribution.plane_size);
    export_text("SLURM_DISTRIBUTION", distributions[step->distribution.hosts]);

    export_text("SLURM_CPU_BIND_TYPE", "mask_cpu:");
    export_text("SLURM_CPU_BIND_VERBOSE", "quiet");
    export_list("SLURM_CPU_BIND_LIST", launch->plan, write_cpu_mask);
    const char *masks = getenv("SLURM_CPU_BIND_LIST");
    export_owned("SLURM_CPU_BIND", masks ? alloc_printf("quiet,mask_cpu:%s", masks) : NULL);
    export_mark_as_seat("SLURM_CPU_BIND");
    export_mark_as_seat("SLURM_DISTRIBUTION");
    if (request->memory.target != TARGET_NONE) {
        export_text("SLURM_MEM_BIND_TYPE",
                    request->memory.target == TARGET_LOCAL ? "local" : "mask_mem:");
        export_list("SLURM_MEM_BIND_LIST", launch->plan, write_memory_mask);
    }
}

static int count_used_cpus(const struct plan *plan)
{
    hwloc_cpuset_t used = set_new();
    for (int rank = 0; rank < plan_size(plan); rank++)
        hwloc_bitmap_or(used, used, plan_seat(plan, rank)->binding->cpus);
    int count = hwloc_bitmap_weight(used);
    hwloc_bitmap_free(used);
    return count;
}

void slurm_export_job(const struct launch *launch)
{
    const struct plan *plan = launch->plan;
    const struct step *step = &launch->invocation->request.step;
    const char *host = plan_host_name(plan, 0);
    export_job_identity(host, &launch->invocation->job);
    export_layout(launch);

    if (!launch->invocation->job.keep_slurm_counts) {
        export_number("SLURM_NTASKS", plan_size(plan));
        export_number("SLURM_NPROCS", plan_size(plan));
        export_number("SLURM_TASKS_PER_NODE", plan_size(plan));
        export_number("SLURM_NNODES", 1);
    }
    export_number("SLURM_STEP_NUM_TASKS", plan_size(plan));
    export_number("SLURM_STEP_TASKS_PER_NODE", plan_size(plan));
    export_number("SLURM_STEP_NUM_NODES", 1);
    export_text("SLURM_STEP_NODELIST", host);
    export_text("SLURMD_NODENAME", host);
    export_number("SLURM_NODEID", 0);
    hwloc_const_bitmap_t gpus = plan_gpus_on(plan, plan_seat(plan, 0)->host);
    if (gpus) {
        export_number("SLURM_GPUS_ON_NODE", hwloc_bitmap_weight(gpus));
        export_owned("SLURM_STEP_GPUS", set_spell_out(gpus));
    }
    export_list("SLURM_GTIDS", plan, write_rank);
    export_number("SLURM_CPUS_ON_NODE", step->exact || step->cpus_per_rank
                                            ? count_used_cpus(plan)
                                            : plan_node(plan, 0)->cpu_count);
}

void slurm_export_rank(const struct launch *launch, int rank)
{
    export_number("SLURM_PROCID", rank);
    export_number("SLURM_LOCALID", plan_seat(launch->plan, rank)->local_rank);
    export_number("SLURM_TASK_PID", getpid());
}
