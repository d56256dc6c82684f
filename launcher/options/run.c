/* rankseat's own commands: run, plan and topo. */
#include <string.h>

#include "base/bounds.h"
#include "base/numbers.h"
#include "launcher/options/shared.h"

/* clang-format off */
const struct option_row run_options[] = {
    ERF_OUTPUT_OPTION,
    VERBOSE_OPTION,
    {0, "exclude", "LIST", "leave these hosts out", take_hosts, FIELD(request.hosts.excluded),
     .shapes_layout = true},
    {'x', "env", "NAME[=VALUE]", "pass a variable to the ranks", take_exported},
    {'l', "label", NULL, "prefix each output line with its rank", take_flag, FIELD(job.streams.label)},
    {0, "chdir", "FOLDER", "start the ranks there", take_text, FIELD(job.rank.folder)},
    {0},
};

static const struct option_row topo_options[] = {
    {'S', "core-spec", "N", "keep N cores for the system", take_core_spec},
    {0, "thread-spec", "N", "the same for N hardware threads", take_thread_spec},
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
    .tables = {RUN_TABLES},
    .finish = finish_run,
};

const struct dialect plan_dialect = {
    .name = "plan",
    .usage = "[OPTIONS] [PROGRAM]",
    .tables = {RUN_TABLES},
    .start = start_plan,
    .finish = finish_run,
};

const struct dialect topo_dialect = {
    .name = "topo",
    .usage = "[OPTIONS]",
    .tables = {node_options, topo_options, help_options},
    .start = start_plan,
    .finish = finish_topo,
};
