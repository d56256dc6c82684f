#include "placement/mappers/erf/tenancy.h"

#include <stdlib.h>

#include "base/sets.h"
#include "placement/mappers/erf/claims.h"

/* Sets with the same resources share one of these, which describes the latest. */
struct set {
    hwloc_const_cpuset_t cpus;
    hwloc_const_bitmap_t gpus;
    struct claims memory;

    int name;
    hwloc_cpuset_t seated;
};

struct tenancy {
    const char *host;
    const struct node *node;
    struct findings *findings;

    struct hash_table sets;
    hwloc_bitmap_t set_cpus, set_gpus;
    hwloc_bitmap_t seated_cpus, sole_gpus;
    hwloc_const_bitmap_t *gpu_holders; /* by GPU: the choice of the rank that it is kept for */
    struct claims set_memory, rank_memory;
};

struct tenancy *tenancy_create(const char *host, const struct node *node, struct findings *findings)
{
    struct tenancy *tenancy = NEW(struct tenancy, 1);
    *tenancy = (struct tenancy){
        .host = host,
        .node = node,
        .findings = findings,
        .set_cpus = set_new(),
        .set_gpus = set_new(),
        .seated_cpus = set_new(),
        .sole_gpus = set_new(),
        .gpu_holders = NEW(hwloc_const_bitmap_t, node->machine->gpus.count),
    };
    return tenancy;
}

static void free_set(void *set)
{
    claims_clear(&((struct set *)set)->memory);
    hwloc_bitmap_free(((struct set *)set)->seated);
    free(set);
}

void tenancy_destroy(struct tenancy *tenancy)
{
    hash_table_clear(&tenancy->sets, free_set);
    hwloc_bitmap_free(tenancy->set_cpus);
    hwloc_bitmap_free(tenancy->set_gpus);
    hwloc_bitmap_free(tenancy->seated_cpus);
    hwloc_bitmap_free(tenancy->sole_gpus);
    free(tenancy->gpu_holders);
    claims_clear(&tenancy->set_memory);
    claims_clear(&tenancy->rank_memory);
    free(tenancy);
}

static int list_at(const struct tenancy *tenancy, struct erf_list list)
{
    return tenancy->findings->erf->spans[list.first].at;
}

static bool same_resources(const void *a, const void *b)
{
    const struct set *left = a, *right = b;
    return left->cpus == right->cpus && left->gpus == right->gpus &&
           claims_equal(&left->memory, &right->memory);
}

static struct hash_key key_of(const struct set *set)
{
    uint64_t hash = hash_pointers((const void *[]){set->cpus, set->gpus}, 2);
    for (int i = 0; i < set->memory.count; i++)
        hash = hash_mix(hash_mix(hash, set->memory.list[i].first), set->memory.list[i].last);
    return (struct hash_key){hash, set, same_resources};
}

static int check_overlap(struct tenancy *tenancy, const struct set *set,
                         const struct erf_line *line)
{
    struct findings *findings = tenancy->findings;
    int cpu = set_first_common(set->cpus, tenancy->set_cpus);
    int gpu = set_first_common(set->gpus, tenancy->set_gpus);
    hwloc_bitmap_or(tenancy->set_cpus, tenancy->set_cpus, set->cpus);
    hwloc_bitmap_or(tenancy->set_gpus, tenancy->set_gpus, set->gpus);
    for (int i = 0; i < set->memory.count; i++)
        claims_add(&tenancy->set_memory, set->memory.list[i].first, set->memory.list[i].last,
                   set->name, line);

    if ((cpu < 0 && gpu < 0) || findings_settled(findings, ERF_OVERLAP, line))
        return 0;
    return findings_add(findings, ERF_OVERLAP, line,
                        list_at(tenancy, cpu >= 0 ? line->cpus : line->gpus),
                        "this set overlaps an earlier one on %s: both hold %s %d", tenancy->host,
                        cpu >= 0 ? "CPU" : "GPU",
                        cpu >= 0 ? erf_cpu_number(findings->erf, tenancy->node, cpu) : gpu);
}

/* jsrun writes a set as one line a rank: the same resources, with the ranks on different CPUs. */
static int join_set(struct tenancy *tenancy, const struct resources *resources, int name)
{
    struct set *fresh = NEW(struct set, 1);
    *fresh = (struct set){.cpus = resources->bindings[0]->set_cpus,
                          .gpus = resources->bindings[0]->gpus,
                          .name = name,
                          .seated = set_new()};
    for (int i = 0; i < resources->range_count; i++)
        claims_add(&fresh->memory, resources->ranges[i].first, resources->ranges[i].last, 0, NULL);
    claims_merge(&fresh->memory);
    for (int i = 0; i < resources->binding_count; i++)
        hwloc_bitmap_or(fresh->seated, fresh->seated, resources->bindings[i]->cpus);

    struct hash_key key = key_of(fresh);
    struct set *set = hash_table_find(&tenancy->sets, key);
    if (!set) {
        set = fresh;
        hash_table_add(&tenancy->sets, key.hash, set);
    } else {
        if (hwloc_bitmap_intersects(set->seated, fresh->seated)) {
            set->name = name;
            hwloc_bitmap_zero(set->seated);
        }
        hwloc_bitmap_or(set->seated, set->seated, fresh->seated);
        free_set(fresh);
    }
    if (set->name == name && check_overlap(tenancy, set, resources->line) < 0)
        return -1;
    return set->name;
}

static int check_shared_cpus(struct tenancy *tenancy, const struct resources *resources)
{
    const struct erf_line *line = resources->line;
    for (int slot = 0; slot < line->rank_count && slot <= resources->cpu_group_count; slot++) {
        hwloc_const_cpuset_t cpus = resources_binding(resources, slot)->cpus;
        int cpu = set_first_common(cpus, tenancy->seated_cpus);
        hwloc_bitmap_or(tenancy->seated_cpus, tenancy->seated_cpus, cpus);
        if (cpu >= 0 && !findings_settled(tenancy->findings, ERF_SHARED_CPU, line) &&
            findings_add(tenancy->findings, ERF_SHARED_CPU, line,
                         resources->cpu_group_at[slot % resources->cpu_group_count],
                         "two ranks are bound to CPU %d of %s%s",
                         erf_cpu_number(tenancy->findings->erf, tenancy->node, cpu), tenancy->host,
                         slot == resources->cpu_group_count
                             ? ", since the line has more ranks than CPU groups"
                             : "") < 0)
            return -1;
    }
    return 0;
}

/* Finds a rank a GPU of its own among its choice, moving other ranks over to make room. */
static bool keep_gpu(struct tenancy *tenancy, hwloc_const_bitmap_t choice, hwloc_bitmap_t tried)
{
    FOR_EACH_ID (gpu, choice) {
        if (hwloc_bitmap_isset(tried, gpu))
            continue;
        hwloc_bitmap_set(tried, gpu);
        if (!tenancy->gpu_holders[gpu] || keep_gpu(tenancy, tenancy->gpu_holders[gpu], tried)) {
            tenancy->gpu_holders[gpu] = choice;
            return true;
        }
    }
    return false;
}

static bool outnumber_gpus(struct tenancy *tenancy, hwloc_const_bitmap_t gpus, int ranks)
{
    hwloc_bitmap_t tried = set_new();
    for (; ranks > 0 && keep_gpu(tenancy, gpus, tried); ranks--)
        hwloc_bitmap_zero(tried);
    hwloc_bitmap_free(tried);
    return ranks > 0;
}

static int check_shared_gpus(struct tenancy *tenancy, const struct resources *resources)
{
    struct findings *findings = tenancy->findings;
    const struct erf_line *line = resources->line;
    hwloc_const_bitmap_t gpus = resources->bindings[0]->gpus;
    if (hwloc_bitmap_iszero(gpus))
        return 0;

    if (hwloc_bitmap_weight(gpus) == 1) {
        bool shared = line->rank_count > 1 || hwloc_bitmap_intersects(gpus, tenancy->sole_gpus);
        hwloc_bitmap_or(tenancy->sole_gpus, tenancy->sole_gpus, gpus);
        if (shared)
            return findings_add(findings, ERF_SHARED_GPU, line, list_at(tenancy, line->gpus),
                                "GPU %d of %s is the only GPU of two ranks",
                                hwloc_bitmap_first(gpus), tenancy->host);
    }
    /* IBM's examples share a set's GPUs freely, so this part applies only when it is asked for. */
    enum erf_policy policy = findings->erf->policies[ERF_SHARED_GPU];
    if ((policy != ERF_ERROR && policy != ERF_WARN) ||
        !outnumber_gpus(tenancy, gpus, line->rank_count))
        return 0;
    return findings_add(findings, ERF_SHARED_GPU, line, list_at(tenancy, line->gpus),
                        "more ranks share GPUs %s of %s than there are GPUs", set_brief(gpus).text,
                        tenancy->host);
}

static int report_clashes(struct tenancy *tenancy, enum erf_check check, struct claims *claims)
{
    struct claims clashes = claims_clashes(claims);
    int status = 0;
    for (int i = 0; i < clashes.count && status == 0; i++) {
        const struct claim *clash = &clashes.list[i];
        status = findings_add(
            tenancy->findings, check, clash->line, list_at(tenancy, clash->line->memory),
            "two %s hold the memory at %d MiB of %s",
            check == ERF_OVERLAP ? "sets overlap: both" : "ranks", clash->first, tenancy->host);
    }
    claims_clear(&clashes);
    return status;
}

/* Within a line each rank is an owner. Across lines each set is, since jsrun repeats a set's
 * memory on the line of each of its ranks. */
static int check_shared_memory(struct tenancy *tenancy, const struct resources *resources, int set)
{
    const struct erf_line *line = resources->line;
    struct claims within = {0};
    for (int i = 0; i < resources->range_count; i++) {
        const struct memory_range *range = &resources->ranges[i];
        int next_slot = range->group + resources->memory_group_count;
        if (range->group >= line->rank_count)
            continue;
        claims_add(&tenancy->rank_memory, range->first, range->last, set, line);
        claims_add(&within, range->first, range->last, range->group, line);
        if (next_slot < line->rank_count)
            claims_add(&within, range->first, range->last, next_slot, line);
    }
    int status = report_clashes(tenancy, ERF_SHARED_MEMORY, &within);
    claims_clear(&within);
    return status;
}

int tenancy_add(struct tenancy *tenancy, const struct resources *resources, int name)
{
    int set = join_set(tenancy, resources, name);
    if (set < 0 || check_shared_cpus(tenancy, resources) < 0 ||
        check_shared_gpus(tenancy, resources) < 0 ||
        check_shared_memory(tenancy, resources, set) < 0)
        return -1;
    return set;
}

int tenancy_finish(struct tenancy *tenancy)
{
    if (report_clashes(tenancy, ERF_OVERLAP, &tenancy->set_memory) < 0)
        return -1;
    return report_clashes(tenancy, ERF_SHARED_MEMORY, &tenancy->rank_memory);
}
