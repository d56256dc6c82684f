#include "placement/mappers/erf/host_usage.h"

#include <stdlib.h>

#include "base/sets.h"

/* A resource set. Of several with the same resources, only the latest is kept. */
struct set {
    hwloc_const_cpuset_t cpus;
    hwloc_const_bitmap_t gpus;
    struct ranges memory;

    int name;
    hwloc_cpuset_t seated;
};

struct host_usage {
    const char *host;
    const struct node *node;
    struct findings *findings;

    struct hash_table sets;
    hwloc_bitmap_t set_cpus, set_gpus;
    hwloc_bitmap_t seated_cpus, sole_gpus;
    hwloc_const_bitmap_t *gpu_holders; /* by GPU: the GPUs of the rank matched to it */
    struct ranges set_memory, rank_memory;
};

struct host_usage *host_usage_create(const char *host, const struct node *node,
                                     struct findings *findings)
{
    struct host_usage *usage = NEW(struct host_usage, 1);
    *usage = (struct host_usage){
        .host = host,
        .node = node,
        .findings = findings,
        .set_cpus = set_new(),
        .set_gpus = set_new(),
        .seated_cpus = set_new(),
        .sole_gpus = set_new(),
        .gpu_holders = NEW(hwloc_const_bitmap_t, node->machine->gpus.count),
    };
    return usage;
}

static void free_set(void *set)
{
    ranges_clear(&((struct set *)set)->memory);
    hwloc_bitmap_free(((struct set *)set)->seated);
    free(set);
}

void host_usage_destroy(struct host_usage *usage)
{
    hash_table_clear(&usage->sets, free_set);
    hwloc_bitmap_free(usage->set_cpus);
    hwloc_bitmap_free(usage->set_gpus);
    hwloc_bitmap_free(usage->seated_cpus);
    hwloc_bitmap_free(usage->sole_gpus);
    free(usage->gpu_holders);
    ranges_clear(&usage->set_memory);
    ranges_clear(&usage->rank_memory);
    free(usage);
}

static int list_at(const struct host_usage *usage, struct erf_list list)
{
    return usage->findings->erf->spans[list.first].at;
}

static bool same_resources(const void *a, const void *b)
{
    const struct set *left = a, *right = b;
    return left->cpus == right->cpus && left->gpus == right->gpus &&
           ranges_equal(&left->memory, &right->memory);
}

static struct hash_key key_of(const struct set *set)
{
    uint64_t hash = hash_pointers((const void *[]){set->cpus, set->gpus}, 2);
    for (int i = 0; i < set->memory.count; i++)
        hash = hash_mix(hash_mix(hash, set->memory.list[i].first), set->memory.list[i].last);
    return (struct hash_key){hash, set, same_resources};
}

static int check_overlap(struct host_usage *usage, const struct set *set,
                         const struct erf_line *line)
{
    struct findings *findings = usage->findings;
    int cpu = set_first_common(set->cpus, usage->set_cpus);
    int gpu = set_first_common(set->gpus, usage->set_gpus);
    hwloc_bitmap_or(usage->set_cpus, usage->set_cpus, set->cpus);
    hwloc_bitmap_or(usage->set_gpus, usage->set_gpus, set->gpus);
    for (int i = 0; i < set->memory.count; i++)
        ranges_add(&usage->set_memory, set->memory.list[i].first, set->memory.list[i].last,
                   set->name, line);

    if ((cpu < 0 && gpu < 0) || findings_settled(findings, ERF_OVERLAP, line))
        return 0;
    return findings_add(
        findings, ERF_OVERLAP, line, list_at(usage, cpu >= 0 ? line->cpus : line->gpus),
        "this set overlaps an earlier one on %s: both hold %s %d", usage->host,
        cpu >= 0 ? "CPU" : "GPU", cpu >= 0 ? erf_cpu_number(findings->erf, usage->node, cpu) : gpu);
}

/* jsrun writes a set as one line a rank: the same resources, with the ranks on different CPUs. */
static int join_set(struct host_usage *usage, const struct resources *resources, int name)
{
    struct set *fresh = NEW(struct set, 1);
    *fresh = (struct set){.cpus = resources->bindings[0]->set_cpus,
                          .gpus = resources->bindings[0]->gpus,
                          .name = name,
                          .seated = set_new()};
    for (int i = 0; i < resources->memory.count; i++)
        ranges_add(&fresh->memory, resources->memory.list[i].first, resources->memory.list[i].last,
                   0, NULL);
    ranges_merge(&fresh->memory);
    for (int i = 0; i < resources->binding_count; i++)
        hwloc_bitmap_or(fresh->seated, fresh->seated, resources->bindings[i]->cpus);

    struct hash_key key = key_of(fresh);
    struct set *set = hash_table_find(&usage->sets, key);
    if (!set) {
        set = fresh;
        hash_table_add(&usage->sets, key.hash, set);
    } else {
        if (hwloc_bitmap_intersects(set->seated, fresh->seated)) {
            set->name = name;
            hwloc_bitmap_zero(set->seated);
        }
        hwloc_bitmap_or(set->seated, set->seated, fresh->seated);
        free_set(fresh);
    }
    if (set->name == name && check_overlap(usage, set, resources->line) < 0)
        return -1;
    return set->name;
}

static int check_shared_cpus(struct host_usage *usage, const struct resources *resources)
{
    const struct erf_line *line = resources->line;
    for (int slot = 0; slot < line->rank_count && slot <= resources->cpu_group_count; slot++) {
        hwloc_const_cpuset_t cpus = resources_binding(resources, slot)->cpus;
        int cpu = set_first_common(cpus, usage->seated_cpus);
        hwloc_bitmap_or(usage->seated_cpus, usage->seated_cpus, cpus);
        if (cpu >= 0 && !findings_settled(usage->findings, ERF_SHARED_CPU, line) &&
            findings_add(usage->findings, ERF_SHARED_CPU, line,
                         resources->cpu_group_at[slot % resources->cpu_group_count],
                         "two ranks are bound to CPU %d of %s%s",
                         erf_cpu_number(usage->findings->erf, usage->node, cpu), usage->host,
                         slot == resources->cpu_group_count
                             ? ", since the line has more ranks than CPU groups"
                             : "") < 0)
            return -1;
    }
    return 0;
}

/* Bipartite matching: gives a rank one of its GPUs to itself, moving other ranks if need be. */
static bool match_gpu(struct host_usage *usage, hwloc_const_bitmap_t choice, hwloc_bitmap_t tried)
{
    FOR_EACH_ID (gpu, choice) {
        if (hwloc_bitmap_isset(tried, gpu))
            continue;
        hwloc_bitmap_set(tried, gpu);
        if (!usage->gpu_holders[gpu] || match_gpu(usage, usage->gpu_holders[gpu], tried)) {
            usage->gpu_holders[gpu] = choice;
            return true;
        }
    }
    return false;
}

static bool outnumber_gpus(struct host_usage *usage, hwloc_const_bitmap_t gpus, int ranks)
{
    hwloc_bitmap_t tried = set_new();
    for (; ranks > 0 && match_gpu(usage, gpus, tried); ranks--)
        hwloc_bitmap_zero(tried);
    hwloc_bitmap_free(tried);
    return ranks > 0;
}

static int check_shared_gpus(struct host_usage *usage, const struct resources *resources)
{
    struct findings *findings = usage->findings;
    const struct erf_line *line = resources->line;
    hwloc_const_bitmap_t gpus = resources->bindings[0]->gpus;
    if (hwloc_bitmap_iszero(gpus))
        return 0;

    if (hwloc_bitmap_weight(gpus) == 1) {
        bool shared = line->rank_count > 1 || hwloc_bitmap_intersects(gpus, usage->sole_gpus);
        hwloc_bitmap_or(usage->sole_gpus, usage->sole_gpus, gpus);
        if (shared)
            return findings_add(findings, ERF_SHARED_GPU, line, list_at(usage, line->gpus),
                                "GPU %d of %s is the only GPU of two ranks",
                                hwloc_bitmap_first(gpus), usage->host);
    }
    /* IBM's examples share a set's GPUs freely, so this part applies only when it is asked for. */
    enum erf_policy policy = findings->erf->policies[ERF_SHARED_GPU];
    if ((policy != ERF_ERROR && policy != ERF_WARN) ||
        !outnumber_gpus(usage, gpus, line->rank_count))
        return 0;
    return findings_add(findings, ERF_SHARED_GPU, line, list_at(usage, line->gpus),
                        "more ranks share GPUs %s of %s than there are GPUs", set_brief(gpus).text,
                        usage->host);
}

static int report_overlaps(struct host_usage *usage, enum erf_check check, struct ranges *ranges)
{
    struct ranges overlaps = ranges_overlaps(ranges);
    int status = 0;
    for (int i = 0; i < overlaps.count && status == 0; i++) {
        const struct range *overlap = &overlaps.list[i];
        status = findings_add(
            usage->findings, check, overlap->line, list_at(usage, overlap->line->memory),
            "two %s hold the memory at %d MiB of %s",
            check == ERF_OVERLAP ? "sets overlap: both" : "ranks", overlap->first, usage->host);
    }
    ranges_clear(&overlaps);
    return status;
}

/* Within a line, two ranks must not share memory. Across lines only two sets must not, since jsrun
 * repeats a set's memory on the line of each of its ranks. */
static int check_shared_memory(struct host_usage *usage, const struct resources *resources, int set)
{
    const struct erf_line *line = resources->line;
    struct ranges within = {0};
    for (int i = 0; i < resources->memory.count; i++) {
        const struct range *range = &resources->memory.list[i];
        int next_slot = range->owner + resources->memory_group_count;
        if (range->owner >= line->rank_count)
            continue;
        ranges_add(&usage->rank_memory, range->first, range->last, set, line);
        ranges_add(&within, range->first, range->last, range->owner, line);
        if (next_slot < line->rank_count)
            ranges_add(&within, range->first, range->last, next_slot, line);
    }
    int status = report_overlaps(usage, ERF_SHARED_MEMORY, &within);
    ranges_clear(&within);
    return status;
}

int host_usage_add(struct host_usage *usage, const struct resources *resources, int name)
{
    int set = join_set(usage, resources, name);
    if (set < 0 || check_shared_cpus(usage, resources) < 0 ||
        check_shared_gpus(usage, resources) < 0 || check_shared_memory(usage, resources, set) < 0)
        return -1;
    return set;
}

int host_usage_finish(struct host_usage *usage)
{
    if (report_overlaps(usage, ERF_OVERLAP, &usage->set_memory) < 0)
        return -1;
    return report_overlaps(usage, ERF_SHARED_MEMORY, &usage->rank_memory);
}
