/* Finds the faults. */
#include "launcher/report/audit.h"

#include <stdlib.h>
#include <string.h>

#include "base/sets.h"

struct inquiry {
    const struct audit *audit;
    hwloc_cpuset_t *cpus; /* by local rank; empty for one that was not heard */
    hwloc_bitmap_t culprits;
    struct faults faults;
};

static void blame(struct inquiry *inquiry, int local_rank)
{
    if (inquiry->audit->rank_numbers[local_rank] >= 0)
        hwloc_bitmap_set(inquiry->culprits, inquiry->audit->rank_numbers[local_rank]);
}

/* Takes over both texts, and puts the ranks that were blamed before the first. */
static void record(struct inquiry *inquiry, enum fault_kind kind, char *fact, char *fix)
{
    int count = hwloc_bitmap_weight(inquiry->culprits);
    inquiry->faults.of_kind[kind] =
        (struct fault){count ? alloc_printf("rank%s %s: %s", plural(count),
                                            set_brief(inquiry->culprits).text, fact)
                             : alloc_string(fact),
                       fix};
    hwloc_bitmap_zero(inquiry->culprits);
    free(fact);
}

static char *advise_even_shares(const struct inquiry *inquiry)
{
    int cores = inquiry->audit->node->core_count, ranks = inquiry->audit->count;
    if (ranks > cores)
        return alloc_printf("start no more than %d rank%s here, or bind them to shared cores with "
                            "-O --cpu-bind=cores",
                            cores, plural(cores));
    return alloc_printf("--ntasks-per-node=%d gives each rank an even share of whole cores", ranks);
}

static void look_at_cores(struct inquiry *inquiry)
{
    const struct node *node = inquiry->audit->node;
    hwloc_cpuset_t shared = set_new(), idle = set_new();
    int idle_cores = 0, heard = 0;
    for (const struct core *core = node->cores; core != node->cores + node->core_count; core++) {
        int users = 0;
        for (int i = 0; i < inquiry->audit->count; i++)
            users += hwloc_bitmap_intersects(core->cpus, inquiry->cpus[i]);
        idle_cores += users == 0;
        if (users != 1)
            hwloc_bitmap_or(users ? shared : idle, users ? shared : idle, core->cpus);
    }
    for (int i = 0; i < inquiry->audit->count; i++) {
        heard += !hwloc_bitmap_iszero(inquiry->cpus[i]);
        if (hwloc_bitmap_intersects(shared, inquiry->cpus[i]))
            blame(inquiry, i);
    }
    if (!hwloc_bitmap_iszero(shared))
        record(inquiry, FAULT_SHARED_CORE,
               alloc_printf("they share the cores of CPUs %s", set_brief(shared).text),
               advise_even_shares(inquiry));
    if (idle_cores > 0 && heard == inquiry->audit->count)
        record(inquiry, FAULT_IDLE_CORES,
               alloc_printf("%d of %d cores %s idle: CPUs %s", idle_cores, node->core_count,
                            idle_cores == 1 ? "is" : "are", set_brief(idle).text),
               advise_even_shares(inquiry));
    hwloc_bitmap_free(shared);
    hwloc_bitmap_free(idle);
}

static void look_at_numa_nodes(struct inquiry *inquiry)
{
    const struct node *node = inquiry->audit->node;
    for (int i = 0; i < inquiry->audit->count; i++) {
        int domains = 0;
        for (int domain = 0; domain < node->domain_count; domain++)
            domains += hwloc_bitmap_intersects(node->domains[domain].cpus, inquiry->cpus[i]);
        if (domains > 1)
            blame(inquiry, i);
    }
    if (!hwloc_bitmap_iszero(inquiry->culprits))
        record(inquiry, FAULT_ACROSS_NUMA, alloc_string("the seat reaches across NUMA nodes"),
               inquiry->audit->count < node->domain_count
                   ? alloc_string("--cpu-bind=ldoms keeps each rank within one")
                   : advise_even_shares(inquiry));
}

static const struct gpu *first_listed_gpu(const struct gpus *gpus, const char *list)
{
    size_t length = list ? strcspn(list, ",") : 0;
    for (int i = 0; length > 0 && i < gpus->count; i++) {
        const struct gpu *gpu = &gpus->list[i];
        bool by_name = strlen(gpu->device) == length && strncmp(gpu->device, list, length) == 0;
        if (by_name || (length > strlen("GPU-") && strncmp(gpu->uuid, list, length) == 0))
            return gpu;
    }
    return NULL;
}

static bool sees_near_gpu(const struct gpus *gpus, const char *list, hwloc_const_cpuset_t cpus)
{
    bool known = false;
    for (; list && *list; list += strcspn(list, ","), list += *list == ',') {
        const struct gpu *gpu = first_listed_gpu(gpus, list);
        if (gpu && hwloc_bitmap_intersects(gpu->reach[REACH_NUMA_NODE], cpus))
            return true;
        known |= gpu != NULL;
    }
    return !known;
}

static void look_at_gpus(struct inquiry *inquiry)
{
    for (int i = 0; i < inquiry->audit->count; i++)
        if (!sees_near_gpu(&inquiry->audit->node->machine->gpus,
                           inquiry->audit->findings[i].start.gpus, inquiry->cpus[i]))
            blame(inquiry, i);
    if (!hwloc_bitmap_iszero(inquiry->culprits))
        record(inquiry, FAULT_FAR_GPU,
               alloc_string("the GPU is on another NUMA node than the CPUs"),
               alloc_string("--gpus-per-task=1 seats each rank beside its GPU"));
}

static void look_at_threads(struct inquiry *inquiry)
{
    int most = 0;
    for (int i = 0; i < inquiry->audit->count; i++) {
        const struct finding *finding = &inquiry->audit->findings[i];
        int team =
            finding->end.team > finding->start.team ? finding->end.team : finding->start.team;
        if (team > hwloc_bitmap_weight(inquiry->cpus[i])) {
            blame(inquiry, i);
            most = team > most ? team : most;
        }
    }
    if (most > 0)
        record(
            inquiry, FAULT_THREADS, alloc_printf("more threads than CPUs, up to %d", most),
            alloc_printf(
                "-c %d gives each thread a CPU, and --omp sizes an OpenMP team to the seat", most));
}

struct faults audit_find_faults(const struct audit *audit)
{
    struct inquiry inquiry = {audit, NEW(hwloc_cpuset_t, audit->count), set_new()};
    for (int i = 0; i < audit->count; i++) {
        inquiry.cpus[i] = set_new();
        if (audit->findings[i].start.cpus)
            hwloc_bitmap_list_sscanf(inquiry.cpus[i], audit->findings[i].start.cpus);
    }
    look_at_cores(&inquiry);
    look_at_numa_nodes(&inquiry);
    look_at_gpus(&inquiry);
    look_at_threads(&inquiry);
    for (int i = 0; i < audit->count; i++)
        hwloc_bitmap_free(inquiry.cpus[i]);
    free(inquiry.cpus);
    hwloc_bitmap_free(inquiry.culprits);
    return inquiry.faults;
}

void faults_clear(struct faults *faults)
{
    for (int kind = 0; kind < FAULT_KINDS; kind++) {
        free(faults->of_kind[kind].fact);
        free(faults->of_kind[kind].fix);
    }
}
