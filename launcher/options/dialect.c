#include "launcher/options/dialect.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/numbers.h"
#include "base/pasted.h"
#include "launcher/options/spelling.h"
#include "placement/mappers/erf/erf.h"
#include "placement/mappers/mappers.h"
#include "shim/gpu_visibility.h"

enum { DEFAULT_GRACE_MS = 5000 };

struct option_default {
    const struct option_row *row;
    const char *value, *origin;
    bool from_file;
};

const struct dialect *const dialects[] = {
    &run_dialect,  &plan_dialect, &srun_dialect, &jsrun_dialect,  &mpirun_dialect,
    &tune_dialect, &exec_dialect, &topo_dialect, &doctor_dialect, NULL};

const struct dialect *dialect_find(const char *name)
{
    if (strcmp(name, "mpiexec") == 0)
        return &mpirun_dialect;
    for (const struct dialect *const *dialect = dialects; *dialect; dialect++)
        if (strcmp((*dialect)->name, name) == 0)
            return *dialect;
    return NULL;
}

const char *dialect_honoured_by(const struct dialect *dialect)
{
    return dialect->honoured_by ? dialect->honoured_by : "a scheduler";
}

void invocation_clear(struct invocation *invocation)
{
    request_clear(&invocation->request);
    words_clear(&invocation->job.rank.variables);
    words_clear(&invocation->job.srun_arguments);
    words_clear(&invocation->hosts.list);
    words_clear(&invocation->lsf.resources);
    free(invocation->tune.ranks);
    words_clear(&invocation->tune.layout);
    words_clear(&invocation->tune.common);
    words_clear(&invocation->doctor.run_options);
    words_clear(&invocation->kept);
    linked_clear(&invocation->job.linked);
}

void option_names(const struct option_row *row, struct words *names)
{
    words_add(names, alloc_string(row->name));
    if (row->alias)
        words_split(names, row->alias, ' ');
}

bool parse_given(const struct parse *parse, const char *name)
{
    return words_contain(&parse->given, name);
}

static int take(const struct option_row *row, struct use use)
{
    if (row->fidelity == REFUSED)
        return error_set(use.error, "not supported: %s", row->help);
    use.row = row;
    use.field = (char *)use.invocation + row->field;
    return row->take ? row->take(&use) : 0;
}

static struct use use_of(struct parse *parse, const char *value)
{
    return (struct use){.parse = parse,
                        .invocation = parse->invocation,
                        .value = value,
                        .warnings = parse->warnings,
                        .error = parse->error};
}

enum match { MATCH_NONE, MATCH_START, MATCH_WHOLE };

/* Compares the start of a word with a space-separated list of names. */
static enum match match_names(const char *names, const char *word, size_t length)
{
    enum match best = MATCH_NONE;
    while (names && *names) {
        size_t name_length = strcspn(names, " ");
        if (length <= name_length && strncmp(names, word, length) == 0)
            best = MAX(best, length == name_length ? MATCH_WHOLE : MATCH_START);
        names += name_length + (names[name_length] == ' ');
    }
    return best;
}

static bool any_given(const struct parse *parse, const char *names)
{
    for (int i = 0; i < parse->given.count; i++)
        if (match_names(names, parse->given.list[i], strlen(parse->given.list[i])) == MATCH_WHOLE)
            return true;
    return false;
}

static bool leave_out(struct amendment *amendment, const struct option_row *row)
{
    if (!amendment || match_names(amendment->rivals, row->name, strlen(row->name)) != MATCH_WHOLE)
        return false;
    char *name = row->letter ? alloc_printf("-%c", row->letter)
                             : alloc_printf("%s%s", option_dashes(row), row->name);
    if (words_contain(&amendment->left_out, name))
        free(name);
    else
        words_add(&amendment->left_out, name);
    return true;
}

/* The value of a noted option is free text, such as a job's name. */
static int take_as_pasted(const struct option_row *row, struct use use)
{
    if (use.value && pasted_is_quote(use.value) && row->fidelity <= DIFFERENT)
        return spelling_check_start(use.value, use.error);
    int status = take(row, use);
    if (status < 0)
        return use.value && !use.error->located ? pasted_explain(use.value, use.error) : -1;
    spelling_warn_of_value(use.value, use.warnings);
    spelling_warn_of_value(use.second, use.warnings);
    return status;
}

static int take_typed(struct parse *parse, const struct option_row *row, struct use use)
{
    if (leave_out(parse->amendment, row))
        return 0;
    bool adds_up = row->value && strchr(row->value, ' ');
    if (parse->line_outranks && !adds_up &&
        (parse_given(parse, row->name) || any_given(parse, row->yields_to)))
        return 0;
    const char *dashes = option_dashes(row);
    int status = take_as_pasted(row, use);
    if (status == VALUE_UNUSED)
        return 0;
    if (status < 0)
        return row->letter ? error_prefix(parse->error, "-%c, %s%s", row->letter, dashes, row->name)
                           : error_prefix(parse->error, "%s%s", dashes, row->name);
    if (row->fidelity == NOTED && !parse_given(parse, row->name))
        words_add(&parse->noted, alloc_printf("%s%s", dashes, row->name));
    if (parse->dialect->note_option)
        parse->dialect->note_option(parse->invocation, row, use.value);
    if (row->shapes_layout)
        parse->layout_option = row->name;
    if (!parse_given(parse, row->name))
        words_add(&parse->given, alloc_string(row->name));
    return 0;
}

static int explain_bad_value(struct parse *parse, const struct option_row *row, const char *word)
{
    if (row->fidelity == REFUSED)
        return take_typed(parse, row, use_of(parse, NULL));
    if (!row->value)
        return error_set(parse->error, "%s%s takes no value", option_dashes(row), row->name);
    return error_set(parse->error, "%s needs a value: %s%s %s", word, option_dashes(row), row->name,
                     row->value);
}

/* The row of a long option. After two dashes, the start of a name will do if no other row shares
 * it. Of two rows with one name, the dashes choose. */
static const struct option_row *row_named(const struct dialect *dialect, const char *word)
{
    bool one_dash = word[1] != '-';
    if (one_dash && !dialect->one_dash && strcmp(word, "-np") != 0)
        return NULL;
    const char *name = word + (one_dash ? 1 : 2);
    size_t length = strcspn(name, "=");
    const struct option_row *whole = NULL, *started = NULL;
    int starts = 0;
    FOR_EACH_OPTION (row, dialect) {
        enum match match =
            MAX(match_names(row->name, name, length), match_names(row->alias, name, length));
        if (match == MATCH_WHOLE && (!whole || (dialect->one_dash && row->one_dash == one_dash)))
            whole = row;
        if (match == MATCH_START && starts++ == 0)
            started = row;
    }
    return whole ? whole : starts == 1 && !one_dash ? started : NULL;
}

static const struct option_row *row_lettered(const struct dialect *dialect, char letter)
{
    FOR_EACH_OPTION (row, dialect)
        if (row->letter == letter)
            return row;
    return NULL;
}

/* `attached` is a value within the option's own word, or NULL. Other values come from `rest`. */
static int take_with_values(struct parse *parse, const struct option_row *row, const char *word,
                            const char *attached, char ***rest)
{
    struct use use = use_of(parse, attached);
    if (attached && !row->value)
        return explain_bad_value(parse, row, word);
    if (!attached && row->value && !option_value_optional(row)) {
        if (!**rest)
            return explain_bad_value(parse, row, word);
        use.value = *(*rest)++;
    }
    if (use.value && strchr(row->value, ' ') && !strchr(use.value, '=')) {
        if (!**rest)
            return explain_bad_value(parse, row, word);
        use.second = *(*rest)++;
    }
    return take_typed(parse, row, use);
}

/* Flags may share a word, and the last letter may have a value: "-lOn4". */
static int take_letters(struct parse *parse, const char *word, char ***rest)
{
    for (const char *at = word + 1; *at; at++) {
        const struct option_row *row =
            *at == '?' ? row_named(parse->dialect, "--help") : row_lettered(parse->dialect, *at);
        if (!row)
            return spelling_explain(parse->dialect, word, *at, parse->error);
        if (take_with_values(parse, row, word, row->value && at[1] ? at + 1 : NULL, rest) < 0)
            return spelling_note_missing_dash(parse->dialect, word, parse->error);
        if (row->value)
            break;
    }
    return 0;
}

static int take_word(struct parse *parse, char ***rest)
{
    const char *word = *(*rest)++, *equals = strchr(word, '=');
    const struct option_row *row = row_named(parse->dialect, word);
    if (row)
        return take_with_values(parse, row, word, equals ? equals + 1 : NULL, rest);
    /* Where long options have one dash, only "-n" and "-n4" are letters. */
    bool letters =
        word[1] != '-' && (!parse->dialect->one_dash || !word[2 + strspn(word + 2, "0123456789")]);
    return letters ? take_letters(parse, word, rest)
                   : spelling_explain(parse->dialect, word, 0, parse->error);
}

char **parse_options(struct parse *parse, char **words)
{
    while (*words && (*words)[0] == '-' && (*words)[1]) {
        if (strcmp(*words, "--") == 0)
            return words + 1;
        if (take_word(parse, &words) < 0)
            return NULL;
    }
    return *words && spelling_check_start(*words, parse->error) < 0 ? NULL : words;
}

void parse_add_default(struct parse *parse, const struct option_row *row, const char *value)
{
    APPEND(parse->defaults, parse->default_count, (struct option_default){row, value});
}

void parse_add_weaker_default(struct parse *parse, const struct option_row *row, const char *value,
                              const char *origin, bool from_file)
{
    for (int i = 0; i < parse->default_count; i++)
        if (parse->defaults[i].row == row)
            return;
    APPEND(parse->defaults, parse->default_count,
           (struct option_default){row, value, origin, from_file});
}

/* "0" or "no" turns a flag off, and any other word on, unless it holds a pasted look-alike. */
static int take_setting(struct parse *parse, const struct option_row *row, const char *value)
{
    bool on = true;
    struct error other_word;
    if (!row->value && switch_parse(value, &on, &other_word) < 0 && pasted_find(value))
        return error_set(parse->error, "expected 0 or 1, not \"%s\"", value);
    struct use use = use_of(parse, row->value ? value : NULL);
    use.is_default = true;
    return on ? take(row, use) : 0;
}

/* Tries the value on an empty invocation, since a handler that fails may have taken a part. */
static bool warn_if_unsupported(const struct parse *parse, const struct option_default *given)
{
    struct invocation empty = {0};
    struct warnings unheard = {0};
    struct error reason = {0};
    struct parse trial = {
        .dialect = parse->dialect, .invocation = &empty, .warnings = &unheard, .error = &reason};
    parse->dialect->start(&empty);
    bool unsupported = take_setting(&trial, given->row, given->value) < 0 && reason.unsupported;
    if (unsupported) {
        error_prefix(&reason, "%s is skipped", given->origin);
        *warnings_add(parse->warnings) = reason;
    }
    warnings_clear(&unheard);
    invocation_clear(&empty);
    return unsupported;
}

static int take_default(struct parse *parse, const struct option_row *row)
{
    if (!row->variables || parse_given(parse, row->name) || any_given(parse, row->yields_to))
        return 0;
    for (int i = parse->default_count - 1; i >= 0; i--) {
        const struct option_default *given = &parse->defaults[i];
        if (given->row != row)
            continue;
        if ((given->from_file && warn_if_unsupported(parse, given)) ||
            take_setting(parse, row, given->value) >= 0)
            return 0;
        pasted_explain(given->value, parse->error);
        return given->origin ? error_prefix(parse->error, "%s", given->origin)
                             : error_prefix(parse->error, "the parameter for %s%s",
                                            option_dashes(row), row->name);
    }
    if (parse->dialect->gathers_variables)
        return 0;

    struct words names = {0};
    words_split(&names, row->variables, ' ');
    int status = 0;
    for (int i = 0; i < names.count; i++) {
        const char *value = getenv(names.list[i]);
        if (!value || !*value)
            continue;
        if (take_setting(parse, row, value) < 0) {
            pasted_explain(value, parse->error);
            status = error_prefix(parse->error, "the variable %s", names.list[i]);
        }
        break;
    }
    words_clear(&names);
    return status;
}

static void note_idle_options(const struct parse *parse)
{
    if (parse->noted.count == 0)
        return;
    char *list = words_join(&parse->noted);
    bool may_reach_slurm =
        parse->invocation->job.srun_arguments.count > 0 && hosts_scheduler() == SCHEDULER_SLURM;
    error_set(warnings_add(parse->warnings),
              "only %s can honour these, so they have no effect%s: %s",
              dialect_honoured_by(parse->dialect),
              may_reach_slurm ? " unless Slurm's srun starts the ranks" : "", list);
    free(list);
}

int parse_finish_one_app(struct parse *parse, char **words, int typed_ranks)
{
    struct request *request = &parse->invocation->request;
    if (*words) {
        APPEND(request->apps, request->app_count, (struct words){0});
        words_add_copies(&request->apps[0], words);
    }
    if (!parse->invocation->erf_input)
        return 0;
    if (parse->layout_option)
        return error_set(parse->error,
                         "--%s cannot be combined with an ERF, which gives the whole layout; "
                         "leave one of them out",
                         parse->layout_option);

    struct source source;
    if (source_read(&source, parse->invocation->erf_input, parse->error) < 0)
        return -1;
    request->mapper = &erf_mapper;
    request->erf = (struct erf_layout){erf_parse(&source, parse->error), typed_ranks};
    return request->erf.file ? 0 : -1;
}

/* What -x or --export gives the ranks outranks what they would inherit. */
static enum intel_hierarchy ranks_hierarchy(const struct rank_options *ranks)
{
    struct environment environment = {0};
    environment_set(&environment, GPU_INTEL_HIERARCHY,
                    ranks->fresh_environment ? NULL : getenv(GPU_INTEL_HIERARCHY));
    environment_merge(&environment, ranks->variables.list);
    enum intel_hierarchy hierarchy =
        gpu_hierarchy_parse(environment_get(&environment, GPU_INTEL_HIERARCHY));
    environment_clear(&environment);
    return hierarchy;
}

static int settle_framework(struct parse *parse)
{
    struct invocation *invocation = parse->invocation;
    enum framework framework = invocation->job.rank.framework;
    const char *unseats = getenv("NCCL_IGNORE_CPU_AFFINITY");
    if (framework && invocation->job.rank.omp)
        return error_set(parse->error, "--omp pins threads, and data loaders would inherit one "
                                       "CPU; leave it out, since --framework sets OMP_NUM_THREADS");
    if (framework && unseats && strtol(unseats, NULL, 10))
        error_set(warnings_add(parse->warnings),
                  "NCCL_IGNORE_CPU_AFFINITY lets NCCL's threads leave their seat; unset it");
    if (framework == FRAMEWORK_TORCH && !parse_given(parse, "gpu-visibility"))
        invocation->request.gpus.by_local_rank = true;
    return 0;
}

static void count_threads(struct invocation *invocation)
{
    const struct rank_options *ranks = &invocation->job.rank;
    int inherited = threads_parse(ranks->fresh_environment ? NULL : getenv(THREADS_VARIABLE));
    invocation->request.threads = threads_set_by(&ranks->variables, inherited);
    invocation->request.threads_fill_seat = ranks->omp;
}

static int take_added_options(struct parse *parse)
{
    struct amendment *amendment = parse->amendment;
    if (!amendment || !amendment->added)
        return 0;
    parse->amendment = NULL;
    char **rest = parse_options(parse, amendment->added);
    parse->amendment = amendment;
    return rest ? 0 : -1;
}

int dialect_parse(const struct dialect *dialect, char **argv, struct invocation *invocation,
                  struct warnings *warnings, struct error *error)
{
    return dialect_parse_amended(dialect, argv, NULL, invocation, warnings, error);
}

int dialect_parse_amended(const struct dialect *dialect, char **argv, struct amendment *amendment,
                          struct invocation *invocation, struct warnings *warnings,
                          struct error *error)
{
    *invocation =
        (struct invocation){.request.mapper = &step_mapper, .job.grace_ms = DEFAULT_GRACE_MS};
    invocation->job.rank.personality =
        dialect->personality ? dialect->personality : &plain_personality;
    if (dialect->start)
        dialect->start(invocation);

    struct parse parse = {.dialect = dialect,
                          .invocation = invocation,
                          .warnings = warnings,
                          .error = error,
                          .amendment = amendment};
    char **words = parse_options(&parse, argv + 1);
    int status = words ? take_added_options(&parse) : -1;
    if (status == 0 && dialect->read_on && !invocation->help && !invocation->version)
        status = dialect->read_on(&parse, words);
    if (status == 0 && !invocation->help && !invocation->version) {
        FOR_EACH_OPTION (row, dialect)
            if (dialect->reads_variables && status == 0)
                status = take_default(&parse, row);
        if (status == 0)
            status = dialect->finish(&parse, words);
        if (status == 0)
            status = settle_framework(&parse);
        invocation->print_plan |= parse_given(&parse, "format");
        invocation->request.gpus.hierarchy = ranks_hierarchy(&invocation->job.rank);
        count_threads(invocation);
        note_idle_options(&parse);
    }
    words_clear(&parse.given);
    words_clear(&parse.noted);
    free(parse.defaults);
    return status;
}
