#include "placement/mappers/erf/resources.h"

#include <stdlib.h>
#include <sys/param.h>

#include "placement/model/draft.h"

struct resolver {
    const struct erf *erf;
    const struct erf_line *line;
    const struct node *node;
    const char *host;
    struct findings *findings;
};

struct groups {
    hwloc_bitmap_t *sets;
    int count;
};

static hwloc_bitmap_t group_of(struct groups *groups, const struct erf_span *span)
{
    if (span->opens_group || groups->count == 0)
        APPEND(groups->sets, groups->count, set_new());
    return groups->sets[groups->count - 1];
}

static void groups_clear(struct groups *groups)
{
    for (int i = 0; i < groups->count; i++)
        hwloc_bitmap_free(groups->sets[i]);
    free(groups->sets);
}

int erf_cpu_number(const struct erf *erf, const struct node *node, int cpu)
{
    if (erf->numbering == ERF_LOGICAL)
        for (int logical = 0; logical < node->cpu_count; logical++)
            if (node->logical_cpus[logical] == cpu)
                return logical;
    return cpu;
}

static int add_logical_cpus(const struct resolver *resolver, const struct erf_span *span,
                            hwloc_cpuset_t cpus)
{
    const struct node *node = resolver->node;
    for (int logical = span->first; logical <= span->last && logical < node->cpu_count; logical++)
        hwloc_bitmap_set(cpus, node->logical_cpus[logical]);
    if (span->last < node->cpu_count)
        return 0;
    return findings_add(resolver->findings, ERF_MISSING_CPU, resolver->line, span->at,
                        "CPU %d does not exist on %s, whose logical CPUs are 0-%d%s",
                        MAX(span->first, node->cpu_count), resolver->host, node->cpu_count - 1,
                        hwloc_bitmap_iszero(node->reserved) ? ""
                                                            : " (reserved ones have no number)");
}

static int add_physical_cpus(const struct resolver *resolver, const struct erf_span *span,
                             hwloc_cpuset_t cpus)
{
    const struct node *node = resolver->node;
    int highest = hwloc_bitmap_last(node->cpus), missing = -1;
    for (int cpu = span->first, left = span->last - span->first + 1; left > 0; cpu++) {
        bool present = hwloc_bitmap_isset(node->cpus, cpu);
        if (!present && span->kind == SPAN_DEPTH && cpu != span->first && cpu < highest)
            continue;
        if (present)
            hwloc_bitmap_set(cpus, cpu);
        else if (missing < 0)
            missing = cpu;
        left = cpu > highest ? 0 : left - 1;
    }
    if (missing < 0 || findings_settled(resolver->findings, ERF_MISSING_CPU, resolver->line))
        return 0;
    return findings_add(resolver->findings, ERF_MISSING_CPU, resolver->line, span->at,
                        "CPU %d %s on %s, whose usable physical CPUs are %s", missing,
                        node_cpu_absence(node, missing), resolver->host,
                        set_brief(node->cpus).text);
}

static int resolve_cpus(const struct resolver *resolver, struct groups *groups,
                        struct resources *resources)
{
    const struct erf *erf = resolver->erf;
    FOR_EACH_SPAN (span, erf, resolver->line->cpus) {
        hwloc_cpuset_t cpus = group_of(groups, span);
        if (span->opens_group)
            APPEND(resources->cpu_group_at, resources->cpu_group_count, span->at);
        if (span->kind == SPAN_ALL)
            hwloc_bitmap_copy(cpus, resolver->node->cpus);
        else if ((erf->numbering == ERF_LOGICAL ? add_logical_cpus(resolver, span, cpus)
                                                : add_physical_cpus(resolver, span, cpus)) < 0)
            return -1;
    }
    for (int i = 0; i < groups->count && i < resolver->line->rank_count; i++)
        if (hwloc_bitmap_iszero(groups->sets[i]))
            return source_error(&erf->source, erf_text(erf, resources->cpu_group_at[i]),
                                resolver->findings->error,
                                "every CPU of this group is missing on %s, which leaves its rank "
                                "nowhere to run; the host has %d",
                                resolver->host, resolver->node->cpu_count);
    return 0;
}

static int resolve_gpus(const struct resolver *resolver, hwloc_bitmap_t gpus)
{
    int count = resolver->node->machine->gpus.count;
    FOR_EACH_SPAN (span, resolver->erf, resolver->line->gpus) {
        int last = span->kind == SPAN_ALL ? count - 1 : span->last;
        for (int gpu = span->first; gpu <= last && gpu < count; gpu++)
            hwloc_bitmap_set(gpus, gpu);
        if (last >= count &&
            findings_add(resolver->findings, ERF_MISSING_GPU, resolver->line, span->at,
                         "GPU %d does not exist on %s, which has %d GPU%s%s",
                         MAX(span->first, count), resolver->host, count, plural(count),
                         count ? ", numbered from 0" : "") < 0)
            return -1;
    }
    return 0;
}

/* A group that ends up with no node leaves the policy alone. */
static int resolve_memory(const struct resolver *resolver, struct groups *groups,
                          struct resources *resources)
{
    const struct memory *memory = &resolver->node->memory;
    FOR_EACH_SPAN (span, resolver->erf, resolver->line->memory) {
        hwloc_nodeset_t nodes = group_of(groups, span);
        if (span->kind == SPAN_ALL)
            continue;
        ranges_add(&resources->memory, span->first, span->last, groups->count - 1, NULL);
        for (const struct memory_node *node = memory->nodes; node != memory->nodes + memory->count;
             node++)
            if (node->mib > 0 && span->first < node->address + node->mib &&
                span->last >= node->address)
                hwloc_bitmap_set(nodes, node->id);
        if (span->last >= memory->mib &&
            findings_add(resolver->findings, ERF_MISSING_MEMORY, resolver->line, span->at,
                         "this range ends past the memory of %s, whose topology lists %lld MiB",
                         resolver->host, memory->mib) < 0)
            return -1;
    }
    resources->memory_group_count = groups->count;
    return 0;
}

static void share_bindings(struct resources *resources, struct plan *plan,
                           const struct groups *cpus, hwloc_const_bitmap_t gpus,
                           const struct groups *memory)
{
    assert(cpus->count > 0);
    hwloc_cpuset_t set_cpus = set_new();
    for (int i = 0; i < cpus->count; i++)
        hwloc_bitmap_or(set_cpus, set_cpus, cpus->sets[i]);

    for (int slot = 0; slot < resources->line->rank_count; slot++) {
        int cpu_group = slot % cpus->count, memory_group = memory->count ? slot % memory->count : 0;
        if (slot > 0 && cpu_group == 0 && memory_group == 0)
            break;
        struct binding binding = {
            .cpus = cpus->sets[cpu_group], .set_cpus = set_cpus, .gpus = gpus};
        if (memory->count && !hwloc_bitmap_iszero(memory->sets[memory_group])) {
            binding.policy = POLICY_BIND;
            binding.memory = memory->sets[memory_group];
        }
        APPEND(resources->bindings, resources->binding_count,
               draft_share(plan, resources->node, binding));
    }
    hwloc_bitmap_free(set_cpus);
}

int resources_resolve(struct resources *resources, struct plan *plan, const struct erf_line *line,
                      int host, struct findings *findings)
{
    struct resolver resolver = {findings->erf, line, cluster_node(plan->cluster, host),
                                cluster_name(plan->cluster, host), findings};
    *resources = (struct resources){.line = line, .node = resolver.node};

    struct groups cpus = {0}, memory = {0};
    hwloc_bitmap_t gpus = set_new();
    bool resolved = resolve_cpus(&resolver, &cpus, resources) == 0 &&
                    resolve_gpus(&resolver, gpus) == 0 &&
                    resolve_memory(&resolver, &memory, resources) == 0;
    if (resolved)
        share_bindings(resources, plan, &cpus, gpus, &memory);
    groups_clear(&cpus);
    groups_clear(&memory);
    hwloc_bitmap_free(gpus);
    return resolved ? 0 : -1;
}

void resources_clear(struct resources *resources)
{
    free(resources->bindings);
    free(resources->cpu_group_at);
    ranges_clear(&resources->memory);
    *resources = (struct resources){0};
}
