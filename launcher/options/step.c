/* Slurm's placement options, which `run` and `srun` share. */
#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

#include "launcher/options/shared.h"
#include "placement/mappers/slurm/syntax.h"

static int take_nodes(const struct use *use)
{
    return slurm_parse_host_count(&use->invocation->request.hosts, use->value, use->error);
}

static int take_distribution(const struct use *use)
{
    return slurm_parse_distribution(&use->invocation->request.step.distribution, use->value,
                                    use->error);
}

static int take_hint(const struct use *use)
{
    return slurm_parse_hint(&use->invocation->request.step, use->value, use->error);
}

static int take_shape(const struct use *use)
{
    return slurm_parse_shape(&use->invocation->request.step, use->value, use->error);
}

static int take_cpu_bind(const struct use *use)
{
    bool verbose = false;
    int status =
        slurm_parse_cpu_bind(&use->invocation->request.step, use->value, &verbose, use->error);
    use->invocation->job.report.table |= verbose;
    return status;
}

/* Inside a Slurm job, a type is the site's name for GPUs that Slurm has already granted. */
static struct gpu_request *gpus_for_types(const struct use *use)
{
    struct gpu_request *gpus = &use->invocation->request.gpus;
    gpus->need.model_is_label = hosts_scheduler() == SCHEDULER_SLURM;
    return gpus;
}

int take_gpu_count(const struct use *use)
{
    return slurm_parse_gpu_count(gpus_for_types(use), use->field, use->value, use->error);
}

int note_other_resources(const struct use *use, char separator, bool cpus_too)
{
    struct words items = {0};
    words_split(&items, use->value, separator);
    int status = 0;
    for (int i = 0; i < items.count && status == 0; i++) {
        const char *item = items.list[i];
        if (!isalpha((unsigned char)*item))
            status = error_set(use->error,
                               "expected the name of a resource, such as gpu, not \"%s\"", item);
        else if (!slurm_is_resource(item, "gpu") && !(cpus_too && slurm_is_resource(item, "cpu")))
            error_set(warnings_add(use->warnings),
                      "--%s: %s is left to Slurm; the ranks share what the job has of it",
                      use->row->name, item);
    }
    words_clear(&items);
    return status;
}

int take_gres(const struct use *use)
{
    if (strcasecmp(use->value, "none") != 0 && note_other_resources(use, ',', false) < 0)
        return -1;
    int status = slurm_parse_gres(gpus_for_types(use), use->value, use->error);
    return status > 0 ? VALUE_UNUSED : status;
}

int take_ranks_per_gpu(const struct use *use)
{
    use->invocation->request.gpus.stated = true;
    return take_count(use);
}

int take_gpu_bind(const struct use *use)
{
    return slurm_parse_gpu_bind(&use->invocation->request.gpus, use->value,
                                &use->invocation->job.report.table, use->error);
}

#define GPUS(member) FIELD(request.gpus.member), .shapes_layout = true
#define STEP(member) FIELD(request.step.member), .shapes_layout = true

/* clang-format off */
const struct option_row step_options[] = {
    {'n', "ntasks", "N", "the number of ranks", take_count, FIELD(request.step.ranks),
     .alias = "np", .variables = "SLURM_NTASKS SLURM_NPROCS",
     .heading = "Ranks and hosts"},
    {'N', "nodes", "MIN[-MAX]", "the number of hosts", take_nodes, .shapes_layout = true,
     .variables = "SLURM_JOB_NUM_NODES SLURM_NNODES", .yields_to = "nodelist nodefile exclude relative"},
    {'w', "nodelist", "LIST", "use these of the job's hosts",
     take_hosts, FIELD(request.hosts.wanted), .shapes_layout = true, .fidelity = DIFFERENT,
     .difference = "no other host is used unless -N asks for more"},
    {'c', "cpus-per-task", "N", "CPUs (hardware threads) for each rank",
     take_node_count, STEP(cpus_per_rank), .fidelity = DIFFERENT, .variables = "SRUN_CPUS_PER_TASK SLURM_CPUS_PER_TASK",
     .yields_to = "cpus-per-gpu",
     .difference = "each rank always gets CPUs of its own"},
    {0, "ntasks-per-node", "N", "ranks on each host", take_count, STEP(ranks_per_host),
     .alias = "tasks-per-node", .variables = "SLURM_NTASKS_PER_NODE", .yields_to = "ntasks"},
    {0, "ntasks-per-socket", "N", "put up to N ranks on a socket, where they share all of its CPUs. Under rankseat srun, as under Slurm, a socket may get more unless ranks fill one socket before the next, as with -m *:block",
     take_node_count, STEP(ranks_per_socket)},
    {0, "ntasks-per-core", "N", "allow up to N ranks on a core, and bind each to its core; srun binds them to threads if N is above 1",
     take_node_count, STEP(ranks_per_core), .variables = "SLURM_NTASKS_PER_CORE", .yields_to = "hint"},
    {'m', "distribution", "LEVELS",
     "the order of the ranks, as HOSTS[:SOCKETS[:CORES]][,Pack]. HOSTS is block, cyclic, plane=N or "
     "arbitrary; the others are block, cyclic or fcyclic. Pack fills each host first",
     take_distribution, .shapes_layout = true, .fidelity = DIFFERENT, .variables = "SLURM_DISTRIBUTION",
     .difference = "a plane that overflows a host is not refused"},
    {'O', "overcommit", NULL, "allow more ranks than CPUs",
     take_flag, FIELD(request.oversubscribe), .fidelity = DIFFERENT, .variables = "SLURM_OVERCOMMIT",
     .difference = "the ranks stay bound"},
    {0, "exact", NULL, "use only the cores that the ranks need", take_flag, STEP(exact),
     .variables = "SLURM_EXACT", .yields_to = "whole"},
    {0, "threads-per-core", "N", "use only N threads of each core, and bind ranks to threads",
     take_node_count, STEP(threads_per_core), .variables = "SLURM_THREADS_PER_CORE",
     .yields_to = "hint extra-node-info",
     .heading = "Binding to CPUs and memory"},
    {0, "hint", "HINT", "nomultithread or compute_bound for one thread of each core, multithread for all, or memory_bound for one core of each socket",
     take_hint, .shapes_layout = true, .variables = "SLURM_HINT",
     .yields_to = "threads-per-core ntasks-per-core extra-node-info"},
    {'B', "extra-node-info", "S[:C[:T]]", "require S sockets, each of C cores of T threads. Ranks are bound to sockets for S, to cores for S:C, and to threads for S:C:T",
     take_shape, .shapes_layout = true},
    {0, "cpu-bind", "TYPE",
     "bind each rank to threads, cores, sockets, ldoms (NUMA nodes) or none; by its number, with rank or "
     "rank_ldom; or by a list, with map_cpu:, mask_cpu:, map_ldom: or mask_ldom:. Adding verbose means --report",
     take_cpu_bind, .shapes_layout = true, .fidelity = DIFFERENT, .alias = "cpu_bind",
     .variables = "SLURM_CPU_BIND", .yields_to = "hint",
     .difference = "sockets and ldoms are always whole, and a missing CPU or NUMA node is refused"},
    {0, "mem-bind", "TYPE",
     "where each rank's memory goes: none, local, prefer, rank, interleave, hbm, or map_mem: or mask_mem: "
     "with a list. Adding verbose means --report",
     take_mem_bind, .fidelity = DIFFERENT, .alias = "mem_bind", .variables = "SLURM_MEM_BIND",
     .difference = "the types interleave and hbm are added, the type rank starts again after the last NUMA node, and the type sort is refused"},
    {0, "mem", "SIZE", "the memory that the job needs on each host; it is enforced only where rankseat may make a cgroup",
     take_mib, STEP(mib_per_host), .fidelity = DIFFERENT, .variables = "SLURM_MEM_PER_NODE",
     .yields_to = "mem-per-cpu",
     .difference = "the size is checked against the host's memory, and not scheduled"},
    {0, "gpus-per-task", "[TYPE:]N", "GPUs for each rank; TYPE is part of the model's name, such as h100",
     take_gpu_count, GPUS(need.per_rank), .fidelity = DIFFERENT, .variables = "SLURM_GPUS_PER_TASK",
     .difference = "TYPE is matched against the model, and needs no gres.conf",
     .yields_to = "gpus gpus-per-node gres ntasks-per-gpu",
     .heading = "GPUs"},
    {0, "gpus-per-node", "[TYPE:]N", "GPUs on each host", take_gpu_count, GPUS(need.per_host),
     .variables = "SLURM_GPUS_PER_NODE", .yields_to = "gpus gpus-per-task gres"},
    {'G', "gpus", "[TYPE:]N", "GPUs in all; run spreads them evenly over the hosts, and srun fills the first",
     take_gpu_count, GPUS(need.per_job), .variables = "SLURM_GPUS",
     .yields_to = "gpus-per-node gpus-per-task gres"},
    {0, "gres", "gpu[:TYPE][:N]", "as --gpus-per-node, or none; other resources in the list are left to Slurm",
     take_gres, .shapes_layout = true, .fidelity = DIFFERENT, .variables = "SLURM_STEP_GRES SLURM_GRES",
     .yields_to = "gpus gpus-per-node gpus-per-task",
     .difference = "only GPUs are shared out"},
    {0, "ntasks-per-gpu", "N", "ranks that share each GPU", take_ranks_per_gpu, GPUS(ranks_per_gpu),
     .variables = "SLURM_NTASKS_PER_GPU SLURM_NTASKS_PER_TRES", .yields_to = "gpus-per-task"},
    {0, "gpu-bind", "TYPE", "which of the job's GPUs a rank sees: closest, single:N, per_task:N, none, or map:, "
     "mask:, map_gpu: or mask_gpu: with a list. Adding verbose means --report",
     take_gpu_bind, .shapes_layout = true, .fidelity = DIFFERENT, .variables = "SLURM_GPU_BIND",
     .yields_to = "tres-bind",
     .difference = "it applies to a single rank too"},
    {'S', "core-spec", "N", "keep N cores of each host free for the system",
     take_core_spec, .fidelity = DIFFERENT, .variables = "SLURM_CORE_SPEC", .yields_to = "thread-spec",
     .difference = "a step honours it too",
     .heading = "Cores for the system"},
    {0, "thread-spec", "N", "keep N hardware threads of each host free for the system",
     take_thread_spec, .fidelity = DIFFERENT, .variables = "SLURM_THREAD_SPEC", .yields_to = "core-spec",
     .difference = "a step honours it too"},
    {0},
};
/* clang-format on */
