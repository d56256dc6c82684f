/* IBM's jsrun, as Summit and Lassen had it. */
#include <limits.h>
#include <string.h>

#include "base/bounds.h"
#include "base/numbers.h"
#include "launcher/options/shared.h"
#include "placement/mappers/deal.h"
#include "placement/mappers/jsrun/syntax.h"
#include "placement/mappers/mappers.h"

static int take_count_or_all(const struct use *use, const char *all, int min, int max)
{
    if (strcasecmp(use->value, all) == 0)
        *(int *)use->field = SETS_ALL;
    else if (number_parse(use->value, min, max, use->field, use->error) < 0)
        return error_add(use->error, "%s is also accepted", all);
    return 0;
}

static int take_sets(const struct use *use)
{
    return take_count_or_all(use, "ALL_HOSTS", 1, MAX_RANKS);
}

static int take_cores(const struct use *use)
{
    return take_count_or_all(use, "ALL_CPUS", 1, MAX_CPUS);
}

static int take_gpus(const struct use *use)
{
    return take_count_or_all(use, "ALL_GPUS", 0, MAX_CPUS);
}

static int take_bind(const struct use *use)
{
    return resource_sets_parse_binding(&use->invocation->request.sets, use->value, use->error);
}

static int take_priority(const struct use *use)
{
    return resource_sets_parse_priority(&use->invocation->request.sets, use->value, use->error);
}

static int take_distribution(const struct use *use)
{
    return deal_parse(use->value, use->field, use->error);
}

static int take_variable(const struct use *use)
{
    int status = pass_variable(use, use->value);
    return status > 0
               ? error_set(use->error, "%s is not set; write %s=VALUE", use->value, use->value)
               : status;
}

static int take_withheld_variable(const struct use *use)
{
    if (!*use->value || strchr(use->value, '='))
        return error_set(use->error, "expected the name of a variable, not \"%s\"", use->value);
    words_add(&use->invocation->job.rank.variables, alloc_string(use->value));
    return 0;
}

static int take_stdio_mode(const struct use *use)
{
    static const char *const modes[] = {"collected", "prepended", "individual", NULL};
    int mode = choose(use, modes);
    use->invocation->job.streams.label = mode == 1;
    use->invocation->job.streams.file_per_rank = mode == 2;
    return mode < 0 ? -1 : 0;
}

static int take_print_placement(const struct use *use)
{
    int value = 1;
    if (use->value && number_parse(use->value, 0, INT_MAX, &value, use->error) < 0)
        return -1;
    use->invocation->print_plan = value != 0;
    return 0;
}

static int take_spectrum_arguments(const struct use *use)
{
    error_set(warnings_add(use->warnings),
              "--smpiargs \"%s\" is for Spectrum MPI, and has no effect", use->value);
    return 0;
}

#define SETS(member) FIELD(request.sets.member), .shapes_layout = true
#define NO_STEPS "there is no daemon that keeps job steps or reservations"

/* clang-format off */
static const struct option_row own_options[] = {
    {'n', "nrs", "N|ALL_HOSTS", "the number of resource sets; by default as many as fit", take_sets, SETS(count),
     .heading = "Resource sets"},
    {'r', "rs_per_host", "N", "resource sets on each host", take_node_count, SETS(per_host)},
    {'K', "rs_per_socket", "N", "resource sets on each socket", take_node_count, SETS(per_socket)},
    {'c', "cpu_per_rs", "N|ALL_CPUS", "cores in each set; ALL_CPUS is shared among a host's sets",
     take_cores, SETS(cores)},
    {'g', "gpu_per_rs", "N|ALL_GPUS", "GPUs in each set; ALL_GPUS is shared among a host's sets",
     take_gpus, SETS(gpus)},
    {'m', "memory_per_rs", "MIB", "memory for each set; it limits how many fit, and is not enforced",
     take_index, SETS(memory_mib), .fidelity = DIFFERENT},
    {'a', "tasks_per_rs", "N", "ranks in each set", take_count, SETS(tasks_per_set)},
    {'p', "np", "N", "ranks in all", take_count, FIELD(request.sets.tasks)},
    {'b', "bind", "TYPE", "what each rank gets of its set: N cores with packed:N or proportional-packed:N, "
     "N threads with packed:smt:N, or all with rs or none; packed:1 by default",
     take_bind, .shapes_layout = true},
    {'d', "launch_distribution", "TYPE", "the order of the ranks over the sets: packed (the default), cyclic or plane:N",
     take_distribution, FIELD(request.dealt_block)},
    {'l', "latency_priority", "LIST", "what to keep close in a set: gpu-cpu, gpu-gpu, cpu-cpu or cpu-mem. In capitals it is "
     "required: the launch waits for such a set, or is refused if no host could have one",
     take_priority, .shapes_layout = true, .fidelity = DIFFERENT},
    {'x', "exclude_hosts", "LIST", "leave these hosts out", take_hosts, FIELD(request.hosts.excluded),
     .shapes_layout = true},
    {0, "erf_input", "FILE", "take the layout from an explicit resource file",
     take_text, FIELD(erf_input), .alias = "erf",
     .heading = "Resource files"},
    ERF_OUTPUT_OPTION,
    {0, "erf_output_pidx", "FILE", "as --erf_output, with physical CPU numbers",
     take_text, FIELD(erf_output_physical)},
    {0, "print_placement", "[=0|1]", "print the plan as an ERF, on stderr",
     take_print_placement, .fidelity = DIFFERENT},
    {'E', "env", "NAME[=VALUE]", "pass a variable to the ranks", take_variable,
     .heading = "The ranks' environment, input and output"},
    {'D', "env_no_propagate", "NAME", "keep a variable from the ranks", take_withheld_variable},
    {'h', "chdir", "FOLDER", "start the ranks in this folder", take_text, FIELD(job.rank.folder)},
    {'e', "stdio_mode", "MODE", "collected; prepended, to label each line with its rank; or individual, "
     "for a file for each rank, by default stdout.RANK and stderr.RANK",
     take_stdio_mode, .fidelity = DIFFERENT},
    {'o', "stdio_stdout", "FILE", "the file for standard output; %h is the host, %j the job, and %t and %p the rank",
     take_text, FIELD(job.streams.output), .fidelity = DIFFERENT},
    {'k', "stdio_stderr", "FILE", "the file for standard error, named as for --stdio_stdout",
     take_text, FIELD(job.streams.error), .fidelity = DIFFERENT},
    {'t', "stdio_input", "FILE", "the file for standard input", take_text, FIELD(job.streams.input)},
    {'I', "stdin_rank", "N", "the rank that reads standard input", take_index, FIELD(job.streams.input_rank)},
    {'X', "exit_on_error", "0|1", "whether any failed rank ends the job; 1 by default", take_kill_on_failure,
     .heading = "Other options for the job"},
    {'M', "smpiargs", "TEXT", "accepted with a note, since Spectrum MPI takes no part",
     take_spectrum_arguments, .fidelity = DIFFERENT},
    {'?', "help", NULL, "print this help", take_flag, FIELD(help), .alias = "usage"},
    {'V', "version", NULL, "print rankseat's version", take_flag, FIELD(version), .fidelity = DIFFERENT},

    {'i', "immediate", NULL, NO_STEPS "; end the line with \"&\"", .fidelity = REFUSED},
    {'A', "allocate_only", "VALUE", NO_STEPS, .fidelity = REFUSED},
    {'J', "use_reservation", "ID", NO_STEPS, .fidelity = REFUSED},
    {'S', "save_resources", "FILE", "the older resource files are not written; use --erf_output",
     .fidelity = REFUSED},
    {'U', "use_resources", "FILE", "the older resource files are not read; use --erf_input",
     .fidelity = REFUSED},
    {'f', "appfile", "FILE", "its format is not on public record; name the apps in an ERF",
     .fidelity = REFUSED},
    {'F', "env_eval", "NAME=VALUE", "variables are not expanded on the hosts; use -E or a wrapper",
     .fidelity = REFUSED},
    {'H', "launch_node_task", "VALUE", "a rank gets onto the launch host as host 0 of an ERF",
     .fidelity = REFUSED},
    {'L', "use_spindle", "0|1", "rankseat does not start Spindle", .fidelity = REFUSED},
    {'P', "pre_post_exec", "SCRIPT", NO_HOOKS, .fidelity = REFUSED},
    {'Z', "progress", "FILE", "there is no start-up log; --report shows where the ranks are",
     .fidelity = REFUSED},
    {'u', "debug", "VALUE", "what it does is not on public record", .fidelity = REFUSED},
    {0},
};

static const struct option_row added_options[] = {
    VERBOSE_OPTION,
    QUIET_OPTION,
    {0},
};
/* clang-format on */

static void start(struct invocation *invocation)
{
    invocation->request.mapper = &resource_sets_mapper;
    invocation->sharing.when_busy = BUSY_WAIT;
}

static int finish(struct parse *parse, char **words)
{
    struct invocation *invocation = parse->invocation;
    if (invocation->print_plan && !parse_given(parse, "format"))
        invocation->format = FORMAT_ERF;
    const struct resource_sets *sets = &invocation->request.sets;
    if (sets->per_host && sets->per_socket)
        return error_set(parse->error, "-r and -K both say how many sets a host gets; keep one");
    return parse_finish_one_app(parse, words, sets->tasks);
}

const struct dialect jsrun_dialect = {
    .name = "jsrun",
    .personality = &jsrun_personality,
    .usage = "[OPTIONS] [PROGRAM [ARGS]]",
    .examples =
        "  rankseat jsrun -n 6 -c 7 -g 1 -b rs ./app   6 resource sets, each of 7 cores and a GPU\n"
        "  rankseat jsrun --erf_input job.erf          the sets and programs of a resource file\n",
    .common = "nrs rs_per_host cpu_per_rs gpu_per_rs tasks_per_rs bind report dry-run",
    .tables = {own_options, added_options, borrowed_options, launch_options, seat_options,
               node_options},
    .original_tables = 1,
    .start = start,
    .finish = finish,
};
