/* mpirun's options for the layout. Open MPI and Hydra give -map-by and -bind-to different meanings,
 * and which holds is known only after the program's name. So a value is read in both ways. */
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "base/sets.h"
#include "launcher/options/mpirun.h"
#include "launcher/options/shared.h"
#include "placement/mappers/mpirun/mapping.h"
#include "placement/mappers/pinning/pin.h"
#include "placement/mappers/pinning/syntax.h"

struct grammar {
    int (*open_mpi)(struct mapping *mapping, const char *text, bool *report, struct error *error);
    int (*hydra)(struct pinning *pinning, const char *text, struct error *error); /* or NULL */
    bool always_own; /* after a colon it is that program's, even if no earlier one has it */
};

static bool open_mpi_reads(const struct grammar *grammar, const char *text)
{
    struct mapping scratch = {0};
    bool report = false, read = grammar->open_mpi(&scratch, text, &report, &(struct error){0}) == 0;
    mapping_clear(&scratch);
    return read;
}

/* The job's mapping, or the open program's own. Bare modifiers and defaults are the job's. */
static struct mapping *mapping_for(const struct use *use, const struct grammar *grammar,
                                   const char *first)
{
    struct mapping *job = &use->invocation->request.mapping;
    struct mapped_app *app = &job->apps[job->app_count - 1];
    bool differs = first ? strcmp(first, use->value) != 0 : grammar->always_own || app->own;
    if (job->app_count == 1 || !differs || *use->value == ':' || use->invocation->mpirun.kind)
        return job;
    if (!app->own)
        app->own = NEW(struct mapping, 1);
    return app->own;
}

static int take_policy(const struct use *use, const struct grammar *grammar, const char **first)
{
    struct invocation *invocation = use->invocation;
    struct mpirun_options *options = &invocation->mpirun;
    bool second = *first && strcmp(*first, use->value) != 0;
    bool hydra = grammar->hydra &&
                 grammar->hydra(&invocation->request.mapping.pinning, use->value, use->error) == 0;
    if (!hydra && strncmp(use->value, "user:", strlen("user:")) == 0)
        return -1;
    options->open_mpi_layout |= !hydra || second;

    struct mapping *mapping = NULL;
    if (hydra && !open_mpi_reads(grammar, use->value)) {
        options->hydra_layout = true;
        mpirun_imply(invocation, MPIRUN_HYDRA);
    } else {
        mapping = mapping_for(use, grammar, *first);
    }
    if (!*first && *use->value != ':' && (!mapping || mapping == &invocation->request.mapping)) {
        words_add(&invocation->kept, alloc_string(use->value));
        *first = invocation->kept.list[invocation->kept.count - 1];
    }
    if (mapping &&
        grammar->open_mpi(mapping, use->value, &invocation->job.report.table, use->error) < 0)
        return -1;
    if (mapping && mapping->scheme == SCHEME_SEQUENCE)
        mpirun_imply(invocation, MPIRUN_OPEN_MPI);
    return 0;
}

// NOLINTNEXTLINE(readability-non-const-parameter)
static int parse_map_by(struct mapping *mapping, const char *text, bool *report,
                        struct error *error)
{
    (void)report;
    return mapping_parse_map_by(mapping, text, error);
}

// NOLINTNEXTLINE(readability-non-const-parameter)
static int parse_rank_by(struct mapping *mapping, const char *text, bool *report,
                         struct error *error)
{
    (void)report;
    return mapping_parse_rank_by(mapping, text, error);
}

int mpirun_take_map_by(const struct use *use)
{
    return take_policy(use, &(struct grammar){parse_map_by, hydra_parse_map_by, true},
                       &use->invocation->mpirun.map_by);
}

int mpirun_take_rank_by(const struct use *use)
{
    return take_policy(use, &(struct grammar){parse_rank_by}, &use->invocation->mpirun.rank_by);
}

/* Intel MPI's -binding "pin=1;domain=socket" stands for its variables. */
static int take_intel_binding(const struct use *use)
{
    static const char *const keys[] = {"pin", "cell", "domain", "order", NULL};
    static const char *const suffixes[] = {"", "_CELL", "_DOMAIN", "_ORDER"};
    struct words items = {0};
    words_split(&items, use->value, ';');
    int key = 0;
    for (int i = 0; i < items.count && key >= 0; i++) {
        char *value = items.list[i];
        const char *name = strsep(&value, "=");
        if (*name && (key = choose(&(struct use){.value = name, .error = use->error}, keys)) >= 0)
            words_add(&use->invocation->job.rank.variables,
                      alloc_printf("I_MPI_PIN%s=%s", suffixes[key], value ? value : ""));
    }
    words_clear(&items);
    mpirun_imply(use->invocation, MPIRUN_INTEL);
    return key < 0 ? -1 : VALUE_UNUSED;
}

int mpirun_take_bind_to(const struct use *use)
{
    if (use->value[strcspn(use->value, ":=")] == '=' && !use->invocation->mpirun.kind)
        return take_intel_binding(use);
    return take_policy(use, &(struct grammar){mapping_parse_bind_to, hydra_parse_bind_to},
                       &use->invocation->mpirun.bind_to);
}

int mpirun_take_mem_bind(const struct use *use)
{
    struct invocation *invocation = use->invocation;
    if (!pals_is_list(use->value))
        return take_mem_bind(use);
    mpirun_imply(invocation, MPIRUN_PALS);
    return pals_parse_mem_bind(&invocation->request.memory, use->value,
                               &invocation->job.report.table, use->error);
}

int mpirun_take_gpu_bind(const struct use *use)
{
    struct invocation *invocation = use->invocation;
    if (!pals_is_list(use->value))
        return take_gpu_bind(use);
    mpirun_imply(invocation, MPIRUN_PALS);
    return pals_parse_gpu_bind(&invocation->request.gpus, use->value, &invocation->job.report.table,
                               use->error);
}

/* Hydra passes over the list of bind: and interleave:. Here it counts. */
int mpirun_take_membind(const struct use *use)
{
    static const char *const policies[] = {"none", "firsttouch", "bind", "interleave", NULL};
    char *list = alloc_string(use->value), *name = strsep(&list, ":");
    int policy = choose(&(struct use){.value = name, .error = use->error}, policies),
        status = policy;
    struct memory_binding *memory = &use->invocation->request.memory;
    if (policy >= 2) {
        memory->policy = policy == 2 ? POLICY_BIND : POLICY_INTERLEAVE;
        memory->target = list && *list ? TARGET_MAP : TARGET_LOCAL;
        id_map_clear(&memory->map);
    }
    hwloc_nodeset_t nodes = set_new();
    if (policy >= 2 && list && *list && (status = number_parse_set(list, nodes, use->error)) == 0)
        id_map_add_set(&memory->map, nodes, 1);
    hwloc_bitmap_free(nodes);
    free(name);
    mpirun_imply(use->invocation, MPIRUN_HYDRA);
    return status < 0 ? -1 : 0;
}

static const char *setting(const struct environment *environment, const char *name)
{
    const char *value = environment_get(environment, name);
    return value && *value ? value : NULL;
}

static int pin_as_intel(struct parse *parse, struct pinning *pinning)
{
    struct environment of_ranks = mpirun_environment(parse->invocation, 0);
    const char *processors = setting(&of_ranks, "I_MPI_PIN_PROCESSOR_LIST");
    struct intel_settings settings = {
        .pin = setting(&of_ranks, "I_MPI_PIN"),
        .domain = setting(&of_ranks, "I_MPI_PIN_DOMAIN"),
        .order = setting(&of_ranks, "I_MPI_PIN_ORDER"),
        .cell = setting(&of_ranks, "I_MPI_PIN_CELL"),
        .processors = processors ? processors : setting(&of_ranks, "I_MPI_PIN_PROCS"),
        .excluded = setting(&of_ranks, "I_MPI_PIN_PROCESSOR_EXCLUDE_LIST"),
        .threads = setting(&of_ranks, "OMP_NUM_THREADS")};
    pinning_clear(pinning);
    int status = intel_parse_pinning(pinning, &settings, parse->warnings, parse->error);
    environment_clear(&of_ranks);
    return status;
}

static int pin_as_pals(struct parse *parse, struct pinning *pinning)
{
    const struct mpirun_options *options = &parse->invocation->mpirun;
    if (options->bind_to || options->map_by)
        return error_set(parse->error, "PALS's --cpu-bind and --depth cannot be combined with "
                                       "--bind-to or --map-by; leave one of them out");
    return pals_parse_cpu_bind(pinning, options->cpu_bind ? options->cpu_bind : "depth",
                               options->depth ? options->depth : 1,
                               &parse->invocation->job.report.table, parse->error) < 0
               ? error_prefix(parse->error, "--cpu-bind")
               : 0;
}

static bool needs_open_mpi(const struct invocation *invocation)
{
    const struct mapping *mapping = &invocation->request.mapping;
    return invocation->mpirun.open_mpi_layout || mapping->rank_file || mapping->listed_units ||
           mapping->thread_slots;
}

int mpirun_settle_layout(struct parse *parse)
{
    const struct mpirun_options *options = &parse->invocation->mpirun;
    struct mapping *mapping = &parse->invocation->request.mapping;
    struct pinning *pinning = &mapping->pinning;
    bool open_mpi = needs_open_mpi(parse->invocation), pals = options->cpu_bind || options->depth;
    if (open_mpi && (options->hydra_layout || pals))
        return error_set(
            parse->error,
            "%s cannot be combined with a layout in Open MPI's terms, or beside a second "
            "binding; leave one of them out",
            pals ? "PALS's --cpu-bind and --depth" : "Hydra's form of -bind-to or -map-by");
    if (open_mpi || (options->kind == MPIRUN_OPEN_MPI && !options->hydra_layout && !pals)) {
        pinning_clear(pinning);
        return 0;
    }

    mapping->rounds_of_cores = options->kind == MPIRUN_INTEL;
    if (pals || (options->kind == MPIRUN_PALS && !pinning->rule && !pinning->map.count))
        return pin_as_pals(parse, pinning);
    if (pinning->map.count && !pinning->rule)
        error_set(warnings_add(parse->warnings),
                  "-map-by has no effect without -bind-to, as under Hydra");
    if (options->kind == MPIRUN_INTEL && !pinning->rule)
        return pin_as_intel(parse, pinning);
    if (!pinning->rule)
        pinning->rule = PIN_NONE;
    return 0;
}
