#include "placement/output/erf_writer.h"

/* Writes a plan as an ERF that reads back to the same seats. */
#include <stdlib.h>
#include <string.h>

#include "base/sets.h"
#include "base/text.h"
#include "placement/mappers/erf/erf.h"
#include "placement/model/request.h"
#include "placement/output/rank_lines.h"

/* What a plan does that an ERF must allow in its preamble, or cannot express. */
struct traits {
    bool shared_cpus, shared_gpus, overlapping_cpus, bound_memory, past_slots;
    bool other_policy, unsized_memory, untouched_gpus;
};

struct host_use {
    hwloc_bitmap_t cpus, set_cpus, gpus;
};

static bool add_use(hwloc_bitmap_t *used, hwloc_const_bitmap_t more)
{
    if (!*used)
        *used = set_new();
    bool again = hwloc_bitmap_intersects(*used, more);
    hwloc_bitmap_or(*used, *used, more);
    return again;
}

static bool memory_has_ranges(const struct binding *binding, const struct node *node)
{
    FOR_EACH_ID (id, binding->memory)
        if (memory_node(&node->memory, id)->mib == 0)
            return false;
    return binding->policy == POLICY_BIND;
}

static struct traits find_traits(const struct plan *plan)
{
    int host_count = cluster_host_count(plan_cluster(plan));
    struct host_use *uses = NEW(struct host_use, host_count);
    hwloc_bitmap_t sets_seen = set_new();
    struct traits traits = {0};
    for (int rank = 0; rank < plan_size(plan); rank++) {
        const struct seat *seat = plan_seat(plan, rank);
        const struct binding *binding = seat->binding;
        const struct node *node = plan_node(plan, rank);
        struct host_use *use = &uses[seat->host];

        traits.shared_cpus |= add_use(&use->cpus, binding->cpus);
        traits.shared_gpus |= binding->gpus && add_use(&use->gpus, binding->gpus);
        if (!hwloc_bitmap_isset(sets_seen, seat->resource_set))
            traits.overlapping_cpus |= add_use(&use->set_cpus, binding->set_cpus);
        hwloc_bitmap_set(sets_seen, seat->resource_set);
        traits.untouched_gpus |= !binding->gpus && node->machine->gpus.count > 0;
        traits.bound_memory |= binding->policy == POLICY_BIND;
        traits.unsized_memory |=
            binding->policy == POLICY_BIND && !memory_has_ranges(binding, node);
        traits.other_policy |= binding->policy != POLICY_BIND && binding->policy != POLICY_DEFAULT;
    }
    for (int host = 0; host < host_count; host++) {
        traits.past_slots |=
            plan_ranks_on(plan, host) > cluster_rank_limit(plan_cluster(plan), host, 1, false);
        hwloc_bitmap_free(uses[host].cpus);
        hwloc_bitmap_free(uses[host].set_cpus);
        hwloc_bitmap_free(uses[host].gpus);
    }
    hwloc_bitmap_free(sets_seen);
    free(uses);
    return traits;
}

static void warn_of_losses(const struct traits *traits, const struct gpu_request *gpus,
                           struct warnings *warnings)
{
    if (traits->other_policy)
        error_set(warnings_add(warnings), "an ERF cannot say that memory is preferred or "
                                          "interleaved; give --mem-bind again beside it");
    if (traits->unsized_memory)
        error_set(warnings_add(warnings), "an ERF cannot bind memory on a topology without memory "
                                          "sizes; give --mem-bind again beside it");
    if (gpus->mps || gpus->exclusive_process)
        error_set(warnings_add(warnings), "an ERF cannot ask for MPS or a compute mode");
    if (traits->untouched_gpus)
        error_set(warnings_add(warnings),
                  "this ERF will hide the GPUs, since the format cannot leave them as they are; "
                  "add \"gpu: *\" to the sets that need them");
}

static void write_apps(const struct plan *plan, FILE *out, struct warnings *warnings)
{
    for (int app = 0; app < plan_app_count(plan); app++) {
        const struct words *command = plan_app(plan, app);
        if (command->count == 0)
            continue;
        char *line = words_join(command);
        fprintf(out, "app %d: %s\n", app, line);
        free(line);
        for (int i = 0; i < command->count; i++)
            if (strpbrk(command->list[i], "\r\n"))
                error_set(warnings_add(warnings),
                          "an ERF cannot hold the line break in word %d of "
                          "app %d; a space stands for it",
                          i + 1, app);
    }
}

static void write_preamble(const struct traits *traits, enum erf_numbering numbering, FILE *out)
{
    fprintf(out, "cpu_index_using: %s\n", numbering == ERF_LOGICAL ? "logical" : "physical");
    if (traits->shared_cpus || traits->overlapping_cpus || traits->shared_gpus ||
        traits->bound_memory)
        fputs("overlapping_rs: allow\n", out);
    if (traits->shared_cpus || traits->past_slots)
        fputs("oversubscribe_cpu: allow\n", out);
    if (traits->shared_gpus)
        fputs("oversubscribe_gpu: allow\n", out);
    if (traits->bound_memory)
        fputs("oversubscribe_mem: allow\n", out);
}

static void write_group(const char *before, hwloc_const_bitmap_t set, FILE *out)
{
    char *list = set_list(set);
    fprintf(out, "%s{%s}", before, list);
    free(list);
}

static void write_cpus(const char *before, hwloc_const_cpuset_t cpus, const struct node *node,
                       enum erf_numbering numbering, FILE *out)
{
    hwloc_bitmap_t logical = set_new();
    for (int i = 0; numbering == ERF_LOGICAL && i < node->cpu_count; i++)
        if (hwloc_bitmap_isset(cpus, node->logical_cpus[i]))
            hwloc_bitmap_set(logical, i);
    write_group(before, numbering == ERF_LOGICAL ? logical : cpus, out);
    hwloc_bitmap_free(logical);
}

static void write_memory(const struct binding *binding, const struct node *node, FILE *out)
{
    const char *before = "; mem: {";
    FOR_EACH_ID (id, binding->memory) {
        const struct memory_node *memory = memory_node(&node->memory, id);
        fprintf(out, "%s%lld-%lld", before, memory->address, memory->address + memory->mib - 1);
        before = ",";
    }
    fputc('}', out);
}

static char *describe_resources(const struct plan *plan, int rank, enum erf_numbering numbering)
{
    const struct binding *binding = plan_seat(plan, rank)->binding;
    const struct node *node = plan_node(plan, rank);
    struct text text;
    FILE *out = text_open(&text);
    write_cpus("; cpu: ", binding->cpus, node, numbering, out);
    if (binding->set_cpus != binding->cpus) {
        hwloc_cpuset_t rest = set_new();
        hwloc_bitmap_andnot(rest, binding->set_cpus, binding->cpus);
        write_cpus(", ", rest, node, numbering, out);
        hwloc_bitmap_free(rest);
    }
    if (binding->gpus && !hwloc_bitmap_iszero(binding->gpus))
        write_group("; gpu: ", binding->gpus, out);
    if (memory_has_ranges(binding, node))
        write_memory(binding, node, out);
    return text_close(&text);
}

static void describe_logical(const struct plan *plan, int rank, struct words *words)
{
    words_add(words, describe_resources(plan, rank, ERF_LOGICAL));
}

static void describe_physical(const struct plan *plan, int rank, struct words *words)
{
    words_add(words, describe_resources(plan, rank, ERF_PHYSICAL));
}

static void write_rank(struct rank_lines *lines, int rank)
{
    const struct seat *seat = plan_seat(lines->plan, rank);
    bool compute_host = seat->host < cluster_compute_count(plan_cluster(lines->plan));
    rank_lines_add(lines, "rank: ");
    rank_lines_add_number(lines, rank);
    rank_lines_add(lines, ": { host: ");
    rank_lines_add_number(lines, compute_host ? seat->host + 1 : 0);
    rank_lines_add(lines, *rank_lines_describe(lines, rank));
    rank_lines_add(lines, " } : app ");
    rank_lines_add_number(lines, seat->app);
    rank_lines_add(lines, "\n");
}

void erf_write(const struct plan *plan, enum erf_numbering numbering, FILE *out,
               struct warnings *warnings)
{
    struct traits traits = find_traits(plan);
    warn_of_losses(&traits, &plan_request(plan)->gpus, warnings);
    write_apps(plan, out, warnings);
    write_preamble(&traits, numbering, out);
    struct rank_lines lines = {
        plan, numbering == ERF_LOGICAL ? describe_logical : describe_physical, out};
    for (int rank = 0; rank < plan_size(plan) && !ferror_unlocked(out); rank++)
        write_rank(&lines, rank);
    rank_lines_close(&lines);
}
