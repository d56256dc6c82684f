#include "launcher/job/environment.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "launcher/job/openmp.h"
#include "placement/base/sets.h"
#include "placement/base/text.h"
#include "placement/gpu/visibility.h"
#include "pmix-server/export.h"
#include "shim/seat.h"

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool stays(const char *variable, bool fresh)
{
    if (fresh)
        return starts_with(variable, "SLURM_") || starts_with(variable, "SLURMD_");
    /* PMIX_MCA_ and the prefixes are settings; the others would lead ranks to an outer server. */
    return !starts_with(variable, "PMIX_") || starts_with(variable, "PMIX_MCA_") ||
           starts_with(variable, "PMIX_INSTALL_PREFIX=") || starts_with(variable, "PMIX_PREFIX=");
}

/* "NAME" alone removes the variable. */
static void apply(const char *edit)
{
    const char *equals = strchrnul(edit, '=');
    char *name = alloc_checked(strndup(edit, equals - edit));
    export_text(name, *equals ? equals + 1 : NULL);
    free(name);
}

void environment_reset(const struct job_options *options)
{
    struct words inherited = {0};
    words_add_copies(&inherited, environ);
    for (int i = 0; i < inherited.count; i++) {
        if (!stays(inherited.list[i], options->fresh_environment)) {
            *strchrnul(inherited.list[i], '=') = '\0';
            export_text(inherited.list[i], NULL);
        }
    }
    words_clear(&inherited);
    for (int i = 0; i < options->variables.count; i++)
        apply(options->variables.list[i]);
}

static void prepend(const char *name, const char *item)
{
    const char *list = getenv(name);
    if (!list || !*list)
        export_text(name, item);
    else if (!strstr(list, item))
        export_owned(name, alloc_printf("%s:%s", item, list));
}

void environment_preload(const char *shim)
{
    /* First, so that its MPI_Init leads on to a profiler's. */
    prepend("LD_PRELOAD", shim);
    /* A program built with ASan would abort because it is not first. */
    prepend("ASAN_OPTIONS", "verify_asan_link_order=0");
}

void environment_export_job(const struct launch *launch, const char *scratch)
{
    const struct job_options *options = &launch->invocation->job;
    export_number("RANKSEAT_SIZE", plan_size(launch->plan));
    (void)scratch;
    if (options->manners == MANNERS_SRUN)
        slurm_export_job(launch);
}

static void export_gpus(const struct plan *plan, int rank)
{
    struct gpu_variables variables = gpu_variables_of(plan, rank);
    struct text visibility;
    FILE *out = text_open(&visibility);
    for (const struct gpu_variable *variable = variables.list;
         variable != variables.list + variables.count; variable++) {
        export_text(variable->name, variable->value);
        if (variable->lists_devices)
            fprintf(out, "%s%s=%s", ftell(out) > 0 ? ";" : "", variable->name, variable->value);
    }
    gpu_variables_clear(&variables);
    export_owned(SEAT_GPU_VISIBILITY, text_close(&visibility));
    export_owned("RANKSEAT_GPUS", set_spell_out(plan_seat(plan, rank)->binding->gpus));
}

static void export_memory(const struct binding *binding, const struct node *node)
{
    hwloc_nodeset_t nodes = set_copy(binding->memory);
    if (binding->policy == POLICY_DEFAULT)
        node_memory_near(node, binding->cpus, nodes);
    export_set(SEAT_NUMA_NODES, nodes);
    export_text(SEAT_MEMORY_POLICY, memory_policy_name(binding->policy));
    hwloc_bitmap_free(nodes);
}

static void export_cpus(const struct plan *plan, const struct seat *seat)
{
    hwloc_cpuset_t spare = set_copy(seat->binding->set_cpus);
    hwloc_bitmap_andnot(spare, spare, seat->binding->cpus);
    for (int rank = 0; rank < plan_size(plan) && !hwloc_bitmap_iszero(spare); rank++)
        if (plan_seat(plan, rank)->resource_set == seat->resource_set)
            hwloc_bitmap_andnot(spare, spare, plan_seat(plan, rank)->binding->cpus);
    export_set(SEAT_CPUS, seat->binding->cpus);
    export_set("RANKSEAT_SET_CPUS", seat->binding->set_cpus);
    export_set(SEAT_SPARE_CPUS, spare);
    hwloc_bitmap_free(spare);
}

static void jsrun_export_rank(const struct launch *launch, int rank)
{
    const struct plan *plan = launch->plan;
    const struct seat *seat = plan_seat(plan, rank);
    export_number("JSM_NAMESPACE_RANK", rank);
    export_number("JSM_NAMESPACE_SIZE", plan_size(plan));
    export_number("JSM_NAMESPACE_LOCAL_RANK", seat->local_rank);
    export_number("JSM_NAMESPACE_LOCAL_SIZE", plan_ranks_on(plan, seat->host));
    export_owned("JSM_GPU_ASSIGNMENTS", set_spell_out(seat->binding->gpus));
    if (launch->invocation->request.sets.binding != TASKS_UNBOUND)
        openmp_export(plan_node(plan, rank), seat->binding->cpus, PLACES_CORES);
}

void environment_export_rank(const struct launch *launch, int rank)
{
    const struct job_options *options = &launch->invocation->job;
    const struct seat *seat = plan_seat(launch->plan, rank);
    const struct node *node = plan_node(launch->plan, rank);
    export_number(SEAT_RANK, rank);
    export_number("RANKSEAT_LOCAL_RANK", seat->local_rank);
    export_number("RANKSEAT_LOCAL_SIZE", plan_ranks_on(launch->plan, seat->host));
    export_cpus(launch->plan, seat);
    export_gpus(launch->plan, rank);
    export_memory(seat->binding, node);

    if (options->omp)
        openmp_export(node, seat->binding->cpus, PLACES_THREADS);
    if (options->manners == MANNERS_SRUN)
        slurm_export_rank(launch, rank);
    else if (options->manners == MANNERS_JSRUN)
        jsrun_export_rank(launch, rank);
}
