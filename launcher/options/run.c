/* rankseat's own commands: run, plan and topo. */
#include <string.h>

#include "base/bounds.h"
#include "base/numbers.h"
#include "launcher/options/shared.h"

/* clang-format off */
const struct option_row run_options[] = {
    {0, "exclude", "LIST", "leave these hosts out", take_hosts, FIELD(request.hosts.excluded),
     .shapes_layout = true,
     .heading = "Other options for the job"},
    {'x', "env", "NAME[=VALUE]", "pass a variable to the ranks", take_exported},
    {'l', "label", NULL, "prefix each output line with its rank", take_flag, FIELD(job.streams.label)},
    {0, "chdir", "FOLDER", "start the ranks in this folder", take_text, FIELD(job.rank.folder)},
    VERBOSE_OPTION,
    QUIET_OPTION,
    ERF_OUTPUT_OPTION,
    {0},
};

static const struct option_row topo_options[] = {
    {'S', "core-spec", "N", "keep N cores free for the system", take_core_spec},
    {0, "thread-spec", "N", "keep N hardware threads free for the system", take_thread_spec},
    {0},
};
/* clang-format on */

static char **find_colon(char **words)
{
    while (*words && strcmp(*words, ":") != 0)
        words++;
    return words;
}

/* Reads the "-n N" that follows a colon. Returns the program's words, or NULL. */
static char **read_app_size(char **words, int *size, struct error *error)
{
    static const char *const spellings[] = {"--ntasks=", "--ntasks", "--np=", "--np", "-np", "-n"};
    for (int i = 0; *words && i < LENGTH(spellings); i++) {
        size_t length = strlen(spellings[i]);
        if (strncmp(*words, spellings[i], length) != 0)
            continue;
        const char *value = (*words)[length] ? *words + length : *++words;
        if (value && number_parse(value, 1, MAX_RANKS, size, error) == 0 && words[1] &&
            *words[1] != '-')
            return words + 1;
        break;
    }
    error_set(
        error,
        "after \":\", expected -n N and a program; all other options go before the first program");
    return NULL;
}

static int add_apps(struct request *request, char **words, struct error *error)
{
    int size = request->step.ranks, total = 0;
    if (size == 0)
        return error_set(error,
                         "with several programs each needs a count; add -n N before the first");
    for (;;) {
        char **end = find_colon(words);
        if (end == words)
            return error_set(error, "expected a program before \":\"");
        if (size > MAX_RANKS - total)
            return error_set(error, "the programs' ranks are past the limit of %d", MAX_RANKS);

        struct words app = {0};
        for (; words != end; words++)
            words_add(&app, alloc_string(*words));
        APPEND(request->spans, request->span_count,
               (struct app_span){total, total + size - 1, request->app_count, 0});
        APPEND(request->apps, request->app_count, app);
        request->step.ranks = total += size;
        if (!*end)
            return 0;
        words = read_app_size(end + 1, &size, error);
        if (!words)
            return -1;
    }
}

static int finish_run(struct parse *parse, char **words)
{
    if (!*find_colon(words))
        return parse_finish_one_app(parse, words, parse->invocation->request.step.ranks);
    if (parse->invocation->erf_input)
        return error_set(
            parse->error,
            "an ERF names its further programs itself, in \"app N:\" lines; leave out the \":\"");
    return add_apps(&parse->invocation->request, words, parse->error);
}

static void start_plan(struct invocation *invocation)
{
    invocation->dry_run = true;
}

static int finish_topo(struct parse *parse, char **words)
{
    if (parse->invocation->format == FORMAT_ERF)
        return error_set(parse->error, "--format: topo prints a table, json or svg");
    return *words ? error_set(parse->error, "topo takes no argument, but got \"%s\"", *words) : 0;
}

const struct dialect run_dialect = {
    .name = "run",
    .usage = "[OPTIONS] PROGRAM [ARGS] [: -n N PROGRAM [ARGS]]...",
    .examples =
        "  rankseat run -n 4 --report ./app             4 ranks, and a check of where they ran\n"
        "  rankseat run -n 2 --omp ./app                2 ranks, whose OpenMP threads fill their "
        "cores\n"
        "  rankseat run --gpus-per-task=1 ./app         a rank for each GPU, on the cores next to "
        "it\n"
        "  rankseat run -n 1 ./manager : -n 7 ./worker  two programs in one job\n",
    .common = "ntasks cpus-per-task gpus-per-task omp report dry-run",
    .tables = {RUN_TABLES},
    .finish = finish_run,
};

const struct dialect plan_dialect = {
    .name = "plan",
    .usage = "[OPTIONS] [PROGRAM]",
    .examples =
        "  rankseat plan -n 8                            where 8 ranks would run on this machine\n"
        "  rankseat plan -n 8 --topology node.xml        the same for another machine\n"
        "  rankseat plan -n 8 --format svg >layout.svg   a picture\n",
    .common = "ntasks cpus-per-task gpus-per-task format topology hosts",
    .tables = {RUN_TABLES},
    .start = start_plan,
    .finish = finish_run,
};

const struct dialect topo_dialect = {
    .name = "topo",
    .usage = "[OPTIONS]",
    .examples =
        "  rankseat topo                       this machine's cores, memory, GPUs and cards\n"
        "  rankseat topo --topology node.xml   another machine's, from \"lstopo --of xml\"\n",
    .tables = {node_options, topo_options, help_options},
    .start = start_plan,
    .finish = finish_topo,
};
