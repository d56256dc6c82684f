#include "launcher/options/dialect.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "placement/erf/erf.h"

enum { FIRST_LONG_CODE = 256, DEFAULT_GRACE_MS = 5000 };

/* A dialect's rows in getopt_long's terms. Row i has the code FIRST_LONG_CODE + i. */
struct grammar {
    const struct option_row **rows;
    struct option *options;
    char *letters;
    int row_count, option_count, letter_count;
};

const struct dialect *dialect_find(const char *name)
{
    static const struct dialect *const dialects[] = {&run_dialect, &plan_dialect, &srun_dialect,
                                                     &jsrun_dialect, &topo_dialect};
    for (int i = 0; i < LENGTH(dialects); i++)
        if (strcmp(dialects[i]->name, name) == 0)
            return dialects[i];
    return NULL;
}

static void add_row(struct grammar *grammar, const struct option_row *row)
{
    int argument = !row->value                  ? no_argument
                   : option_value_optional(row) ? optional_argument
                                                : required_argument;
    struct option option = {row->name, argument, NULL, FIRST_LONG_CODE + grammar->row_count};
    APPEND(grammar->rows, grammar->row_count, row);
    APPEND(grammar->options, grammar->option_count, option);
    option.name = row->alias;
    if (row->alias)
        APPEND(grammar->options, grammar->option_count, option);
    for (int i = 0; row->letter && row->letter != '?' && i <= argument; i++)
        APPEND(grammar->letters, grammar->letter_count, (char)(i == 0 ? row->letter : ':'));
}

static struct grammar grammar_create(const struct dialect *dialect)
{
    struct grammar grammar = {0};
    /* Stop at the program, and tell a missing value from an unknown option. */
    APPEND(grammar.letters, grammar.letter_count, '+');
    APPEND(grammar.letters, grammar.letter_count, ':');
    for (const struct option_row *const *table = dialect->tables; *table; table++)
        for (const struct option_row *row = *table; row->name; row++)
            add_row(&grammar, row);
    APPEND(grammar.options, grammar.option_count, (struct option){0});
    APPEND(grammar.letters, grammar.letter_count, '\0');
    return grammar;
}

static const struct option_row *row_for(const struct grammar *grammar, int code)
{
    for (int i = 0; code && i < grammar->row_count; i++)
        if (code == FIRST_LONG_CODE + i || code == grammar->rows[i]->letter)
            return grammar->rows[i];
    return NULL;
}

static bool holds(const struct words *words, const char *word)
{
    for (int i = 0; i < words->count; i++)
        if (strcmp(words->list[i], word) == 0)
            return true;
    return false;
}

bool parse_given(const struct parse *parse, const char *name)
{
    return holds(&parse->given, name);
}

static int take(struct parse *parse, const struct option_row *row, const char *value)
{
    if (row->fidelity == REFUSED)
        return error_set(parse->error, "not supported: %s", row->help);
    struct use use = {parse->invocation, (char *)parse->invocation + row->field, value,
                      parse->warnings, parse->error};
    return row->take ? row->take(&use) : 0;
}

static int take_typed(struct parse *parse, const struct option_row *row, const char *value)
{
    if (take(parse, row, value) < 0)
        return row->letter ? error_prefix(parse->error, "-%c, --%s", row->letter, row->name)
                           : error_prefix(parse->error, "--%s", row->name);
    if (row->fidelity == NOTED && !parse_given(parse, row->name))
        words_add(&parse->noted, alloc_printf("--%s", row->name));
    if (row->shapes_layout)
        parse->layout_option = row->name;
    words_add(&parse->given, alloc_string(row->name));
    return 0;
}

static int explain_bad_option(struct parse *parse, const struct grammar *grammar, int code,
                              const char *word)
{
    const struct option_row *row = row_for(grammar, optopt);
    if (row && row->fidelity == REFUSED)
        return take_typed(parse, row, NULL);
    if (row && code == ':')
        return error_set(parse->error, "%s needs a value: --%s %s", word, row->name, row->value);
    if (row)
        return error_set(parse->error, "--%s takes no value", row->name);
    if (optopt)
        error_set(parse->error, "unknown option -%c", optopt);
    else
        error_set(parse->error, "unknown option %s, or short for more than one", word);
    return error_add(parse->error, "\"rankseat %s --help\" lists the options",
                     parse->dialect->name);
}

/* Returns the words after the options, or NULL. */
static char **take_options(struct parse *parse, const struct grammar *grammar, char **argv)
{
    int argc = 0;
    while (argv[argc])
        argc++;
    opterr = 0;
    for (optind = 0;;) {
        /* mpirun's spelling, which getopt would read as -n p. */
        char **next = &argv[optind ? optind : 1];
        if (*next && strcmp(*next, "-np") == 0)
            *next = "--np";

        const char *word = *next;
        int code = getopt_long(argc, argv, grammar->letters, grammar->options, NULL);
        if (code == -1)
            return argv + optind;
        if (code == '?' && optopt == '?') {
            parse->invocation->help = true;
            continue;
        }
        int status = code == '?' || code == ':' ? explain_bad_option(parse, grammar, code, word)
                                                : take_typed(parse, row_for(grammar, code), optarg);
        if (status < 0)
            return NULL;
    }
}

static bool any_given(const struct parse *parse, const char *names)
{
    struct words list = {0};
    words_split(&list, names ? names : "", ' ');
    bool given = false;
    for (int i = 0; i < list.count; i++)
        given |= parse_given(parse, list.list[i]);
    words_clear(&list);
    return given;
}

static int take_variable(struct parse *parse, const struct option_row *row)
{
    if (!row->variables || parse_given(parse, row->name) || any_given(parse, row->yields_to))
        return 0;
    struct words names = {0};
    words_split(&names, row->variables, ' ');
    int status = 0;
    for (int i = 0; i < names.count; i++) {
        const char *value = getenv(names.list[i]);
        if (!value || !*value)
            continue;
        bool turned_off = !row->value && (strcmp(value, "0") == 0 || strcasecmp(value, "no") == 0);
        if (!turned_off && take(parse, row, row->value ? value : NULL) < 0)
            status = error_prefix(parse->error, "the variable %s", names.list[i]);
        break;
    }
    words_clear(&names);
    return status;
}

static void note_scheduler_options(const struct parse *parse)
{
    if (parse->noted.count == 0)
        return;
    char *list = words_join(&parse->noted);
    error_set(warnings_add(parse->warnings),
              "only a scheduler can honour these, so they have no effect: %s", list);
    free(list);
}

int parse_finish_one_app(struct parse *parse, char **words)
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
                         "--%s cannot stand beside an ERF, which gives the whole layout; "
                         "leave one of them out",
                         parse->layout_option);

    struct source source;
    if (source_read(&source, parse->invocation->erf_input, parse->error) < 0)
        return -1;
    request->layout = LAYOUT_ERF;
    request->erf = erf_parse(&source, parse->error);
    return request->erf ? 0 : -1;
}

int dialect_parse(const struct dialect *dialect, char **argv, struct invocation *invocation,
                  struct warnings *warnings, struct error *error)
{
    *invocation = (struct invocation){.job.grace_ms = DEFAULT_GRACE_MS};
    if (dialect->start)
        dialect->start(invocation);

    struct parse parse = {
        .dialect = dialect, .invocation = invocation, .warnings = warnings, .error = error};
    struct grammar grammar = grammar_create(dialect);
    char **words = take_options(&parse, &grammar, argv);
    int status = words ? 0 : -1;
    if (status == 0 && !invocation->help && !invocation->version) {
        for (int i = 0; dialect->reads_variables && i < grammar.row_count && status == 0; i++)
            status = take_variable(&parse, grammar.rows[i]);
        if (status == 0)
            status = dialect->finish(&parse, words);
        invocation->print_plan |= parse_given(&parse, "format");
        note_scheduler_options(&parse);
    }
    words_clear(&parse.given);
    words_clear(&parse.noted);
    free(grammar.rows);
    free(grammar.options);
    free(grammar.letters);
    return status;
}
