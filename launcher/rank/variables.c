#include "launcher/rank/variables.h"

#include <stdlib.h>

#include "base/sets.h"
#include "base/text.h"
#include "launcher/rank/openmp.h"
#include "placement/mappers/mappers.h"
#include "placement/model/gpu_visibility.h"
#include "shim/seat.h"

static void add_gpus(const struct plan *plan, int rank, struct words *edits)
{
    struct gpu_variables variables = gpu_variables_of(plan, rank);
    struct text visibility;
    FILE *out = text_open(&visibility);
    for (const struct gpu_variable *variable = variables.list;
         variable != variables.list + variables.count; variable++) {
        edits_set(edits, variable->name, variable->value);
        if (variable->lists_devices)
            fprintf(out, "%s%s=%s", ftell(out) > 0 ? ";" : "", variable->name, variable->value);
    }
    gpu_variables_clear(&variables);
    edits_take(edits, SEAT_GPU_VISIBILITY, text_close(&visibility));
    edits_take(edits, "RANKSEAT_GPUS", set_spell_out(plan_seat(plan, rank)->binding->gpus));
}

static void add_cpus(const struct roster *roster, const struct seat *seat, struct words *edits)
{
    hwloc_cpuset_t spare = set_copy(seat->binding->set_cpus);
    hwloc_bitmap_andnot(spare, spare, seat->binding->cpus);
    for (int i = 0; i < roster->count && !hwloc_bitmap_iszero(spare); i++)
        if (roster_seat(roster, i)->resource_set == seat->resource_set)
            hwloc_bitmap_andnot(spare, spare, roster_seat(roster, i)->binding->cpus);
    edits_take(edits, SEAT_CPUS, set_list(seat->binding->cpus));
    edits_take(edits, "RANKSEAT_SET_CPUS", set_list(seat->binding->set_cpus));
    edits_take(edits, SEAT_SPARE_CPUS, set_list(spare));
    hwloc_bitmap_free(spare);
}

static void add_jsrun(const struct roster *roster, int local_rank, const struct node *node,
                      struct words *edits)
{
    const struct binding *binding = roster_seat(roster, local_rank)->binding;
    edits_add(edits, EDIT_RANK, "JSM_NAMESPACE_RANK", NULL);
    edits_number(edits, "JSM_NAMESPACE_SIZE", plan_size(roster->plan));
    edits_number(edits, "JSM_NAMESPACE_LOCAL_RANK", local_rank);
    edits_number(edits, "JSM_NAMESPACE_LOCAL_SIZE", roster->count);
    edits_take(edits, "JSM_GPU_ASSIGNMENTS", set_spell_out(binding->gpus));
    const struct request *request = plan_request(roster->plan);
    if (request->mapper != &resource_sets_mapper || request->sets.binding != TASKS_UNBOUND)
        openmp_variables(node, binding->cpus, PLACES_CORES, edits);
}

static void add_srun(int local_rank, struct words *edits)
{
    edits_add(edits, EDIT_RANK, "SLURM_PROCID", NULL);
    edits_number(edits, "SLURM_LOCALID", local_rank);
    edits_add(edits, EDIT_PID, "SLURM_TASK_PID", NULL);
}

void variables_of_place(const struct roster *roster, int local_rank, struct words *edits)
{
    const struct job_options *options = roster->options;
    const struct seat *seat = roster_seat(roster, local_rank);
    const struct node *node = plan_node(roster->plan, roster->ranks[local_rank]);
    const struct words *of_app = &plan_app_setting(roster->plan, seat->app)->variables;
    for (int i = 0; i < of_app->count; i++)
        edits_assign(edits, of_app->list[i]);

    edits_add(edits, EDIT_RANK, SEAT_RANK, NULL);
    edits_number(edits, SEAT_LOCAL_RANK, local_rank);
    edits_number(edits, "RANKSEAT_LOCAL_SIZE", roster->count);
    add_cpus(roster, seat, edits);
    add_gpus(roster->plan, roster->ranks[local_rank], edits);
    edits_take(edits, SEAT_NUMA_NODES, plan_numa_nodes(roster->plan, roster->ranks[local_rank]));
    edits_set(edits, SEAT_MEMORY_POLICY, memory_policy_name(seat->binding->policy));

    if (options->omp)
        openmp_variables(node, seat->binding->cpus, PLACES_THREADS, edits);
    if (options->manners == MANNERS_SRUN)
        add_srun(local_rank, edits);
    else if (options->manners == MANNERS_JSRUN)
        add_jsrun(roster, local_rank, node, edits);
}
