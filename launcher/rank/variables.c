#include "launcher/rank/variables.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/sets.h"
#include "base/text.h"
#include "launcher/rank/framework.h"
#include "placement/mappers/mappers.h"
#include "placement/model/gpu_visibility.h"
#include "shim/launchers.h"
#include "shim/seat.h"

bool variable_is_outer_launchers(const char *variable)
{
    static const char *const outer[] = {"PMIX_*", "PMI_*", "OMPI_COMM_WORLD_*",
                                        "OMPI_UNIVERSE_SIZE", "OMPI_PARENT_PORT", "RANKSEAT_SPAWN",
                                        /* Open MPI 4's MPI_Init sets these in its own process. */
                                        "OMPI_MCA_ess", "OMPI_MCA_pmix", "OMPI_MCA_orte_launch",
                                        "OMPI_MCA_orte_ess_*",
                                        "OMPI_MCA_orte_precondition_transports",
                                        "OMPI_APP_CTX_NUM_PROCS", "ORTE_SCHIZO_DETECTION", NULL};
    static const char *const settings[] = {"PMIX_MCA_*", "PMIX_INSTALL_PREFIX", "PMIX_PREFIX",
                                           "PMI_DEBUG", NULL};
    return environment_names(outer, variable) && !environment_names(settings, variable);
}

bool variable_is_inherited(const struct rank_options *options, const char *variable)
{
    /* These identify the job, also to a launch inside it. */
    static const char *const identity[] = {
        "SLURM_*", "SLURMD_*", "PBS_JOBCOOKIE", "RANKSEAT_BOOKING", "RANKSEAT_RUNTIME_DIR", NULL};
    static const char *const second_seat[] = {OPTIONS_VARIABLE, NULL};
    if (options->fresh_environment)
        return environment_names(identity, variable);
    return !variable_is_outer_launchers(variable) && !environment_names(second_seat, variable);
}

struct environment variables_inherit(const struct rank_options *options)
{
    struct environment environment = {0};
    for (char **variable = environ; variable && *variable; variable++)
        if (variable_is_inherited(options, *variable))
            words_add(&environment.variables, alloc_string(*variable));
    environment_merge(&environment, options->variables.list);
    return environment;
}

enum omp_places {
    PLACES_NONE,    /* threads are not pinned */
    PLACES_THREADS, /* spread, so that a smaller team takes a core each */
    PLACES_CORES,   /* as jsrun writes them */
};

static void write_core(hwloc_const_cpuset_t cpus, enum omp_places places, FILE *out)
{
    int first = hwloc_bitmap_first(cpus), count = hwloc_bitmap_weight(cpus);
    if (places == PLACES_CORES && count > 1 && hwloc_bitmap_last(cpus) == first + count - 1) {
        fprintf(out, "{%d:%d}", first, count);
        return;
    }
    FOR_EACH_ID (cpu, cpus)
        fprintf(out, "%s%d", cpu == first ? "{" : places == PLACES_CORES ? "," : "},{", cpu);
    fputc('}', out);
}

/* One thread for each CPU. Leaves each variable that the user has set. */
static void add_openmp(const struct node *node, hwloc_const_cpuset_t cpus, enum omp_places places,
                       struct words *edits)
{
    char *threads = alloc_printf("%d", hwloc_bitmap_weight(cpus));
    edits_add(edits, EDIT_SEAT_DEFAULT, "OMP_NUM_THREADS", threads);
    free(threads);
    if (places == PLACES_NONE)
        return;

    struct text built;
    FILE *stream = text_open(&built);
    for (int i = 0, written = 0; i < node->core_count; i++) {
        hwloc_cpuset_t own = set_common(node->cores[i].cpus, cpus);
        if (!hwloc_bitmap_iszero(own)) {
            fputs(written++ ? "," : "", stream);
            write_core(own, places, stream);
        }
        hwloc_bitmap_free(own);
    }
    char *list = text_close(&built);
    edits_add(edits, EDIT_SEAT_DEFAULT, "OMP_PLACES", list);
    edits_add(edits, EDIT_SEAT_DEFAULT, "OMP_PROC_BIND",
              places == PLACES_CORES ? "true" : "spread");
    free(list);
}

/* Ranks that share their CPUs would all pin their first threads to the same one. */
static enum omp_places places_for(const struct host_ranks *host, int local_rank)
{
    hwloc_const_cpuset_t cpus = host_seat(host, local_rank)->binding->cpus;
    for (int i = 0; i < host->count; i++)
        if (i != local_rank && host_seat(host, i)->binding->cpus == cpus)
            return hwloc_bitmap_weight(cpus) > 1 ? PLACES_NONE : PLACES_THREADS;
    return PLACES_THREADS;
}

static void add_gpus(const struct plan *plan, int rank, struct words *edits)
{
    struct gpu_variables variables = gpu_variables_of(plan, rank);
    struct text visibility;
    FILE *out = text_open(&visibility);
    for (const struct gpu_variable *variable = variables.list;
         variable != variables.list + variables.count; variable++) {
        edits_set(edits, variable->name, variable->value);
        if (variable->names)
            fprintf(out, "%s%s=%s", ftell(out) > 0 ? ";" : "", variable->name, variable->names);
    }
    gpu_variables_clear(&variables);
    edits_take(edits, SEAT_GPU_VISIBILITY, text_close(&visibility));
    edits_take(edits, "RANKSEAT_GPUS", set_spell_out(plan_seat(plan, rank)->binding->gpus));
}

static void add_network_card(const struct plan *plan, int rank, struct words *edits)
{
    struct card_variables variables = plan_card_variables(plan, rank);
    for (int i = 0; i < CARD_VARIABLES; i++)
        if (variables.list[i].name)
            edits_add(edits, EDIT_SEAT_DEFAULT, variables.list[i].name, variables.list[i].value);
}

static void add_cpus(const struct host_ranks *host, const struct seat *seat, struct words *edits)
{
    hwloc_cpuset_t spare = set_copy(seat->binding->set_cpus);
    hwloc_bitmap_andnot(spare, spare, seat->binding->cpus);
    for (int i = 0; i < host->count && !hwloc_bitmap_iszero(spare); i++)
        if (host_seat(host, i)->resource_set == seat->resource_set)
            hwloc_bitmap_andnot(spare, spare, host_seat(host, i)->binding->cpus);
    edits_take(edits, SEAT_CPUS, set_list(seat->binding->cpus));
    edits_take(edits, "RANKSEAT_SET_CPUS", set_list(seat->binding->set_cpus));
    edits_take(edits, SEAT_SPARE_CPUS, set_list(spare));
    hwloc_bitmap_free(spare);
}

void jsrun_variables_of_rank(const struct host_ranks *host, int local_rank, struct words *edits)
{
    const struct binding *binding = host_seat(host, local_rank)->binding;
    edits_add(edits, EDIT_RANK, "JSM_NAMESPACE_RANK", NULL);
    edits_number(edits, "JSM_NAMESPACE_SIZE", plan_size(host->plan));
    edits_number(edits, "JSM_NAMESPACE_LOCAL_RANK", local_rank);
    edits_number(edits, "JSM_NAMESPACE_LOCAL_SIZE", host->count);
    edits_take(edits, "JSM_GPU_ASSIGNMENTS", set_spell_out(binding->gpus));
    const struct request *request = plan_request(host->plan);
    if (!host->terms->options->framework &&
        (request->mapper != &resource_sets_mapper || request->sets.binding != TASKS_UNBOUND))
        add_openmp(plan_node(host->plan, host->ranks[0]), binding->cpus, PLACES_CORES, edits);
}

void hydra_variables_of_rank(const struct host_ranks *host, int local_rank, struct words *edits)
{
    edits_add(edits, EDIT_RANK, "PMI_RANK", NULL);
    edits_number(edits, "PMI_SIZE", plan_size(host->plan));
    edits_number(edits, "MPI_LOCALRANKID", local_rank);
    edits_number(edits, "MPI_LOCALNRANKS", host->count);
    edits_add(edits, EDIT_DEFAULT, "GFORTRAN_UNBUFFERED_PRECONNECTED", "y");
    if (plan_request(host->plan)->mapping.pinning.rule > PIN_NONE)
        edits_add(edits, EDIT_SEAT, "HYDRA_USER_PROVIDED_BINDING", "1");
}

void pals_variables_of_host(const struct host_ranks *host, struct words *edits)
{
    edits_number(edits, "PALS_NODEID", host->ordinal);
}

void pals_variables_of_rank(const struct host_ranks *host, int local_rank, struct words *edits)
{
    edits_add(edits, EDIT_RANK, "PALS_RANKID", NULL);
    edits_number(edits, "PALS_LOCAL_RANKID", local_rank);
    edits_number(edits, "PALS_LOCAL_SIZE", host->count);
    edits_add(edits, EDIT_RANK, "PMI_RANK", NULL);
    edits_number(edits, "PMI_SIZE", plan_size(host->plan));
    edits_number(edits, "PMI_LOCAL_RANK", local_rank);
    edits_number(edits, "PMI_LOCAL_SIZE", host->count);
}

/* Scripts read these as well as Open MPI. An engine may have set them, also under --mpi=none. */
static void add_open_mpi(const struct host_ranks *host, int local_rank, struct words *edits)
{
    bool wanted = !host->terms->options->no_pmix;
    const struct {
        const char *name;
        int value;
    } numbers[] = {{"OMPI_COMM_WORLD_SIZE", plan_size(host->plan)},
                   {"OMPI_COMM_WORLD_LOCAL_RANK", local_rank},
                   {"OMPI_COMM_WORLD_NODE_RANK", local_rank},
                   {"OMPI_COMM_WORLD_LOCAL_SIZE", host->count}};
    for (int i = 0; i < LENGTH(numbers); i++)
        edits_take(edits, numbers[i].name, wanted ? alloc_printf("%d", numbers[i].value) : NULL);
    edits_add(edits, wanted ? EDIT_RANK : EDIT_REMOVE, "OMPI_COMM_WORLD_RANK", NULL);
    if (wanted)
        edits_set(edits, "OMPI_MCA_orte_bound_at_launch", "1");
}

void variables_of_seat(const struct host_ranks *host, int local_rank, struct words *edits)
{
    const struct rank_options *options = host->terms->options;
    const struct seat *seat = host_seat(host, local_rank);
    const struct node *node = plan_node(host->plan, host->ranks[local_rank]);
    const struct words *of_app = &plan_app_setting(host->plan, seat->app)->variables;
    for (int i = 0; i < of_app->count; i++)
        edits_assign(edits, of_app->list[i]);

    edits_add(edits, EDIT_RANK, SEAT_RANK, NULL);
    edits_number(edits, SEAT_LOCAL_RANK, local_rank);
    edits_number(edits, "RANKSEAT_LOCAL_SIZE", host->count);
    add_cpus(host, seat, edits);
    add_gpus(host->plan, host->ranks[local_rank], edits);
    add_network_card(host->plan, host->ranks[local_rank], edits);
    edits_take(edits, SEAT_NUMA_NODES, plan_numa_nodes(host->plan, host->ranks[local_rank]));
    edits_set(edits, SEAT_MEMORY_POLICY, memory_policy_name(seat->binding->policy));

    if (options->omp)
        add_openmp(node, seat->binding->cpus, places_for(host, local_rank), edits);
    if (!host->terms->external)
        add_open_mpi(host, local_rank, edits);
    if (options->personality->rank_variables)
        options->personality->rank_variables(host, local_rank, edits);
    framework_variables_of_rank(host, local_rank, edits);
}
